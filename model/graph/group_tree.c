// SPDX-License-Identifier: MIT
#include "model/graph/group_tree.h"

#include <errno.h>

#include "model/analysis/amount.h"
#include "model/graph/graph_walk.h"
#include "model/text.h"

/* Beyond these, objects count towards the entry above them. */
#define MOST_ENTRIES (1 << 17)
#define MOST_ENTRY_DEPTH (2 * MOST_GROUP_DEPTH)
#define MOST_DRAWN 3000

struct open_entry {
	uint32_t entry;
	uint32_t group;
	uint32_t end; /* a position */
};

struct walk {
	struct group_tree *tree;
	struct key_table children; /* by entry and group */
	struct open_entry stack[MOST_ENTRY_DEPTH + 1];
	size_t depth;
};

static int enter(struct walk *walk, uint32_t group, uint32_t end)
{
	struct group_tree *tree = walk->tree;
	uint32_t parent = walk->stack[walk->depth].entry;
	uint64_t key = key_of_pair(parent, group);
	uint32_t entry = key_table_get(&walk->children, key);

	if (entry == NO_VALUE) {
		entry = tree->entries.count;
		if (entry == MOST_ENTRIES || walk->depth == MOST_ENTRY_DEPTH)
			return 0;
		if (!ARRAY_PUSH(&tree->entries, (struct tree_entry){ parent, group }) ||
		    key_table_put(&walk->children, key, entry))
			return -ENOMEM;
		for (size_t i = 0; i < walk->depth; i++)
			tree->entries.items[entry].is_nested |= walk->stack[i].group == group;
	}
	walk->stack[++walk->depth] = (struct open_entry){ entry, group, end };
	return 0;
}

static bool is_selected(const struct selection *selection, uint32_t node)
{
	struct graph_cursor cursor;

	if (selection->is_all)
		return true;
	if (selection->weights)
		return selection->weights[node];
	graph_peek(selection->graph, node, &cursor);
	return selection_has(selection, &cursor.object);
}

int group_tree_build(struct group_tree *tree, const struct path_groups *groups,
		     const struct dominators *dominators)
{
	struct walk walk = { tree, .stack = { { 0, ROOT_GROUP, dominators->count } } };
	const struct selection *selection = groups->steps.selection;
	int error = 0;

	if (!ARRAY_PUSH(&tree->entries, (struct tree_entry){ 0 }))
		return -ENOMEM;
	for (uint32_t at = 1; at < dominators->count && !error; at++) {
		uint32_t node = dominators->nodes[at];
		uint32_t group = groups->of_node[node];
		struct amount object = { 1, selection->weights
						    ? selection->weights[node]
						    : dominators_bytes(dominators, at, at + 1) };

		if (dominators->count - at > PREFETCHED_NODES)
			__builtin_prefetch(
				&groups->of_node[dominators->nodes[at + PREFETCHED_NODES]]);
		while (at >= walk.stack[walk.depth].end)
			walk.depth--;
		error = graph_walk_report(dominators->graph, "finding holders", at);
		if (!error && group != ROOT_GROUP && group != walk.stack[walk.depth].group)
			error = enter(&walk, group, at + dominators->objects[at]);

		struct tree_entry *entry = &tree->entries.items[walk.stack[walk.depth].entry];

		amount_add(&entry->own, object);
		if (is_selected(selection, node))
			amount_add(&entry->selected, object);
		if (selection->tenures)
			entry->tenured[selection->tenures[node]] += object.bytes;
	}
	free(walk.children.slots);
	return error;
}

struct drawn_entry {
	uint32_t entry;
	uint32_t first_child; /* entries; 0 for none */
	uint32_t next_sibling;
	struct amount total;
	struct amount own;
};

/* A parent comes before its children, also where they are equally large. */
static int compare_totals(const void *a, const void *b)
{
	const struct drawn_entry *left = *(const struct drawn_entry *const *)a;
	const struct drawn_entry *right = *(const struct drawn_entry *const *)b;

	return largest_first(left->total.bytes, right->total.bytes)
		       ?: largest_first(right->entry, left->entry);
}

/* Links the largest entries, and adds the others to the `own` of those above them. */
static int link_largest(const struct group_tree *tree, struct drawn_entry *drawn)
{
	size_t count = tree->entries.count;
	struct drawn_entry **order = calloc(count, sizeof(struct drawn_entry *));

	if (!order)
		return -ENOMEM;
	for (size_t i = count; i--;) {
		drawn[i].entry = i;
		drawn[i].own = tree->entries.items[i].own;
		amount_add(&drawn[i].total, drawn[i].own);
		if (i)
			amount_add(&drawn[tree->entries.items[i].parent].total, drawn[i].total);
		order[i] = &drawn[i];
	}
	qsort(order, count, sizeof(struct drawn_entry *), compare_totals);
	for (size_t i = count - 1; i; i--) {
		struct drawn_entry *parent = &drawn[tree->entries.items[order[i]->entry].parent];

		if (i >= MOST_DRAWN) {
			amount_add(&parent->own, order[i]->total);
		} else {
			order[i]->next_sibling = parent->first_child;
			parent->first_child = order[i]->entry;
		}
	}
	free(order);
	return 0;
}

static void name_group(char name[THREAD_NAME_BYTES], const struct path_groups *groups,
		       const struct path_group *group)
{
	const struct java_classes *classes = &groups->steps.selection->graph->classes;
	enum step_kind kind = path_groups_step(groups, group)->kind;
	char text[PATH_BYTES] = "";

	if (kind != STEP_ELEMENT)
		path_groups_add_step(text, groups, group);
	if (kind != STEP_PERMANENT_CLASS)
		path_text_add(text, text[0] ? ": " : "", classes->list.items[group->class].name);
	text_copy(name, THREAD_NAME_BYTES, text);
}

int group_tree_summarize(const struct group_tree *tree, const struct path_groups *groups,
			 struct heap_summary *summary)
{
	struct drawn_entry *drawn = calloc(tree->entries.count, sizeof(*drawn));
	int error = drawn ? link_largest(tree, drawn) : -ENOMEM;
	uint32_t at = 0;
	int64_t depth = 0;

	if (!error && !ARRAY_RESERVE(&summary->tree, min64(tree->entries.count, MOST_DRAWN)))
		error = -ENOMEM;
	while (!error) {
		struct call *call = &summary->tree.items[summary->tree.count++];

		*call = (struct call){
			PROFILE_HEAP, at ? FRAME_CLASS : FRAME_THREAD, depth,
			{ UNKNOWN },  drawn[at].own.objects,	       drawn[at].own.bytes,
			"reachable"
		};
		if (at)
			name_group(call->name, groups,
				   &groups->list.items[tree->entries.items[at].group]);
		if (drawn[at].first_child) {
			at = drawn[at].first_child;
			depth++;
			continue;
		}
		for (; at && !drawn[at].next_sibling; depth--)
			at = tree->entries.items[at].parent;
		if (!at)
			break;
		at = drawn[at].next_sibling;
	}
	free(drawn);
	return error;
}
