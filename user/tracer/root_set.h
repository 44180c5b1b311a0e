/* SPDX-License-Identifier: MIT */
/* All of a JVM's roots and classes, as of one epoch. */
#pragma once

#include "user/tracer/marker.h"
#include "user/tracer/vm_roots.h"

/* Start it zeroed. */
struct root_set {
	struct class_table *classes;
	struct vm_roots *vm;
	struct thread_roots *threads;
	uint32_t round;	     /* the marker's, when they were last read; 0: never */
	bool lacks_threads;  /* as last read */
	int spoiled_threads; /* readings of them in a row that a collection ended */
};

int root_set_open(struct root_set *set, struct jvm *jvm, struct references *references,
		  struct graph *graph, struct fault *fault);
void root_set_close(struct root_set *set);

/* Replaces the graph's roots, and makes them pending. -EAGAIN: the graph's are as they were. */
int root_set_read(struct root_set *set, struct marker *marker, struct fault *fault);

/* After they were marked. */
int root_set_watch(struct marker *marker);

/* Makes those unresolved that lead into blocks that were forgotten since they were read. */
void root_set_drop_stale(const struct root_set *set, const struct marker *marker);
