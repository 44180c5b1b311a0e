// SPDX-License-Identifier: MIT
/*
 * Numbers are taken from the highest down, and each is then linked to its parent. From then on its
 * `semi` is the least semidominator on the tree's path up to its `ancestor`, exclusive.
 */
#include "model/graph/semidominators.h"

#include <errno.h>
#include <string.h>

/* A bucket with more edges than this is sorted a part at a time, to save memory. */
#define SORTED_AT_ONCE (1 << 18)
#define BUCKET_PARTS 4

struct forest {
	struct search_tree *tree;
	uint32_t *ancestor;
	/* By target in the current bucket: its edges' count, and then their end in `sources`. */
	uint64_t *edge_ends;
	uint32_t *sources;
	size_t most_sources;
	struct semidominators *found;
};

struct edge_reader {
	struct number_reader numbers;
	uint32_t source;
	uint32_t target;
};

static inline bool next_edge(struct edge_reader *reader)
{
	if (!reader->numbers.chunk)
		return false;
	reader->source += number_list_read(&reader->numbers);
	reader->target = step_from(reader->target, number_list_read(&reader->numbers));
	return true;
}

/* All numbers above the target are linked. It halves the path that it climbs. */
static inline void follow_edge(const struct forest *forest, uint32_t source, uint32_t target)
{
	uint32_t *ancestor = forest->ancestor;
	uint32_t *semi = forest->tree->semi;
	uint32_t least = semi[target];

	for (uint32_t at = source; at > target && least; at = ancestor[at]) {
		uint32_t above = ancestor[at];

		if (above > target) {
			semi[at] = min64(semi[at], semi[above]);
			ancestor[at] = ancestor[above];
		}
		least = min64(least, semi[at]);
	}
	semi[target] = least;
}

static void push(struct semidominators *found, uint32_t number, uint32_t semi)
{
	uint32_t skipped = found->number - number - 1;

	if (skipped)
		number_list_add(&found->below, skipped);
	number_list_add(&found->below, step_between(semi, found->semi) << 1 | (skipped != 0));
	found->number = number;
	found->semi = semi;
}

uint32_t semidominators_take(struct semidominators *found, uint32_t number, uint32_t parent)
{
	if (number != found->number)
		return parent;

	uint32_t semi = found->semi;
	uint64_t code = number_list_pop(&found->below);

	found->semi = step_from(semi, code >> 1);
	found->number += 1 + (code & 1 ? number_list_pop(&found->below) : 0);
	return semi;
}

static void link_to_parent(struct forest *forest, uint32_t number)
{
	uint32_t *semi = forest->tree->semi;
	uint32_t parent = forest->ancestor[number];

	if (semi[number] == parent)
		return;
	if (forest->tree->points_to_parent[number / 64] >> number % 64 & 1)
		semi[parent] = min64(semi[parent], semi[number]);
	push(forest->found, number, semi[number]);
}

/*
 * Links `top` and as many numbers below it, down to `first`, as have their edges sorted in one
 * reading. Those to `top` need no sorting, however many they are. Returns the lowest number linked.
 */
static uint32_t link_part(struct forest *forest, const struct edge_bucket *bucket, uint32_t first,
			  uint32_t top)
{
	uint64_t *ends = forest->edge_ends;
	uint32_t low = top;

	for (uint64_t taken = 0; low > first; low--) {
		uint64_t count = ends[(low - 1) % BUCKET_TARGETS];

		if (taken + count > forest->most_sources)
			break;
		ends[(low - 1) % BUCKET_TARGETS] = taken;
		taken += count;
	}
	for (struct edge_reader edge = { { bucket->edges.first } }; next_edge(&edge);) {
		if (edge.target == top)
			follow_edge(forest, edge.source, top);
		else if (edge.target >= low && edge.target < top)
			forest->sources[ends[edge.target % BUCKET_TARGETS]++] = edge.source;
	}
	link_to_parent(forest, top);
	for (uint64_t number = top, next = 0; number-- > low;) {
		for (; next < ends[number % BUCKET_TARGETS]; next++)
			follow_edge(forest, forest->sources[next], number);
		link_to_parent(forest, number);
	}
	return low;
}

static int link_bucket(struct forest *forest, uint32_t first, uint32_t end)
{
	struct workspace *workspace = forest->tree->graph->workspace;
	struct edge_bucket *bucket = &forest->tree->buckets[first / BUCKET_TARGETS];
	int64_t edges = 0;

	if (!workspace->progress(workspace, "finding semidominators", forest->tree->count - end,
				 forest->tree->count))
		return -ECANCELED;
	memset(forest->edge_ends, 0, (end - first) * sizeof(*forest->edge_ends));
	for (struct edge_reader edge = { { bucket->edges.first } }; next_edge(&edge); edges++)
		forest->edge_ends[edge.target % BUCKET_TARGETS]++;
	forest->most_sources = max64(min64(edges, SORTED_AT_ONCE), edges / BUCKET_PARTS);
	if (!WORKSPACE_ALLOCATE(workspace, forest->sources, forest->most_sources + 1))
		return -ENOMEM;
	while (end > first)
		end = link_part(forest, bucket, first, end - 1);
	WORKSPACE_RELEASE(workspace, forest->sources, forest->most_sources + 1);
	number_list_free(&bucket->edges);
	return forest->found->below.has_failed ? -ENOMEM : 0;
}

static int link_all(struct forest *forest)
{
	const struct search_tree *tree = forest->tree;
	int error = 0;

	for (struct search_reader at = { { tree->steps.first } }; search_tree_next(&at);)
		forest->ancestor[at.number] = at.parent;
	for (uint32_t end = tree->count; end && !error;) {
		uint32_t first = round_down(end - 1, BUCKET_TARGETS);

		error = link_bucket(forest, first, end);
		end = first;
	}
	return error;
}

int semidominators_find(struct semidominators *found, struct search_tree *tree)
{
	struct workspace *workspace = tree->graph->workspace;
	struct forest forest = { tree, .found = found };
	size_t targets = min64(tree->count, BUCKET_TARGETS);
	int error = -ENOMEM;

	*found = (struct semidominators){ tree->count, 0, { workspace } };
	if (WORKSPACE_ALLOCATE(workspace, forest.ancestor, tree->count) &&
	    WORKSPACE_ALLOCATE(workspace, forest.edge_ends, targets))
		error = link_all(&forest);
	WORKSPACE_RELEASE(workspace, forest.ancestor, tree->count);
	WORKSPACE_RELEASE(workspace, forest.edge_ends, targets);
	search_tree_free_edges(tree);
	return error;
}
