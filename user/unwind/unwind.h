/* SPDX-License-Identifier: MIT */
/* From a thread's registers and stack to its Java methods. */
#pragma once

#include "model/array.h"
#include "model/events/trace.h"
#include "user/hotspot/jvm.h"
#include "user/unwind/methods.h"
#include "user/unwind/native_symbols.h"

/* Its frame is the innermost of a carrier thread's own. */
#define CONTINUATION_RUN "jdk.internal.vm.Continuation.run"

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

/* A frame as it lies on the stack. Compiled code has one for a method and all that it inlined. */
struct physical_frame {
	const struct blob *blob; /* NULL for an entry frame, and for one with no known pc */
	struct jgc_frame at;	 /* a deoptimized frame has its original pc */
	bool is_interrupted;	 /* `at` is what the thread's registers held */
	bool is_approximate;	 /* it may be at no safepoint, or past the bci that it has saved */
	bool is_anchored;	 /* it called the JVM or native code */
	const struct java_method *method; /* of an interpreted frame */
	int64_t bci;
	uint64_t anchor; /* of an entry frame: the one in its JavaCallWrapper */
};

/* Innermost first. */
struct physical_frames {
	ARRAY(struct physical_frame) list;
};

int unwinder_init(struct unwinder *unwinder, struct jvm *jvm, struct fault *fault);
/* The same on any processor, for a caller that walks no stack where it has no `frames`. */
void unwinder_prepare(struct unwinder *unwinder, struct jvm *jvm);
void unwinder_free(struct unwinder *unwinder);

/* Before each batch of stacks. The names in earlier traces are gone afterwards. */
void unwinder_refresh(struct unwinder *unwinder);

struct jgc_stack_plan unwind_thread_offsets(const struct jvm *jvm);

/* The code that it ran in may have been replaced by now, so it is not unwound any further. */
bool unwind_is_stale(const struct jgc_stack *stack);

/* Fills in the trace's frames, for which it must have room, and whether it is cut short. */
void unwind(struct unwinder *unwinder, const struct jgc_stack *stack, struct trace *trace);

/*
 * Replaces the list with the frames of a stack of any depth, and returns whether it reached the
 * outermost. A virtual thread's frames are followed by its carrier's. The walk starts at the top,
 * unless `first` is a frame at a return address, as it must be in a StackChunk.
 */
bool unwind_frames(struct unwinder *unwinder, const struct jgc_stack *stack,
		   const struct jgc_frame *first, struct physical_frames *frames);

/* The address in an interpreted frame's slot. Later JDKs keep it in words from the frame pointer.
 */
uint64_t unwind_frame_address(const struct jgc_stack *stack, uint64_t fp, int index);

/* An interpreted frame's slot below the mirror's, which JDK 8 lacks, from its index in frame_ops.
 */
int unwind_slot_index(const struct jvm *jvm, int index);
