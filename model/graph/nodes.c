// SPDX-License-Identifier: MIT
/*
 * A finished graph. Each block has an index of its objects' addresses, and their records. A record
 * is its size with its stored members, those members, and edges whose targets are nodes.
 */
#include <errno.h>
#include <string.h>

#include "model/graph/store.h"

#define PART_WORDS 256
#define PARTS (BLOCK_WORDS / PART_WORDS)
#define GROUP_NODES 8
#define HINT_NODES 64
#define BATCH_BLOCKS 16

struct block_index {
	uint16_t before[PARTS + 1]; /* the number of objects before each part of the block */
	uint8_t words[];	    /* where each object starts in its part */
};

struct node_span {
	uint32_t first_node;
	uint32_t end_node;
	/* The offset from here of each group's first record. The records follow. */
	const uint32_t *groups;
	struct block *block;
};

struct finishing {
	struct graph *graph;
	struct root_link *links; /* from a node to an address, in the order of the nodes */
	size_t link_count;
	atomic_int_least64_t unresolved;
};

static size_t hint_count(const struct graph *graph)
{
	return graph->node_count / HINT_NODES + 1;
}

static uint32_t find_in_block(const struct block *block, uint64_t address)
{
	const struct block_index *index = block->index;
	uint32_t word = address / WORD % BLOCK_WORDS;
	const uint16_t *before = &index->before[word / PART_WORDS];
	const uint8_t *found =
		memchr(index->words + before[0], word % PART_WORDS, before[1] - before[0]);

	return found ? block->first_node + (found - index->words) : NO_NODE;
}

uint32_t graph_find(const struct graph *graph, uint64_t address)
{
	const struct block *block = blocks_find(&graph->store->blocks, address);

	return block && block->index && address % WORD == 0 ? find_in_block(block, address)
							    : NO_NODE;
}

static const struct node_span *span_of(const struct graph_store *store, uint32_t node)
{
	const struct node_span *span = &store->spans[store->span_hints[node / HINT_NODES]];

	while (node >= span->end_node)
		span++;
	return span;
}

static const uint8_t *group_of(const struct node_span *span, uint32_t rank)
{
	return (const uint8_t *)span->groups + span->groups[rank / GROUP_NODES];
}

void graph_prefetch(const struct graph *graph, uint32_t node)
{
	const struct node_span *span = span_of(graph->store, node);

	__builtin_prefetch(group_of(span, node - span->first_node));
}

void graph_peek(const struct graph *graph, uint32_t node, struct graph_cursor *cursor)
{
	const struct node_span *span = span_of(graph->store, node);
	uint32_t rank = node - span->first_node;
	const uint8_t *at = group_of(span, rank);
	uint64_t head = varint_take(&at);

	for (uint32_t i = rank % GROUP_NODES; i; i--) {
		at += head >> HAS_BITS;
		head = varint_take(&at);
	}
	cursor->graph = graph;
	cursor->end = at + (head >> HAS_BITS);
	cursor->at = take_members(at, head, &cursor->object);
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

static void list_block(void *context, struct block *block)
{
	struct graph_store *store = context;

	if (block->log && store->spans)
		store->spans[store->span_count].block = block;
	store->span_count += block->log != NULL;
}

static int by_address(const void *left, const void *right)
{
	uint64_t a = ((const struct node_span *)left)->block->number;
	uint64_t b = ((const struct node_span *)right)->block->number;

	return (a > b) - (a < b);
}

static int list_blocks(struct graph *graph)
{
	struct graph_store *store = graph->store;

	blocks_each(&store->blocks, 0, UINT64_MAX, list_block, store);
	if (!WORKSPACE_ALLOCATE(graph->workspace, store->spans, store->span_count + 1))
		return -ENOMEM;
	store->span_count = 0;
	blocks_each(&store->blocks, 0, UINT64_MAX, list_block, store);
	qsort(store->spans, store->span_count, sizeof(*store->spans), by_address);
	return 0;
}

static int index_block(struct graph *graph, struct arena *arena, struct block *block)
{
	struct block_index *index =
		arena_take(arena, graph->workspace, sizeof(*index) + BLOCK_WORDS, sizeof(uint16_t));
	struct logged_objects objects;
	uint32_t count = 0;

	if (!index)
		return -ENOMEM;
	object_log_list(block, &objects);
	for (uint32_t i = 0; i < COUNT(objects.starts); i++) {
		for (uint64_t bits = objects.starts[i]; bits; bits &= bits - 1)
			index->words[count++] = (i * 64 + __builtin_ctzll(bits)) % PART_WORDS;
		index->before[i * 64 / PART_WORDS + 1] = count;
	}
	arena->at = index->words + count;
	block->index = index;
	block->node_count = count;
	return 0;
}

static int index_blocks(void *context, int worker, size_t start, size_t end)
{
	struct graph *graph = context;
	struct graph_store *store = graph->store;
	int error = 0;

	for (size_t i = start; i < end && !error; i++)
		error = index_block(graph, &store->node_arenas[worker], store->spans[i].block);
	return error;
}

static int number_nodes(struct graph *graph)
{
	struct graph_store *store = graph->store;
	uint32_t count = 0;

	for (size_t i = 0; i < store->span_count; i++) {
		struct node_span *span = &store->spans[i];

		if (span->block->node_count > MOST_NODES - count)
			return -EOVERFLOW;
		span->first_node = span->block->first_node = count;
		span->end_node = count += span->block->node_count;
	}
	graph->node_count = count;
	if (!WORKSPACE_ALLOCATE(graph->workspace, store->span_hints, hint_count(graph)))
		return -ENOMEM;
	for (size_t hint = 0, span = 0; hint * HINT_NODES < count; hint++) {
		while (hint * HINT_NODES >= store->spans[span].end_node)
			span++;
		store->span_hints[hint] = span;
	}
	return 0;
}

static int find_class_edges(struct graph *graph)
{
	struct graph_store *store = graph->store;

	store->class_count = graph->classes.list.count;
	if (!WORKSPACE_ALLOCATE(graph->workspace, store->class_edges, store->class_count + 1))
		return -ENOMEM;
	for (size_t i = 0; i < store->class_count; i++) {
		const struct java_class *class = &graph->classes.list.items[i];

		store->class_edges[i] = (struct class_edges){
			class->is_permanent ? NO_NODE : graph_find(graph, class->mirror),
			class->strength == STRENGTH_STRONG ? CLASS_SLOT : class->referent,
		};
	}
	return 0;
}

static int by_source(const void *left, const void *right)
{
	const struct root_link *a = left;
	const struct root_link *b = right;

	return (a->from > b->from) - (a->from < b->from) ?: (a->to > b->to) - (a->to < b->to);
}

static int sort_links(struct finishing *finishing)
{
	const struct graph *graph = finishing->graph;

	/* Links from no object sort last, and one more ends the list. */
	finishing->link_count = graph->roots.links.count + 1;
	if (!WORKSPACE_ALLOCATE(graph->workspace, finishing->links, finishing->link_count))
		return -ENOMEM;
	finishing->links[graph->roots.links.count].from = NO_NODE;
	for (size_t i = 0; i < graph->roots.links.count; i++) {
		finishing->links[i] = graph->roots.links.items[i];
		finishing->links[i].from = graph_find(graph, finishing->links[i].from);
	}
	qsort(finishing->links, finishing->link_count, sizeof(*finishing->links), by_source);
	return 0;
}

static const struct root_link *links_from(const struct finishing *finishing, uint32_t node)
{
	size_t low = 0;

	for (size_t high = finishing->link_count; low < high;) {
		size_t middle = (low + high) / 2;

		if (finishing->links[middle].from < node)
			low = middle + 1;
		else
			high = middle;
	}
	return &finishing->links[low];
}

struct record_writer {
	const struct graph *graph;
	const struct block *block;
	const struct root_link *link;
	uint8_t *at;
	int64_t unresolved;
};

static inline void write_edge(struct record_writer *writer, struct edge_base *base,
			      struct graph_edge edge)
{
	bool is_near =
		edge.target / GRAPH_BLOCK_BYTES == writer->block->number && edge.target % WORD == 0;

	edge.target = is_near ? find_in_block(writer->block, edge.target)
			      : graph_find(writer->graph, edge.target);
	if (edge.target == NO_NODE)
		writer->unresolved++;
	else
		writer->at = put_edge(writer->at, base, edge, 0);
}

static void write_record(struct record_writer *writer, struct graph_cursor *cursor, uint32_t node)
{
	struct edge_base base = first_edge_base(&cursor->object, node);
	struct graph_edge edge;
	uint8_t *start = writer->at;
	uint8_t head[VARINT_MOST_BYTES];

	/* Most heads take one byte. */
	writer->at = put_members(start + 1, &cursor->object);
	while (object_log_next_edge(cursor, &edge))
		write_edge(writer, &base, edge);
	for (; writer->link->from == node; writer->link++)
		write_edge(writer, &base, (struct graph_edge){ HIDDEN_SLOT, writer->link->to });

	size_t size = writer->at - start - 1;
	size_t head_size =
		varint_put(head, size << HAS_BITS | stored_members(&cursor->object)) - head;

	start[0] = head[0];
	if (head_size > 1) {
		memmove(start + head_size, start + 1, size);
		memcpy(start, head, head_size);
		writer->at += head_size - 1;
	}
}

/*
 * A step between nodes is never longer than that between their addresses. Where an edge is dropped,
 * the next grows by at most a byte more than that one took.
 */
static size_t most_record_bytes(const struct block *block, size_t links)
{
	return 2 * (size_t)block->chunk_count * LOG_CHUNK_BYTES +
	       (block->node_count + links) * VARINT_MOST_BYTES;
}

static int write_span(struct finishing *finishing, struct arena *arena, struct node_span *span)
{
	const struct graph *graph = finishing->graph;
	const struct block *block = span->block;
	struct record_writer writer = { graph, block, links_from(finishing, span->first_node) };
	size_t links = links_from(finishing, span->end_node) - writer.link;
	size_t group_bytes = divide_up(block->node_count, GROUP_NODES) * sizeof(uint32_t);
	uint32_t *groups =
		arena_take(arena, graph->workspace, group_bytes + most_record_bytes(block, links),
			   sizeof(*groups));
	struct logged_objects objects;

	if (!groups)
		return -ENOMEM;
	writer.at = (uint8_t *)groups + group_bytes;
	object_log_list(block, &objects);
	for (uint32_t rank = 0, word = 0; rank < block->node_count; rank++, word++) {
		size_t offset = writer.at - (uint8_t *)groups;
		struct graph_cursor cursor;

		word = object_log_next_start(&objects, word);
		object_log_open(block, objects.entries[word], &cursor);
		if (cursor.object.class >= graph->classes.list.count)
			return -EINVAL;
		if (offset > UINT32_MAX)
			return -EOVERFLOW;
		if (rank % GROUP_NODES == 0)
			groups[rank / GROUP_NODES] = offset;
		write_record(&writer, &cursor, span->first_node + rank);
	}
	arena->at = writer.at;
	span->groups = groups;
	finishing->unresolved += writer.unresolved;
	return 0;
}

static int write_spans(void *context, int worker, size_t start, size_t end)
{
	struct finishing *finishing = context;
	struct graph_store *store = finishing->graph->store;
	int error = 0;

	for (size_t i = start; i < end && !error; i++)
		error = write_span(finishing, &store->node_arenas[worker], &store->spans[i]);
	return error;
}

static int share_blocks(struct graph *graph, const char *step,
			int (*work)(void *context, int worker, size_t start, size_t end),
			void *context)
{
	struct shared_loop loop = { step, graph->store->span_count, BATCH_BLOCKS, work, context };

	return workspace_share(graph->workspace, &loop);
}

int graph_finish(struct graph *graph)
{
	struct workspace *workspace = graph->workspace;
	struct graph_store *store = graph->store;
	struct finishing finishing = { graph };

	if (!WORKSPACE_ALLOCATE(workspace, store->node_arenas, workspace->workers))
		return -ENOMEM;

	int error = list_blocks(graph);

	error = error ?: share_blocks(graph, "numbering objects", index_blocks, graph);
	error = error ?: number_nodes(graph);
	error = error ?: find_class_edges(graph);
	error = error ?: sort_links(&finishing);
	error = error ?: share_blocks(graph, "resolving references", write_spans, &finishing);
	WORKSPACE_RELEASE(workspace, finishing.links, finishing.link_count);
	if (error)
		return error;
	arena_free(&store->log_arena, workspace);
	store->is_finished = true;
	graph->reading.unresolved += finishing.unresolved;
	return 0;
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
