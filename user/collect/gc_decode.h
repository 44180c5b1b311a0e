/* SPDX-License-Identifier: MIT */
/* Decodes what the probes copied at a collection's begin and end into a struct collection. */
#pragma once

#include "bpf/gc_probes.h"
#include "model/events/observation.h"

/* What the probes reported while a young collection ran. */
struct young_events {
	bool complete; /* the failure and age table probes are attached, so no event means none */
	bool failed;   /* objects were left in place */
	bool all_allocated; /* G1 found room for every object that it was free to move */
	int64_t failed_bytes;
	int64_t failed_objects;
	int64_t pause_type; /* G1GCPauseType */
	bool computed_threshold;
	int64_t threshold_words; /* the JVM's argument to that computation */
	struct age_table threshold_ages;
};

struct age_table gc_decode_ages(const struct jgc_heap_event *event);

/* Occupancy and capacity. */
void gc_decode_spaces(struct collection *gc, const struct jvm_identity *jvm,
		      const struct jgc_heap_event *begin, const struct jgc_heap_event *end);

/*
 * All else about a young, mixed or full collection, once its spaces are filled in. `partial_top`
 * carries JGC_PARTIAL_TOP from one to the next, and is UNKNOWN after a gap.
 */
void gc_decode_collection(struct collection *gc, const struct jvm_identity *jvm,
			  const struct jgc_heap_event *begin, const struct jgc_heap_event *end,
			  const struct young_events *young, int64_t *partial_top);

/*
 * Infers the outcome from the spaces, for when no probe reports failures. G1 also needs
 * `old_regions_bytes`: its old regions after the pause, and its humongous ones before. Its outcome
 * is ok or unknown.
 */
enum gc_outcome gc_decode_infer_outcome(const struct collection *gc, const struct jvm_identity *jvm,
					int64_t old_regions_bytes);
