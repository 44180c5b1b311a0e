// SPDX-License-Identifier: MIT
#include "user/tracer/moved_blocks.h"

#include <string.h>

#include "user/tracer/long_arrays.h"

#define BLOCKS_AT_ONCE 64
/* So many in a row whose witnesses have all changed were moved, and not written to. */
#define SLID_BLOCKS 2
#define FORWARDED 3 /* the low bits of a mark word */

typedef ARRAY(struct traced_block *) block_list;

static bool append(block_list *list, struct traced_block *block)
{
	struct traced_block **place = ARRAY_APPEND(list);

	if (place)
		*place = block;
	return place;
}

static bool is_old(const struct heap_ranges *ranges, uint64_t address)
{
	return heap_ranges_have(&ranges->used, address) &&
	       !heap_ranges_have(&ranges->young, address);
}

/* By the ranges alone. */
static bool is_gone(const struct marker *marker, const struct traced_block *block,
		    bool has_old_moved)
{
	unsigned flags = block_flags(&marker->map, block->start);

	if (flags & BLOCK_VACATED)
		return true;
	if (flags & BLOCK_OLD)
		return !is_old(marker->ranges, block->start);
	return !has_old_moved || !marker->ranges->compacts_young ||
	       !heap_ranges_have(&marker->ranges->used, block->start);
}

static const struct witness *last_witness(const struct traced_block *block)
{
	for (int i = WITNESSES; i--;)
		if (block->witnesses[i].bytes)
			return &block->witnesses[i];
	return NULL;
}

/* Compaction leaves such a copy in the space that it frees, and that of CMS has no top. */
static bool is_forwarded(const struct marker *marker, uint64_t address, const char *copy)
{
	uint64_t mark;

	memcpy(&mark, copy, sizeof(mark));
	return (mark & FORWARDED) == FORWARDED && mark - FORWARDED != address &&
	       heap_ranges_have(&marker->ranges->used, mark - FORWARDED);
}

/* Without `compares_fields`, a change that the program makes is not taken for a move. */
static bool is_in_place(const struct marker *marker, const struct witness *witness,
			uint64_t address, const char *copy, bool compares_fields)
{
	struct parsed_object parsed = { 0 };

	if (!heap_ranges_have(&marker->ranges->used, address) ||
	    is_forwarded(marker, address, copy))
		return false;
	if (object_parser_measure(&marker->parser, address, copy, witness->bytes, INT64_MAX,
				  &parsed) == PARSE_NO_OBJECT ||
	    !parsed.class || parsed.object.class != witness->class)
		return false;
	if (parsed.class->kind == CLASS_ARRAY && parsed.object.length != witness->length)
		return false;
	return !compares_fields || witness_hash(copy, witness->bytes) == witness->hash;
}

struct witnessing {
	struct marker *marker;
	const block_list *blocks;
	bool compares_fields;
};

static int read_witnesses(void *context, int worker, size_t start, size_t end)
{
	const struct witnessing *witnessing = context;
	char copies[BLOCKS_AT_ONCE * WITNESSES][WITNESS_BYTES + PARSER_SLACK_BYTES];
	struct iovec local[COUNT(copies)];
	struct iovec remote[COUNT(copies)] = { 0 };
	size_t count = 0;

	(void)worker;
	for (size_t i = start * WITNESSES; i < end * WITNESSES; i++) {
		const struct traced_block *block = witnessing->blocks->items[i / WITNESSES];
		const struct witness *witness = &block->witnesses[i % WITNESSES];

		local[count] = (struct iovec){ copies[count], witness->bytes };
		remote[count++] = (struct iovec){ (void *)(block->start + witness->word * WORD),
						  witness->bytes };
	}

	int error = heap_access_read_pieces(witnessing->marker->access, local, remote, count);

	for (size_t i = 0; !error && i < count; i++) {
		struct traced_block *block = witnessing->blocks->items[start + i / WITNESSES];
		const struct witness *witness = &block->witnesses[i % WITNESSES];

		if (!(i % WITNESSES))
			block->has_all_moved = last_witness(block);
		if (!witness->bytes)
			continue;

		bool is_there =
			local[i].iov_len &&
			is_in_place(witnessing->marker, witness, (uint64_t)remote[i].iov_base,
				    copies[i], witnessing->compares_fields);

		block->has_moved |= !is_there;
		block->has_all_moved &= !is_there;
	}
	return error;
}

static int check_witnesses(struct marker *marker, const block_list *blocks, bool compares_fields)
{
	struct witnessing witnessing = { marker, blocks, compares_fields };

	return workspace_share(marker->graph->workspace,
			       &(struct shared_loop){ "Finding what has moved", blocks->count,
						      BLOCKS_AT_ONCE, read_witnesses,
						      &witnessing });
}

/*
 * The ranges miss a region that was freed and filled again between two readings, and one whose
 * evacuation failed. So one block of each megabyte is tried, and the others if that has changed.
 */
static int find_replaced(struct marker *marker, const block_list *kept)
{
	block_list samples = { 0 };
	block_list suspects = { 0 };
	int error = 0;

	for (size_t i = 0; !error && i < kept->count; i++) {
		struct traced_block *block = kept->items[i];

		if (last_witness(block) &&
		    (!samples.count ||
		     samples.items[samples.count - 1]->start / MB != block->start / MB))
			error = append(&samples, block) ? 0 : -ENOMEM;
	}
	error = error ?: check_witnesses(marker, &samples, false);
	for (size_t i = 0; !error && i < samples.count; i++) {
		uint64_t start = samples.items[i]->start / MB * MB;

		for (uint64_t at = start; samples.items[i]->has_moved && at < start + MB;
		     at += GRAPH_BLOCK_BYTES) {
			struct traced_block *block = block_map_find(&marker->map, at);

			if (block && !append(&suspects, block))
				error = -ENOMEM;
		}
	}
	error = error ?: check_witnesses(marker, &suspects, false);
	free(samples.items);
	free(suspects.items);
	return error;
}

/*
 * Compaction keeps the order of a space or region. So a target that was not read yet is in place if
 * a witness above it is. And all has moved above blocks that have, though a run of equal objects
 * may look as it did. In young, where copies linger, one changed witness is taken to show that.
 */
static int find_compacted(struct marker *marker, const block_list *kept)
{
	const address_ranges *used = &marker->ranges->used;
	const struct address_range *proven = NULL;
	const struct address_range *moved = NULL;
	int error = check_witnesses(marker, kept, true);

	for (size_t i = 0, in_a_row = 0; i < kept->count; i++) {
		struct traced_block *block = kept->items[i];
		const struct address_range *range = heap_ranges_next(used, block->start);

		if (i && kept->items[i - 1]->start < range->start)
			in_a_row = 0;
		if (last_witness(block))
			in_a_row = block->has_all_moved ? in_a_row + 1 : 0;
		if (in_a_row >= SLID_BLOCKS ||
		    (block->has_moved && !is_old(marker->ranges, block->start)))
			moved = range;
		block->has_moved |= range == moved;
	}
	for (size_t i = kept->count; i--;) {
		struct traced_block *block = kept->items[i];
		const struct address_range *range = heap_ranges_next(used, block->start);
		const struct witness *last = last_witness(block);
		bool is_proven = range == proven || (last && block->last_target <= last->word);

		if (last)
			proven = block->has_moved ? NULL : range;
		block->has_moved |= !is_proven;
	}
	return error;
}

static int find_moved(struct marker *marker, bool has_old_moved)
{
	block_list kept = { 0 };
	int error = 0;

	FOR_EACH_BLOCK(block, &marker->map) {
		block->has_moved = is_gone(marker, block, has_old_moved);
		if (!block->has_moved && !append(&kept, block))
			error = -ENOMEM;
	}
	error = error ?: (has_old_moved ? find_compacted : find_replaced)(marker, &kept);
	free(kept.items);
	return error;
}

struct search {
	struct marker *marker;
	const block_list *blocks;
	struct traced_block *block;
	bool lacks_memory;
};

static void find_stale_object(void *context, struct graph_cursor *cursor)
{
	struct search *search = context;
	struct block_map *map = &search->marker->map;
	uint32_t round = search->marker->round - 1;
	struct graph_edge edge;

	while (graph_next_edge(cursor, &edge)) {
		if (block_map_is_stale(map, edge.target, round)) {
			search->lacks_memory |= !block_map_make_stale(
				map, search->block, block_word(cursor->object.address), round);
			return;
		}
	}
}

static int search_blocks(void *context, int worker, size_t start, size_t end)
{
	struct search search = *(struct search *)context;

	(void)worker;
	for (size_t i = start; i < end; i++) {
		search.block = search.blocks->items[i];
		graph_each(search.marker->graph, search.block->start,
			   search.block->start + GRAPH_BLOCK_BYTES, find_stale_object, &search);
		long_array_find_stale(search.marker, search.block->array);
	}
	return search.lacks_memory ? -ENOMEM : 0;
}

/* Those into young are remembered. For the others, the blocks that the filter admits are searched.
 */
static int find_referrers(struct marker *marker, const uint64_t *filter, bool has_lost_young)
{
	struct block_map *map = &marker->map;
	block_list blocks = { 0 };
	bool has_memory = true;

	FOR_EACH_BLOCK(block, map) {
		uint64_t common = 0;

		for (int i = 0; i < FILTER_WORDS; i++)
			common |= block->targets[i] & filter[i];
		has_memory &= !common || append(&blocks, block);
		if (!has_lost_young)
			continue;
		for (uint32_t position = 0, word;
		     offset_set_next(&block->remembered, &position, &word);)
			has_memory &= block_map_make_stale(map, block, word, marker->round - 1);
		offset_set_clear(&block->remembered, &map->pool);
		long_array_flag(block->array, PIECE_REMEMBERED, PIECE_STALE);
	}

	struct search search = { marker, &blocks };
	int error = has_memory
			    ? workspace_share(marker->graph->workspace,
					      &(struct shared_loop){ "Finding what has moved",
								     blocks.count, BLOCKS_AT_ONCE,
								     search_blocks, &search })
			    : -ENOMEM;

	free(blocks.items);
	return error;
}

int moved_blocks_forget(struct marker *marker, bool has_old_moved, struct forgotten *forgotten)
{
	uint64_t filter[FILTER_WORDS] = { 0 };
	int error = find_moved(marker, has_old_moved);

	if (error)
		return error;
	*forgotten = (struct forgotten){ 0 };
	marker->round++;
	FOR_EACH_BLOCK(block, &marker->map) {
		const struct witness *last = last_witness(block);
		bool was_old = block_flags(&marker->map, block->start) & BLOCK_OLD;
		bool has_inner = block->last_target || (last && last->word);

		if (!block->has_moved) {
			forgotten->objects += block->marked.count;
			continue;
		}
		if (was_old || has_old_moved) {
			block_filter_add(filter, block->start);
			block_filter_add(filter, block->start + (has_inner ? WORD : 0));
		}
		forgotten->old_objects_lost += was_old ? block->marked.count : 0;
		forgotten->has_lost_old |= was_old && has_inner;
		graph_forget(marker->graph, block->start, block->start + GRAPH_BLOCK_BYTES);
		long_array_remove(marker, block);
		block_map_remove(&marker->map, block, marker->round);
	}
	return find_referrers(marker, filter, !has_old_moved)
		       ?: block_map_classify(&marker->map, marker->ranges, true);
}

struct cleaning {
	const struct marker *marker;
	const struct traced_block *block;
	ARRAY(struct graph_object) objects;
	ARRAY(size_t) ends; /* of each object's edges */
	ARRAY(struct graph_edge) edges;
	bool lacks_memory;
};

static void copy_if_stale(void *context, struct graph_cursor *cursor)
{
	struct cleaning *cleaning = context;
	const struct traced_block *block = cleaning->block;
	struct graph_edge edge;

	if (!offset_set_has(&block->stale, block_word(cursor->object.address)))
		return;
	while (graph_next_edge(cursor, &edge)) {
		if (block_map_is_stale(&cleaning->marker->map, edge.target, block->stale_round))
			edge.target = UNRESOLVED_TARGET;
		if (ARRAY_RESERVE(&cleaning->edges, cleaning->edges.count + 1))
			cleaning->edges.items[cleaning->edges.count++] = edge;
		else
			cleaning->lacks_memory = true;
	}
	cleaning->objects.items[cleaning->objects.count++] = cursor->object;
	cleaning->ends.items[cleaning->ends.count++] = cleaning->edges.count;
}

static int clean_block(struct marker *marker, struct cleaning *cleaning)
{
	const struct traced_block *block = cleaning->block;
	int error = 0;

	cleaning->objects.count = cleaning->ends.count = cleaning->edges.count = 0;
	if (!ARRAY_RESERVE(&cleaning->objects, block->stale.count) ||
	    !ARRAY_RESERVE(&cleaning->ends, block->stale.count))
		return -ENOMEM;
	graph_each(marker->graph, block->start, block->start + GRAPH_BLOCK_BYTES, copy_if_stale,
		   cleaning);
	for (size_t i = 0, first = 0; !error && i < cleaning->objects.count;
	     first = cleaning->ends.items[i++])
		error = graph_add(marker->graph, &cleaning->objects.items[i],
				  cleaning->edges.items + first, cleaning->ends.items[i] - first);
	return cleaning->lacks_memory ? -ENOMEM : error;
}

int moved_blocks_finish(struct marker *marker)
{
	struct cleaning cleaning = { marker };
	int error = 0;

	FOR_EACH_BLOCK(block, &marker->map) {
		cleaning.block = block;
		if (!error && block->stale.count)
			error = clean_block(marker, &cleaning);
		error = error ?: long_array_store(marker, block);
	}
	free(cleaning.objects.items);
	free(cleaning.ends.items);
	free(cleaning.edges.items);
	return error;
}
