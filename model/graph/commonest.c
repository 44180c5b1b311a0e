// SPDX-License-Identifier: MIT
#include "model/graph/commonest.h"

#include <errno.h>

#define SAMPLE_WORDS 509 /* a prime, so that it falls in step with no pattern of objects */
#define SAMPLED_EDGES 8

static size_t form_count(const struct commonest *commonest)
{
	return (commonest->graph->classes.list.count + 1) << HAS_BITS;
}

int commonest_init(struct commonest *commonest, struct graph *graph)
{
	*commonest = (struct commonest){ graph, PTHREAD_MUTEX_INITIALIZER };
	WORKSPACE_ALLOCATE(graph->workspace, commonest->form_votes, form_count(commonest));
	return commonest->form_votes ? 0 : -ENOMEM;
}

void commonest_free(struct commonest *commonest)
{
	WORKSPACE_RELEASE(commonest->graph->workspace, commonest->form_votes,
			  form_count(commonest));
}

static void vote_for_target(struct commonest *commonest, uint64_t address)
{
	size_t i = scatter(address) >> (64 - CANDIDATE_BITS);

	if (!commonest->target_votes[i])
		commonest->targets[i] = address;
	commonest->target_votes[i] += commonest->targets[i] == address ? 1 : -1;
}

void commonest_sample(struct commonest *commonest, const struct block *block,
		      const struct logged_objects *objects)
{
	struct graph_cursor cursor;
	struct graph_edge edge;

	pthread_mutex_lock(&commonest->lock);
	for (uint32_t word = 0; (word = object_log_next_start(objects, word)) < BLOCK_WORDS;
	     word += SAMPLE_WORDS) {
		object_log_open(block, objects->entries[word], &cursor);
		if (form_of(&cursor.object) < form_count(commonest))
			commonest->form_votes[form_of(&cursor.object)]++;
		for (int i = 0; i < SAMPLED_EDGES && object_log_next_edge(&cursor, &edge); i++)
			if (edge.target / GRAPH_BLOCK_BYTES != block->number)
				vote_for_target(commonest, edge.target);
	}
	pthread_mutex_unlock(&commonest->lock);
}

static size_t take_winner(uint32_t *votes, size_t count)
{
	size_t best = 0;

	for (size_t i = 1; i < count; i++)
		best = votes[i] > votes[best] ? i : best;
	votes[best] = 0;
	return best;
}

void commonest_choose(struct commonest *commonest)
{
	struct graph_store *store = commonest->graph->store;

	for (size_t i = 0; i < COMMON_FORMS; i++)
		store->common_forms[i] = take_winner(commonest->form_votes, form_count(commonest));
	for (size_t i = 0; i < COMMON_TARGETS; i++) {
		size_t winner = take_winner(commonest->target_votes, COUNT(commonest->targets));

		store->common_targets[i] = graph_find(commonest->graph, commonest->targets[winner]);
	}
}
