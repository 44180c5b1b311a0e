/* SPDX-License-Identifier: MIT */
/* The roots of each thread: its Thread, its frames' live references, and its JNI handles. */
#pragma once

#include "model/graph/roots.h"
#include "user/linux/pagemap.h"
#include "user/tracer/class_table.h"
#include "user/tracer/heap_moves.h"

struct thread_roots;

int thread_roots_open(struct thread_roots **opened, struct jvm *jvm, struct references *references,
		      const struct class_table *classes, struct fault *fault);
void thread_roots_close(struct thread_roots *reader);

/*
 * Adds threads, frames and roots, which hold until a collection moves objects. Within a thread, the
 * roots of outer frames come first. No word outside `ranges->used` is guessed to be a reference,
 * here or in the chunks that follow: so the ranges must stay in place.
 */
int thread_roots_read(struct thread_roots *reader, const struct heap_ranges *ranges,
		      struct roots *roots, struct fault *fault);

/*
 * The same for roots in young gen. It skips the threads that had none and have not run since, and
 * reads no stack or object that is in `swap`, which may be NULL. A guess that leads into what young
 * has come to use since `ranges` were read is not checked.
 */
int thread_roots_read_young(struct thread_roots *reader, const struct heap_ranges *ranges,
			    const struct pagemap *swap, struct roots *roots, struct fault *fault);

/* Adds the threads that this skipped. */
int thread_roots_read_skipped(struct thread_roots *reader, struct roots *roots,
			      struct fault *fault);

/*
 * Calls `found` with each live reference of an unmounted virtual thread's frames, from a copy of
 * the whole StackChunk. Several threads may call it at once.
 */
void thread_roots_of_chunk(struct thread_roots *reader, uint64_t address, const char *chunk,
			   size_t bytes, void (*found)(void *context, uint64_t target),
			   void *context);
