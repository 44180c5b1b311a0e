/* SPDX-License-Identifier: MIT */
/* What the replays of Serial, CMS and Parallel share: two generations, each with its own limit. */
#pragma once

#include "model/policy/sequence.h"
#include "model/tune/collector_replay.h"

/* The first member of such a collector's state. */
struct fixed_generations {
	struct sequence sequence;
	bool is_cycling; /* a concurrent cycle is under way */
};

/* For a young generation that the JVM does not adapt: its size and SurvivorRatio. */
void fixed_read_settings(const struct workload *workload, struct settings *settings);
void fixed_compare(const struct settings *settings, const struct candidate_heap *recorded,
		   struct candidate_heap *heap);
double fixed_growth(const struct workload *workload, const struct candidate_heap *recorded,
		    const struct candidate_heap *heap);

/* The bytes in an eden of this capacity when it counts as full. */
double fixed_eden_used(const struct replay *run, double capacity);

struct sequence_spaces fixed_spaces(const struct replay *run, double eden);

/* For replay_repeat(): the promotion guarantee, a young collection, and a full one if need be. */
int64_t fixed_promote(struct replay *run, const struct copying *copying, int64_t most);
