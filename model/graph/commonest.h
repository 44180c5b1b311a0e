/* SPDX-License-Identifier: MIT */
/* Finds the forms and targets that get the shortest codes, from a sample of a graph's objects. */
#pragma once

#include "model/graph/store.h"

#define CANDIDATE_BITS 10

struct commonest {
	struct graph *graph;
	pthread_mutex_t lock;
	uint32_t *form_votes;
	/* By a hash of the address. A vote for another address takes one away. */
	uint64_t targets[1 << CANDIDATE_BITS];
	uint32_t target_votes[1 << CANDIDATE_BITS];
};

int commonest_init(struct commonest *commonest, struct graph *graph);
void commonest_free(struct commonest *commonest);

/* Any thread may call it. */
void commonest_sample(struct commonest *commonest, const struct block *block,
		      const struct logged_objects *objects);
/* Sets the store's common forms and targets, once the nodes are numbered. */
void commonest_choose(struct commonest *commonest);
