/* SPDX-License-Identifier: MIT */
/* The memory, threads and progress report that work on a large graph gets from its caller. */
#pragma once

#include <stdbool.h>
#include <stddef.h>
#include <stdint.h>

/* The first member of whatever backs it. */
struct workspace {
	/* For all that grows with the heap. Zeroed, or NULL. Any thread may call these two. */
	void *(*allocate)(struct workspace *workspace, size_t bytes);
	void (*release)(struct workspace *workspace, void *block, size_t bytes);

	int workers;
	/* Calls `work` once for each worker, at the same time, and waits for all. */
	void (*run)(struct workspace *workspace, void (*work)(void *context, int worker),
		    void *context);

	/* Cheap, from any thread. `total` may be unknown. False: the work is to end with
	 * -ECANCELED. */
	bool (*progress)(struct workspace *workspace, const char *step, int64_t done,
			 int64_t total);
};

/* Both are for arrays, and the second leaves the pointer NULL. */
#define WORKSPACE_ALLOCATE(workspace, array, count)                                                \
	((array) = (workspace)->allocate(workspace, (size_t)(count) * sizeof(*(array))))
#define WORKSPACE_RELEASE(workspace, array, count)                                                 \
	do {                                                                                       \
		if (array)                                                                         \
			(workspace)->release(workspace, array,                                     \
					     (size_t)(count) * sizeof(*(array)));                  \
		(array) = NULL;                                                                    \
	} while (0)

/* A loop over `total` items, which workers take `batch` at a time. */
struct shared_loop {
	const char *step;
	size_t total;
	size_t batch;
	int (*work)(void *context, int worker, size_t start, size_t end);
	void *context;
};

/* Reports progress, and ends at the first error. */
int workspace_share(struct workspace *workspace, const struct shared_loop *loop);

/* For each turn of a long loop on one thread: it reports progress now and then. */
static inline bool workspace_goes_on(struct workspace *workspace, const char *step, int64_t done,
				     int64_t total)
{
	return done % 65536 || workspace->progress(workspace, step, done, total);
}
