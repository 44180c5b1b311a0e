// SPDX-License-Identifier: MIT
/*
 * Semi-NCA, in O(m log n) at worst. No step has more than three 32-bit arrays the size of the
 * graph: what is only read in order is kept as varints.
 */
#include "model/graph/dominators.h"

#include <errno.h>

#include "model/graph/semidominators.h"

#define BATCH_POSITIONS 65536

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
		      struct number_list *semis, uint32_t next_semi)
{
	struct number_reader parents = { search->parents.first };

	for (uint32_t number = 1; number < search->count; number++) {
		uint32_t parent = number - number_list_read(&parents);
		uint32_t semi = parent;

		if (!workspace_goes_on(semis->workspace, "finding dominators", number,
				       search->count))
			return -ECANCELED;
		if (number == next_semi) {
			next_semi += number_list_pop(semis);
			semi = number - number_list_pop(semis);
		}
		attach(tree, number, parent, semi);
	}
	return 0;
}

/* Puts each search number's immediate dominator in `nodes`. */
static int find_immediate(struct dominators *dominators, struct search_tree *search)
{
	struct workspace *workspace = dominators->graph->workspace;
	struct number_list semis = { workspace };
	struct growing_tree tree = { 0 };
	int64_t first_semi = semidominators_find(search, &semis);
	int error = first_semi < 0 ? (int)first_semi : -ENOMEM;

	if (first_semi >= 0 && WORKSPACE_ALLOCATE(workspace, tree.dominator, search->count) &&
	    WORKSPACE_ALLOCATE(workspace, tree.jump, search->count) &&
	    WORKSPACE_ALLOCATE(workspace, tree.level, search->count))
		error = attach_all(&tree, search, &semis, first_semi);
	dominators->nodes = tree.dominator;
	WORKSPACE_RELEASE(workspace, tree.jump, search->count);
	WORKSPACE_RELEASE(workspace, tree.level, search->count);
	number_list_free(&semis);
	number_list_free(&search->parents);
	return error;
}

/* Fills `objects`, and puts each search number's position in `words`. */
static void place(const struct dominators *dominators)
{
	/* A dominator has the lower number, so each entry has its second use when it is needed. */
	const uint32_t *dominator = dominators->nodes;
	uint32_t *next_child = dominators->nodes;
	uint32_t *below = dominators->words;
	uint32_t *positions = dominators->words;

	for (uint32_t number = dominators->count - 1; number; number--)
		below[dominator[number]] += below[number] + 1;
	dominators->objects[0] = dominators->count;
	next_child[0] = 1;
	for (uint32_t number = 1; number < dominators->count; number++) {
		uint32_t position = next_child[dominator[number]];

		dominators->objects[position] = below[number] + 1;
		next_child[dominator[number]] += below[number] + 1;
		next_child[number] = position + 1;
		positions[number] = position;
	}
}

static int lay_out(struct dominators *dominators, const struct search_tree *search)
{
	struct workspace *workspace = dominators->graph->workspace;
	struct number_reader steps = { search->nodes.first };

	if (!WORKSPACE_ALLOCATE(workspace, dominators->objects, dominators->count) ||
	    !WORKSPACE_ALLOCATE(workspace, dominators->words, dominators->count + 1))
		return -ENOMEM;
	place(dominators);
	dominators->nodes[0] = NO_NODE;
	for (uint32_t number = 1, node = 0; number < dominators->count; number++) {
		node = step_from(node, number_list_read(&steps));
		dominators->nodes[dominators->words[number]] = node;
	}
	return 0;
}

static int measure_objects(void *context, int worker, size_t start, size_t end)
{
	const struct dominators *dominators = context;
	const struct graph *graph = dominators->graph;
	struct graph_cursor cursor;

	(void)worker;
	for (size_t position = start ?: 1; position < end; position++) {
		graph_peek(graph, dominators->nodes[position], &cursor);

		int64_t bytes = java_classes_size(&graph->classes, cursor.object.class,
						  cursor.object.length);

		/* A Java array has at most 2^31 words. */
		dominators->words[position + 1] = min64(bytes / WORD, UINT32_MAX);
	}
	return 0;
}

static int add_up_words(struct dominators *dominators)
{
	struct shared_loop loop = { "adding up sizes", dominators->count, BATCH_POSITIONS,
				    measure_objects, dominators };
	uint32_t *words = dominators->words;
	int error = workspace_share(dominators->graph->workspace, &loop);

	if (error)
		return error;
	words[0] = words[1] = 0;
	for (uint32_t position = 1; position < dominators->count; position++) {
		words[position + 1] += words[position];
		if (words[position + 1] >= words[position])
			continue;

		uint32_t *wrap = ARRAY_APPEND(&dominators->wraps);

		if (!wrap)
			return -ENOMEM;
		*wrap = position + 1;
	}
	return 0;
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
	return error ?: add_up_words(dominators);
}

void dominators_free(struct dominators *dominators)
{
	const struct graph *graph = dominators->graph;

	if (!graph)
		return;
	WORKSPACE_RELEASE(graph->workspace, dominators->nodes, dominators->count);
	WORKSPACE_RELEASE(graph->workspace, dominators->objects, dominators->count);
	WORKSPACE_RELEASE(graph->workspace, dominators->words, dominators->count + 1);
	WORKSPACE_RELEASE(graph->workspace, dominators->reach, reach_bytes(graph));
	free(dominators->wraps.items);
	*dominators = (struct dominators){ 0 };
}

static int64_t words_before(const struct dominators *dominators, uint32_t position)
{
	size_t wraps = 0;

	for (size_t high = dominators->wraps.count; wraps < high;) {
		size_t middle = (wraps + high) / 2;

		if (dominators->wraps.items[middle] <= position)
			wraps = middle + 1;
		else
			high = middle;
	}
	return (int64_t)(wraps << 32 | dominators->words[position]);
}

int64_t dominators_bytes(const struct dominators *dominators, uint32_t start, uint32_t end)
{
	return (words_before(dominators, end) - words_before(dominators, start)) * WORD;
}
