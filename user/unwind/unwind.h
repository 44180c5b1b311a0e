/* SPDX-License-Identifier: MIT */
/* From a thread's registers and stack to its Java methods. */
#pragma once

#include "model/events/trace.h"
#include "user/hotspot/jvm.h"
#include "user/unwind/methods.h"
#include "user/unwind/native_symbols.h"

struct unwinder {
	struct jvm *jvm;
	struct code_cache code;
	struct methods methods;
	bool may_be_unloaded;	 /* classes were unloaded while this batch was being captured */
	struct methods previous; /* the methods as they were last seen before that */
	struct native_symbols natives;
	uint64_t call_stub_return; /* where Java code returns to when the JVM has called it */
	int64_t in_java;
	int64_t most_natives; /* frames that the kernel follows */
	int64_t unloaded;
	int64_t learned_ns;
};

int unwinder_init(struct unwinder *unwinder, struct jvm *jvm, struct fault *fault);
void unwinder_free(struct unwinder *unwinder);

/* Before each batch of stacks. The names in earlier traces are gone afterwards. */
void unwinder_refresh(struct unwinder *unwinder);

struct jgc_stack_plan unwind_thread_offsets(const struct jvm *jvm);

/* The code that it ran in may have been replaced by now, so it is not unwound any further. */
bool unwind_is_stale(const struct jgc_stack *stack);

/* Fills in the trace's frames, for which it must have room, and whether it is cut short. */
void unwind(struct unwinder *unwinder, const struct jgc_stack *stack, struct trace *trace);
