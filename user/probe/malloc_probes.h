/* SPDX-License-Identifier: MIT */
/* Loads the probes on malloc and mmap, attaches them to one JVM, and passes on their events. */
#pragma once

#include "model/events/profile.h"
#include "user/probe/malloc_windows.h"
#include "user/probe/thread_map.h"

/* Set the first two, and the rest to zero. */
struct malloc_probes {
	void (*take)(void *context, const struct jgc_malloc_event *event);
	void *context;
	struct program program;
	struct malloc_windows sets[JGC_MALLOC_SETS];
};

/* Close them even when this fails. */
int malloc_probes_open(struct malloc_probes *probes, const struct jvm *jvm,
		       const struct tasks *tasks, enum attach_method attach_method,
		       struct fault *fault);
void malloc_probes_close(struct malloc_probes *probes);

/* Call every few tens of milliseconds. */
void malloc_probes_drain(struct malloc_probes *probes);

/* The name of the function that an event is of. */
const char *malloc_probes_function(const struct malloc_probes *probes, uint64_t cookie);

/* Detaches the probes, drains them, and fills in all but `undecided`. */
void malloc_probes_finish(struct malloc_probes *probes, struct malloc_sampling *sampling);

/* Afterwards: the factor that extends a set's weights to the time since its last window. */
double malloc_probes_scale(const struct malloc_probes *probes, enum jgc_malloc_set set);

/*
 * Afterwards: by how many times, at most, the probes on malloc have slowed their callers. A window
 * then has fewer calls than its weight assumes.
 */
double malloc_probes_most_slowdown(const struct malloc_probes *probes);
