/* SPDX-License-Identifier: MIT */
/*
 * A thread that attaches and detaches one set of probes as its budget allows, since a window may
 * last only a millisecond. A window's length and weight are fixed before it begins, so that they do
 * not depend on the calls in it. It stands for the gap before it too.
 */
#pragma once

#include <pthread.h>

#include "user/probe/malloc_budget.h"
#include "user/probe/malloc_sites.h"
#include "user/probe/program.h"

/* Set the first three and find the sites. The rest is the thread's until it is stopped. */
struct malloc_windows {
	const struct program *program;
	const struct process *process;
	enum jgc_malloc_set set;
	struct malloc_sites sites;
	struct malloc_budget budget;
	struct attachment frees; /* which stay for a while after a window */
	struct attachment others;
	bool has_missed_frees;
	struct jgc_window window;
	struct jgc_malloc_counts counts;
	int64_t charged_ns;
	int64_t least_gap_ns;
	bool is_running;
	pthread_t thread;
	int stop; /* an eventfd */
	unsigned short seed[3];
	int64_t began_ns;
	int64_t ended_ns;
	int64_t probed_ns;
	int64_t represented_ns; /* the same, with each window multiplied by its weight */
	int64_t windows_cost_ns;
	int64_t running_ns; /* of the time in windows, what the JVM spent on a CPU */
	int error;	    /* of attaching again, which ended the thread */
};

int malloc_windows_start(struct malloc_windows *windows, struct fault *fault);
/* Detaches the probes. It may be called again. */
void malloc_windows_stop(struct malloc_windows *windows);
