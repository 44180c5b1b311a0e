// SPDX-License-Identifier: MIT
#include "user/tracer/cut_queues.h"

#include <string.h>

#include "model/text.h"

/* Nodes are allocated in turn, so a queue whose ends lie closer than this was nearly empty. */
#define BACKLOG_BYTES (16 * KB)

static bool is_named(const struct java_class *class, uint32_t slot, const char *name)
{
	return slot < class->fields.count && !strcmp(class->fields.items[slot].name, name);
}

bool cut_queues_is_successor(const struct java_class *class, uint32_t slot)
{
	return is_named(class, slot, "next");
}

/* The target of the field that has either name, or NO_NODE. */
static uint32_t follow(const struct graph *graph, uint32_t node, const char *name,
		       const char *other)
{
	struct graph_cursor cursor;
	struct graph_edge edge;

	graph_peek(graph, node, &cursor);

	const struct java_class *class = &graph->classes.list.items[cursor.object.class];

	while (class->fields.count && graph_next_edge(&cursor, &edge))
		if (is_named(class, edge.slot, name) ||
		    (other && is_named(class, edge.slot, other)))
			return edge.target;
	return NO_NODE;
}

static int64_t address_of(const struct graph *graph, uint32_t node)
{
	struct graph_cursor cursor;

	graph_open(graph, node, &cursor);
	return (int64_t)cursor.object.address;
}

static bool is_cut(const struct graph *graph, uint32_t queue, int64_t *steps_left)
{
	uint32_t node = follow(graph, queue, "head", "first");
	uint32_t last = follow(graph, queue, "tail", "last");

	if (node == NO_NODE || last == NO_NODE ||
	    llabs(address_of(graph, node) - address_of(graph, last)) < BACKLOG_BYTES)
		return false;
	while (node != NO_NODE && node != last && --*steps_left > 0) {
		uint32_t next = follow(graph, node, "next", NULL);

		if (next == node)
			return true;
		node = next;
	}
	return false;
}

static bool is_queue(const struct java_classes *classes, uint32_t index)
{
	const struct java_class *class = &classes->list.items[index];

	for (uint32_t slot = 0; slot < class->fields.count; slot++) {
		uint32_t declarer = class->fields.items[slot].declarer;

		if ((is_named(class, slot, "tail") || is_named(class, slot, "last")) &&
		    declarer < classes->list.count &&
		    text_starts(classes->list.items[declarer].name, "java.util.concurrent."))
			return true;
	}
	return false;
}

bool cut_queues_exist(const struct graph *graph)
{
	bool *queues = calloc(graph->classes.list.count + 1, sizeof(*queues));
	int64_t steps_left = graph->node_count;
	bool exists = !queues;

	for (uint32_t i = 0; queues && i < graph->classes.list.count; i++)
		queues[i] = is_queue(&graph->classes, i);
	for (uint32_t node = 0; !exists && node < graph->node_count; node++) {
		struct graph_cursor cursor;

		graph_peek(graph, node, &cursor);
		exists = queues[cursor.object.class] && is_cut(graph, node, &steps_left);
	}
	free(queues);
	return exists;
}
