// SPDX-License-Identifier: MIT
#include "model/graph/graph.h"

#include <errno.h>

#include "model/graph/nodes.h"

int graph_init(struct graph *graph, struct workspace *workspace)
{
	*graph = (struct graph){ .workspace = workspace, .store = malloc(sizeof(*graph->store)) };
	if (!graph->store)
		return -ENOMEM;
	*graph->store = (struct graph_store){ .log_lock = PTHREAD_MUTEX_INITIALIZER };
	return blocks_init(&graph->store->blocks, workspace);
}

void graph_free(struct graph *graph)
{
	if (graph->store) {
		nodes_free(graph);
		arena_free(&graph->store->log_arena, graph->workspace);
		blocks_free(&graph->store->blocks);
		free(graph->store);
	}
	java_classes_free(&graph->classes);
	roots_free(&graph->roots);
	*graph = (struct graph){ 0 };
}

struct visit {
	const struct graph *graph;
	uint64_t start;
	uint64_t end;
	void (*visit)(void *context, struct graph_cursor *cursor);
	void *context;
};

static void visit_object(const struct visit *visit, struct graph_cursor *cursor)
{
	if (cursor->object.address >= visit->start && cursor->object.address < visit->end)
		visit->visit(visit->context, cursor);
}

static void visit_nodes(void *context, struct block *block)
{
	const struct visit *visit = context;
	struct graph_cursor cursor;

	for (uint32_t i = 0; i < block->node_count; i++) {
		graph_open(visit->graph, block->first_node + i, &cursor);
		visit_object(visit, &cursor);
	}
}

static void visit_log(void *context, struct block *block)
{
	const struct visit *visit = context;
	struct graph_cursor cursor = { .graph = visit->graph };
	struct logged_objects objects;

	if (object_log_is_empty(block))
		return;
	object_log_list(block, &objects);
	for (uint32_t word = 0; (word = object_log_next_start(&objects, word)) < BLOCK_WORDS;
	     word++) {
		object_log_open(block, objects.entries[word], &cursor);
		visit_object(visit, &cursor);
	}
}

void graph_each(const struct graph *graph, uint64_t start, uint64_t end,
		void (*visit)(void *context, struct graph_cursor *cursor), void *context)
{
	blocks_each(&graph->store->blocks, start, end,
		    graph->store->is_finished ? visit_nodes : visit_log,
		    &(struct visit){ graph, start, end, visit, context });
}

bool graph_next_edge(struct graph_cursor *cursor, struct graph_edge *edge)
{
	if (!cursor->end)
		return object_log_next_edge(cursor, edge);
	if (cursor->at == cursor->end)
		return false;
	take_node_edge(cursor, edge);
	return true;
}

bool graph_next_strong(struct graph_cursor *cursor, struct graph_edge *edge)
{
	const struct class_edges *class = &cursor->graph->store->class_edges[cursor->object.class];

	while (cursor->at != cursor->end) {
		take_node_edge(cursor, edge);
		if (edge->slot != class->referent)
			return true;
	}
	if (class->mirror == NO_NODE || cursor->is_past_mirror)
		return false;
	cursor->is_past_mirror = true;
	*edge = (struct graph_edge){ CLASS_SLOT, class->mirror };
	return true;
}
