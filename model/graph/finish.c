// SPDX-License-Identifier: MIT
/* From the logs of a graph's blocks to its nodes. */
#include <errno.h>

#include "model/graph/commonest.h"
#include "model/graph/nodes.h"

#define PREFETCHED_OBJECTS 8
#define PREFETCHED_EDGES 8
#define BATCH_BLOCKS 16

struct finishing {
	struct graph *graph;
	struct root_link *links; /* from a node to an address, in the order of the nodes */
	size_t link_count;
	struct commonest commonest;
	atomic_int_least64_t unresolved;
};

static void list_block(void *context, struct block *block)
{
	struct graph_store *store = context;

	if (object_log_is_empty(block))
		return;
	if (store->spans)
		store->spans[store->span_count].block = block;
	store->span_count++;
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

static int index_block(struct finishing *finishing, struct arena *arena, struct block *block)
{
	const struct graph *graph = finishing->graph;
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
	commonest_sample(&finishing->commonest, block, &objects);
	arena->at = index->words + count;
	block->index = index;
	block->node_count = count;
	return 0;
}

static int index_blocks(void *context, int worker, size_t start, size_t end)
{
	struct finishing *finishing = context;
	struct graph_store *store = finishing->graph->store;
	int error = 0;

	for (size_t i = start; i < end && !error; i++)
		error = index_block(finishing, &store->node_arenas[worker], store->spans[i].block);
	return error;
}

static int number_nodes(struct graph *graph)
{
	struct graph_store *store = graph->store;
	uint32_t count = 0;

	for (size_t i = 0; i < store->span_count; i++) {
		struct node_span *span = &store->spans[i];

		if (span->block->node_count > GRAPH_MOST_NODES - count)
			return -EOVERFLOW;
		span->first_node = span->block->first_node = count;
		span->end_node = count += span->block->node_count;
	}
	graph->node_count = count;
	return 0;
}

/* A few hints a span: few enough to stay in the cache. */
static int hint_spans(struct graph *graph)
{
	struct graph_store *store = graph->store;

	while (graph->node_count >> store->hint_shift > 4 * store->span_count)
		store->hint_shift++;
	if (!WORKSPACE_ALLOCATE(graph->workspace, store->span_hints, hint_count(graph)))
		return -ENOMEM;
	for (size_t hint = 0, span = 0; hint < hint_count(graph); hint++) {
		while (span + 1 < store->span_count &&
		       hint << store->hint_shift >= store->spans[span].end_node)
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
		writer->at = put_node_edge(writer->graph->store, writer->at, base, edge);
}

static void write_record(struct record_writer *writer, struct graph_cursor *cursor, uint32_t node)
{
	struct edge_base base = first_edge_base(&cursor->object, node);
	struct graph_edge edge;
	uint8_t *start = writer->at;
	uint64_t form = form_of(&cursor->object);
	unsigned code = 0;

	while (code < COMMON_FORMS && writer->graph->store->common_forms[code] != form)
		code++;
	writer->at = code < COMMON_FORMS ? start + 1 : varint_put(start + 1, form);
	writer->at = put_members(writer->at, &cursor->object);
	while (object_log_next_edge(cursor, &edge))
		write_edge(writer, &base, edge);
	for (; writer->link->from == node; writer->link++)
		write_edge(writer, &base, (struct graph_edge){ HIDDEN_SLOT, writer->link->to });

	size_t size = writer->at - start - 1;

	*start++ = code << 4 | min64(size, LONG_RECORD);
	if (size >= LONG_RECORD) {
		uint8_t prefix[VARINT_MOST_BYTES];
		size_t prefix_size = varint_put(prefix, size) - prefix;

		memmove(start + prefix_size, start, size);
		memcpy(start, prefix, prefix_size);
		writer->at += prefix_size;
	}
}

/*
 * A step between nodes is never longer than that between their addresses, and one that spans a
 * dropped or common target grows by at most a byte more than that edge took in the log.
 */
static size_t most_record_bytes(const struct block *block, size_t links)
{
	return 2 * (size_t)block->chunk_count * LOG_CHUNK_BYTES +
	       (block->node_count + links) * VARINT_MOST_BYTES;
}

/* For the first object from `word` on, whose successor's word it returns. */
static uint32_t prefetch_targets(const struct graph *graph, const struct block *block,
				 const struct logged_objects *objects, uint32_t word)
{
	struct graph_cursor cursor;
	struct graph_edge edge;

	word = object_log_next_start(objects, word);
	if (word == BLOCK_WORDS)
		return word;
	object_log_open(block, objects->entries[word], &cursor);
	for (int i = 0; i < PREFETCHED_EDGES && object_log_next_edge(&cursor, &edge); i++)
		if (edge.target / GRAPH_BLOCK_BYTES != block->number)
			nodes_prefetch_index(graph, edge.target);
	return word + 1;
}

static int write_span(struct finishing *finishing, struct arena *arena, struct node_span *span)
{
	const struct graph *graph = finishing->graph;
	const struct block *block = span->block;
	struct record_writer writer = { graph, block, links_from(finishing, span->first_node) };
	size_t links = links_from(finishing, span->end_node) - writer.link;
	uint32_t *groups =
		arena_take(arena, graph->workspace,
			   group_bytes(span) + most_record_bytes(block, links), sizeof(*groups));
	struct logged_objects objects;

	if (!groups)
		return -ENOMEM;
	writer.at = (uint8_t *)groups + group_bytes(span);
	object_log_list(block, &objects);
	for (uint32_t rank = 0, word = 0, ahead = 0; rank < block->node_count; rank++, word++) {
		size_t offset = writer.at - (uint8_t *)groups;
		struct graph_cursor cursor;

		for (int i = rank ? 1 : PREFETCHED_OBJECTS; i; i--)
			ahead = prefetch_targets(graph, block, &objects, ahead);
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
	span->bytes_per_64k = ((writer.at - (uint8_t *)groups - group_bytes(span)) << 16) /
			      (block->node_count ?: 1);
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

static int share_blocks(struct finishing *finishing, const char *step,
			int (*work)(void *context, int worker, size_t start, size_t end))
{
	const struct graph *graph = finishing->graph;
	struct shared_loop loop = { step, graph->store->span_count, BATCH_BLOCKS, work, finishing };

	return workspace_share(graph->workspace, &loop);
}

static int index_all(struct finishing *finishing)
{
	int error = commonest_init(&finishing->commonest, finishing->graph);

	error = error ?: share_blocks(finishing, "numbering objects", index_blocks);
	error = error ?: number_nodes(finishing->graph);
	if (!error)
		commonest_choose(&finishing->commonest);
	commonest_free(&finishing->commonest);
	return error;
}

int graph_finish(struct graph *graph)
{
	struct workspace *workspace = graph->workspace;
	struct graph_store *store = graph->store;
	struct finishing finishing = { graph };

	if (!WORKSPACE_ALLOCATE(workspace, store->node_arenas, workspace->workers))
		return -ENOMEM;

	int error = list_blocks(graph);

	error = error ?: index_all(&finishing);
	error = error ?: hint_spans(graph);
	error = error ?: find_class_edges(graph);
	error = error ?: sort_links(&finishing);
	error = error ?: share_blocks(&finishing, "resolving references", write_spans);
	WORKSPACE_RELEASE(workspace, finishing.links, finishing.link_count);
	if (error)
		return error;
	arena_free(&store->log_arena, workspace);
	store->is_finished = true;
	graph->reading.unresolved += finishing.unresolved;
	return 0;
}
