// SPDX-License-Identifier: MIT
/*
 * Semi-NCA, in O(m log n) at worst. No step has more than two 32-bit arrays the size of the
 * graph: what is only read in order is kept as varints.
 */
#include "model/graph/dominators.h"

#include <errno.h>

#include "model/graph/semidominators.h"

/*
 * The dominator tree so far, by search number. `jump` leads 2^(level + 1) - 1 dominators up, as in
 * a skew-binary list, so a climb of any length takes logarithmic time.
 */
struct growing_tree {
	uint32_t *dominator;
	uint32_t *jump;
	uint8_t *level;
};

/* The immediate dominator is the parent's nearest dominator that is not after `semi`. */
static void attach(const struct growing_tree *tree, uint32_t number, uint32_t parent, uint32_t semi)
{
	uint32_t at = semi ? parent : 0;

	while (at > semi)
		at = tree->jump[at] > semi ? tree->jump[at] : tree->dominator[at];

	uint32_t far = tree->jump[at];
	bool merges = far && tree->level[at] == tree->level[far];

	tree->dominator[number] = at;
	tree->jump[number] = merges ? tree->jump[far] : at;
	tree->level[number] = merges ? tree->level[at] + 1 : 0;
}

static int attach_all(const struct growing_tree *tree, const struct search_tree *search,
		      struct semidominators *semis)
{
	for (struct search_reader at = { { search->steps.first } }; search_tree_next(&at);) {
		if (!workspace_goes_on(search->graph->workspace, "finding dominators", at.number,
				       search->count))
			return -ECANCELED;
		attach(tree, at.number, at.parent,
		       semidominators_take(semis, at.number, at.parent));
	}
	return 0;
}

/* Puts each search number's immediate dominator in `nodes`. */
static int find_immediate(struct dominators *dominators, struct search_tree *search)
{
	struct workspace *workspace = dominators->graph->workspace;
	struct semidominators semis;
	struct growing_tree tree = { 0 };
	int error = semidominators_find(&semis, search);

	if (!error && !(WORKSPACE_ALLOCATE(workspace, tree.dominator, search->count) &&
			WORKSPACE_ALLOCATE(workspace, tree.jump, search->count) &&
			WORKSPACE_ALLOCATE(workspace, tree.level, search->count)))
		error = -ENOMEM;
	error = error ?: attach_all(&tree, search, &semis);
	dominators->nodes = tree.dominator;
	WORKSPACE_RELEASE(workspace, tree.jump, search->count);
	WORKSPACE_RELEASE(workspace, tree.level, search->count);
	number_list_free(&semis.below);
	return error;
}

/*
 * For each search number, it lists how many objects lie below it and a bit for whether its position
 * does not follow the one before; then the step to that position, if so.
 */
static void list_places(const struct dominators *dominators, struct number_list *places)
{
	/* A dominator has the lower number, so its entry is free by the time its children come. */
	const uint32_t *dominator = dominators->nodes;
	uint32_t *next_child = dominators->nodes;
	uint32_t *below = dominators->objects;

	for (uint32_t number = dominators->count - 1; number; number--)
		below[dominator[number]] += below[number] + 1;
	next_child[0] = 1;
	for (uint32_t number = 1, next = 1; number < dominators->count; number++) {
		uint32_t position = next_child[dominator[number]];

		number_list_add(places, (uint64_t)below[number] << 1 | (position != next));
		if (position != next)
			number_list_add(places, step_between(next, position));
		next_child[dominator[number]] += below[number] + 1;
		next_child[number] = next = position + 1;
	}
}

static int lay_out(struct dominators *dominators, const struct search_tree *search)
{
	struct number_list places = { dominators->graph->workspace };

	if (!WORKSPACE_ALLOCATE(places.workspace, dominators->objects, dominators->count))
		return -ENOMEM;
	list_places(dominators, &places);

	struct number_reader reader = { places.first };
	struct search_reader at = { { search->steps.first } };

	dominators->nodes[0] = NO_NODE;
	dominators->objects[0] = dominators->count;
	for (uint32_t position = 1; !places.has_failed && search_tree_next(&at); position++) {
		uint64_t code = number_list_read(&reader);

		if (code & 1)
			position = step_from(position, number_list_read(&reader));
		dominators->nodes[position] = at.node;
		dominators->objects[position] = (code >> 1) + 1;
	}
	number_list_free(&places);
	return places.has_failed ? -ENOMEM : 0;
}

int dominators_find(struct dominators *dominators, struct graph *graph)
{
	struct reach_marks marks;
	struct search_tree search;

	*dominators = (struct dominators){ graph };
	if (!WORKSPACE_ALLOCATE(graph->workspace, dominators->reach, reach_bytes(graph)))
		return -ENOMEM;
	reach_init(&marks, graph, dominators->reach);

	int error = search_tree_build(&search, graph, &marks) ?: reach_mark_weaker(&marks);

	reach_free(&marks);
	dominators->count = search.count;
	error = error ?: find_immediate(dominators, &search);
	error = error ?: lay_out(dominators, &search);
	search_tree_free(&search);
	return error
		       ?: size_sums_init(&dominators->sizes, graph, dominators->nodes,
					 dominators->count);
}

void dominators_free(struct dominators *dominators)
{
	const struct graph *graph = dominators->graph;

	if (!graph)
		return;
	WORKSPACE_RELEASE(graph->workspace, dominators->nodes, dominators->count);
	WORKSPACE_RELEASE(graph->workspace, dominators->objects, dominators->count);
	WORKSPACE_RELEASE(graph->workspace, dominators->reach, reach_bytes(graph));
	size_sums_free(&dominators->sizes, graph->workspace);
	*dominators = (struct dominators){ 0 };
}
