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

	/* Cheap. `total` may be unknown. False: the work is to end with -ECANCELED. */
	bool (*progress)(struct workspace *workspace, const char *step, int64_t done,
			 int64_t total);
};
