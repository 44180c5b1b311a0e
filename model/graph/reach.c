// SPDX-License-Identifier: MIT
#include "model/graph/reach.h"

#include <errno.h>
#include <string.h>

static const enum reach referent_reach[] = {
	[STRENGTH_SOFT] = REACH_SOFT,
	[STRENGTH_WEAK] = REACH_WEAK,
	[STRENGTH_FINAL] = REACH_FINAL,
	[STRENGTH_PHANTOM] = REACH_WEAK,
};

void reach_init(struct reach_marks *marks, const struct graph *graph, uint8_t *nibbles)
{
	*marks = (struct reach_marks){ graph, nibbles };
	memset(nibbles, REACH_NONE << 4 | REACH_NONE, reach_bytes(graph));
	for (size_t i = 0; i < COUNT(marks->pending); i++)
		marks->pending[i].workspace = graph->workspace;
}

void reach_free(struct reach_marks *marks)
{
	for (size_t i = 0; i < COUNT(marks->pending); i++)
		number_list_free(&marks->pending[i]);
}

static void add_pending(struct reach_marks *marks, uint32_t node, enum reach reach)
{
	if (reach_of(marks->nibbles, node) == REACH_NONE)
		number_list_add(&marks->pending[reach], node);
}

void reach_mark(struct reach_marks *marks, uint32_t node, const struct graph_cursor *cursor,
		enum reach reach)
{
	const struct java_class *class = &marks->graph->classes.list.items[cursor->object.class];

	marks->nibbles[node / 2] ^= (REACH_NONE ^ reach) << node % 2 * 4;
	if (class->strength == STRENGTH_STRONG)
		return;

	struct graph_cursor fields = *cursor;
	struct graph_edge edge;

	while (graph_next_edge(&fields, &edge))
		if (edge.slot == class->referent)
			add_pending(marks, edge.target,
				    max64(reach, referent_reach[class->strength]));
}

static void mark_pending(struct reach_marks *marks, uint32_t node, enum reach reach)
{
	struct graph_cursor cursor;
	struct graph_edge edge;

	if (reach_of(marks->nibbles, node) != REACH_NONE)
		return;
	graph_peek(marks->graph, node, &cursor);
	reach_mark(marks, node, &cursor, reach);
	while (graph_next_strong(&cursor, &edge))
		add_pending(marks, edge.target, reach);
}

static int mark_from(struct reach_marks *marks, enum reach strongest)
{
	int64_t done = 0;

	for (enum reach reach = strongest; reach < REACH_NONE; reach++) {
		struct number_list *pending = &marks->pending[reach];

		while (pending->last && !pending->has_failed) {
			if (!workspace_goes_on(marks->graph->workspace, "following references",
					       done++, UNKNOWN))
				return -ECANCELED;
			mark_pending(marks, number_list_pop(pending), reach);
		}
		if (pending->has_failed)
			return -ENOMEM;
	}
	return 0;
}

int reach_mark_all(struct reach_marks *marks)
{
	const struct roots *roots = &marks->graph->roots;

	for (size_t i = 0; i < roots->list.count; i++) {
		uint32_t node = graph_find(marks->graph, roots->list.items[i].address);

		if (node != NO_NODE)
			add_pending(marks, node, REACH_STRONG);
	}
	return mark_from(marks, REACH_STRONG);
}

int reach_mark_weaker(struct reach_marks *marks)
{
	return mark_from(marks, REACH_SOFT);
}
