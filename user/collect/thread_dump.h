/* SPDX-License-Identifier: MIT */
/* The stack of each of a JVM's threads, read without a safepoint. */
#pragma once

#include "user/threads/threads.h"
#include "user/unwind/unwind.h"

struct thread_dump {
	struct trace *traces; /* the busiest first */
	size_t count;
	struct observation jvm;
	struct fault unsampled; /* why running threads could not be read, if so */
	/* What the traces' names are kept in */
	struct threads *threads;
	struct unwinder unwinder;
};

/* `tid` is 0 for every Java thread. Free the dump even when this fails. */
int thread_dump_take(struct thread_dump *dump, struct jvm *jvm, int64_t tid, struct fault *fault);
void thread_dump_free(struct thread_dump *dump);
