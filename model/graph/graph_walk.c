// SPDX-License-Identifier: MIT
#include "model/graph/graph_walk.h"

#include <string.h>

uint32_t graph_follow(const struct graph *graph, uint32_t node, const char *field)
{
	struct graph_cursor cursor;
	struct graph_edge edge;

	if (node == NO_NODE)
		return NO_NODE;
	graph_peek(graph, node, &cursor);

	const struct java_class *class = &graph->classes.list.items[cursor.object.class];

	while (graph_next_edge(&cursor, &edge) && edge.slot < class->fields.count)
		if (!strcmp(class->fields.items[edge.slot].name ?: "", field))
			return edge.target;
	return NO_NODE;
}
