// SPDX-License-Identifier: MIT
#include "model/graph/size_sums.h"

#include <errno.h>
#include <pthread.h>
#include <string.h>

#define BATCH_GROUPS 512
#define PREFETCH_NODES 8

struct measuring {
	struct size_sums *sums;
	const struct graph *graph;
	const uint32_t *nodes;
	uint32_t count;
	pthread_mutex_t lock; /* of the sums' arena */
};

static int64_t size_at(const struct measuring *measuring, size_t index)
{
	const struct graph *graph = measuring->graph;
	const uint32_t *node = &measuring->nodes[min64(index, measuring->count)];
	struct graph_cursor cursor;

	if (index >= measuring->count || *node == NO_NODE)
		return 0;
	if (index + PREFETCH_NODES < measuring->count && node[PREFETCH_NODES] != NO_NODE)
		graph_prefetch(graph, node[PREFETCH_NODES]);
	graph_peek(graph, *node, &cursor);
	return java_classes_size(&graph->classes, cursor.object.class, cursor.object.length);
}

/* It leaves the group's own size in `bytes_before`. */
static int measure_group(struct measuring *measuring, size_t index)
{
	struct sum_group *group = &measuring->sums->groups[index];
	int64_t before[SUM_GROUP];
	int64_t bytes = 0;

	for (size_t i = 0; i < SUM_GROUP; i++) {
		before[i] = bytes;
		group->words[i] = bytes / WORD;
		bytes += size_at(measuring, index * SUM_GROUP + i);
	}
	group->bytes_before = bytes;
	if (bytes / WORD <= UINT16_MAX)
		return 0;
	pthread_mutex_lock(&measuring->lock);
	group->large = arena_take(&measuring->sums->large, measuring->graph->workspace,
				  sizeof(before), WORD);
	pthread_mutex_unlock(&measuring->lock);
	if (!group->large)
		return -ENOMEM;
	memcpy(group->large, before, sizeof(before));
	return 0;
}

static int measure_groups(void *context, int worker, size_t start, size_t end)
{
	int error = 0;

	(void)worker;
	for (size_t i = start; i < end && !error; i++)
		error = measure_group(context, i);
	return error;
}

int size_sums_init(struct size_sums *sums, const struct graph *graph, const uint32_t *nodes,
		   uint32_t count)
{
	struct measuring measuring = { sums, graph, nodes, count, PTHREAD_MUTEX_INITIALIZER };
	struct shared_loop loop = { "adding up sizes", count / SUM_GROUP + 1, BATCH_GROUPS,
				    measure_groups, &measuring };
	int64_t total = 0;

	*sums = (struct size_sums){ .group_count = loop.total };
	if (!WORKSPACE_ALLOCATE(graph->workspace, sums->groups, sums->group_count))
		return -ENOMEM;

	int error = workspace_share(graph->workspace, &loop);

	for (size_t i = 0; i < sums->group_count && !error; i++) {
		int64_t bytes = sums->groups[i].bytes_before;

		sums->groups[i].bytes_before = total;
		total += bytes;
		if (total >= PLAUSIBLE_MAX)
			error = -EOVERFLOW;
	}
	return error;
}

void size_sums_free(struct size_sums *sums, struct workspace *workspace)
{
	WORKSPACE_RELEASE(workspace, sums->groups, sums->group_count);
	arena_free(&sums->large, workspace);
}
