// SPDX-License-Identifier: MIT
#include "model/graph/nodes.h"

uint32_t graph_find(const struct graph *graph, uint64_t address)
{
	const struct block *block = blocks_find(&graph->store->blocks, address);

	return block && block->index && address % WORD == 0 ? find_in_block(block, address)
							    : NO_NODE;
}

static inline const struct node_span *span_of(const struct graph_store *store, uint32_t node)
{
	const uint32_t *hint = &store->span_hints[node >> store->hint_shift];
	const struct node_span *span = &store->spans[hint[0]];

	for (uint32_t choices = hint[1] - hint[0] + 1; choices > 1; choices -= choices / 2)
		span += node >= span[choices / 2].first_node ? choices / 2 : 0;
	return span;
}

/* To read the group's offset would be to wait for memory, so the record's place is estimated. */
void graph_prefetch(const struct graph *graph, uint32_t node)
{
	const struct node_span *span = span_of(graph->store, node);
	uint32_t rank = node - span->first_node;
	uintptr_t record =
		(uintptr_t)span->groups + group_bytes(span) + (rank * span->bytes_per_64k >> 16);

	__builtin_prefetch(&span->groups[rank / GROUP_NODES]);
	__builtin_prefetch((const void *)(record - CACHE_LINE_BYTES));
	__builtin_prefetch((const void *)record);
	__builtin_prefetch((const void *)(record + CACHE_LINE_BYTES));
}

static inline size_t take_record_size(const uint8_t **at)
{
	size_t size = *(*at)++ & 15;

	return size < LONG_RECORD ? size : varint_take(at);
}

void graph_peek(const struct graph *graph, uint32_t node, struct graph_cursor *cursor)
{
	const struct node_span *span = span_of(graph->store, node);
	uint32_t rank = node - span->first_node;
	const uint8_t *at = (const uint8_t *)span->groups + span->groups[rank / GROUP_NODES];

	for (uint32_t i = rank % GROUP_NODES; i; i--) {
		size_t size = take_record_size(&at);

		at += size;
	}

	unsigned code = *at >> 4;
	size_t size = take_record_size(&at);

	cursor->graph = graph;
	cursor->end = at + size;

	uint64_t form = code < COMMON_FORMS ? graph->store->common_forms[code] : varint_take(&at);

	cursor->object.class = form >> HAS_BITS;
	cursor->at = take_members(at, form, &cursor->object);
	cursor->object.address = 0;
	cursor->base = first_edge_base(&cursor->object, node);
	cursor->is_past_mirror = false;
}

void graph_open(const struct graph *graph, uint32_t node, struct graph_cursor *cursor)
{
	const struct block *block = span_of(graph->store, node)->block;
	uint32_t rank = node - block->first_node;
	uint64_t part = 0;

	for (uint32_t step = PARTS / 2; step; step /= 2)
		part += block->index->before[part + step] <= rank ? step : 0;
	graph_peek(graph, node, cursor);
	cursor->object.address = block->number * GRAPH_BLOCK_BYTES +
				 (part * PART_WORDS + block->index->words[rank]) * WORD;
}

void nodes_free(struct graph *graph)
{
	struct workspace *workspace = graph->workspace;
	struct graph_store *store = graph->store;

	for (int i = 0; store->node_arenas && i < workspace->workers; i++)
		arena_free(&store->node_arenas[i], workspace);
	WORKSPACE_RELEASE(workspace, store->node_arenas, workspace->workers);
	WORKSPACE_RELEASE(workspace, store->spans, store->span_count + 1);
	WORKSPACE_RELEASE(workspace, store->span_hints, hint_count(graph));
	WORKSPACE_RELEASE(workspace, store->class_edges, store->class_count + 1);
}
