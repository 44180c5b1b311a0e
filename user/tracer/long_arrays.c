// SPDX-License-Identifier: MIT
#include "user/tracer/long_arrays.h"

#define PIECE_BYTES (8 * KB)
#define PIECES_AT_ONCE 16

int long_array_add(struct marker *marker, struct traced_block *block,
		   const struct parsed_object *parsed)
{
	const struct java_class *class = parsed->class;
	int64_t bytes = (int64_t)parsed->object.length * class->element_bytes;
	struct long_array *array = piece_pool_take(&marker->map.pool, sizeof(*array));

	long_array_remove(marker, block);
	if (!array)
		return -ENOMEM;
	*array = (struct long_array){
		.object = parsed->object,
		.elements = parsed->object.address + class->base_bytes,
		.bytes = bytes,
		.has_references = class->element_type == JAVA_REFERENCE,
		.has_due = true,
		.count = divide_up(bytes, PIECE_BYTES),
	};
	if (!WORKSPACE_ALLOCATE(marker->graph->workspace, array->pieces, array->count))
		return -ENOMEM;
	if (!array->has_references)
		array->object.values_at = object_values_reserve(marker->values, bytes);
	for (size_t i = 0; i < array->count; i++)
		array->pieces[i].flags = PIECE_DUE | PIECE_UNREAD;
	block->array = array;
	return 0;
}

void long_array_remove(struct marker *marker, struct traced_block *block)
{
	struct long_array *array = block->array;

	if (!array)
		return;
	for (size_t i = 0; i < array->count; i++)
		piece_pool_release(&marker->map.pool, array->pieces[i].targets, PIECE_BYTES);
	WORKSPACE_RELEASE(marker->graph->workspace, array->pieces, array->count);
	piece_pool_release(&marker->map.pool, array, sizeof(*array));
	block->array = NULL;
}

bool long_array_flag(struct long_array *array, unsigned having, enum piece_flag flag)
{
	bool has_any = false;

	for (size_t i = 0; array && i < array->count; i++) {
		if (array->pieces[i].flags & having) {
			array->pieces[i].flags |= flag;
			has_any = true;
		}
	}
	if (has_any && flag == PIECE_DUE)
		array->has_due = true;
	return has_any;
}

static int64_t piece_bytes(const struct long_array *array, size_t index)
{
	return min64(array->bytes - (int64_t)index * PIECE_BYTES, PIECE_BYTES);
}

static uint64_t kept_target(const struct references *references, const struct array_piece *piece,
			    size_t index)
{
	if (!piece->targets)
		return 0;
	if (references->size == WORD)
		return ((const uint64_t *)piece->targets)[index];

	uint64_t narrow = ((const uint32_t *)piece->targets)[index];

	return narrow ? references->base + (narrow << references->shift) : 0;
}

static void keep_target(const struct references *references, struct array_piece *piece,
			size_t index, uint64_t target)
{
	if (references->size == WORD)
		((uint64_t *)piece->targets)[index] = target;
	else
		((uint32_t *)piece->targets)[index] =
			target ? (target - references->base) >> references->shift : 0;
}

static int take_references(struct marker_worker *worker, struct traced_block *block,
			   struct array_piece *piece, const char *copy, int64_t bytes)
{
	struct marker *marker = worker->marker;
	const struct references *references = worker->parser.references;
	bool is_first = !(piece->flags & PIECE_IS_READ);
	bool is_stale = piece->flags & PIECE_STALE;
	bool leaves_old = false;
	int64_t changes = 0;

	for (int64_t i = 0; i < bytes / references->size; i++) {
		uint64_t target = object_parser_target(references, copy + i * references->size);
		uint64_t before = kept_target(references, piece, i);
		bool has_moved = is_stale && block_map_is_stale(&marker->map, before, piece->round);

		leaves_old |= target && block_visit_note(&marker->map, block, target);
		if (target == before && !has_moved)
			continue;
		if (!piece->targets)
			piece->targets = piece_pool_take(&marker->map.pool, PIECE_BYTES);
		if (!piece->targets || (target && marker_add(marker, target)))
			return -ENOMEM;
		keep_target(references, piece, i, target);
		changes += !is_first && !has_moved;
	}
	worker->counts.changes += changes;
	piece->round = marker->round;
	piece->flags &= ~(PIECE_STALE | PIECE_UNCHECKED | PIECE_REMEMBERED);
	piece->flags |= PIECE_IS_READ | (leaves_old ? PIECE_REMEMBERED : 0) |
			(is_first ? PIECE_UNCHECKED : 0) | (changes ? PIECE_WATCHED : 0);
	return 0;
}

static int read_pieces(struct marker_worker *worker, struct traced_block *block, size_t first,
		       size_t end)
{
	struct long_array *array = block->array;
	int64_t offset = (int64_t)first * PIECE_BYTES;
	int64_t bytes = min64((int64_t)end * PIECE_BYTES, array->bytes) - offset;
	int error = heap_access_read(worker->marker->access, array->elements + offset,
				     worker->copy.items, bytes);

	if (!error && !array->has_references)
		error = object_values_write(worker->marker->values,
					    array->object.values_at + offset, worker->copy.items,
					    bytes);
	for (size_t i = first; i < end && (!error || error == -EFAULT); i++) {
		if (!error && array->has_references)
			error = take_references(worker, block, &array->pieces[i],
						worker->copy.items + (i - first) * PIECE_BYTES,
						piece_bytes(array, i));
		array->pieces[i].flags &= ~(PIECE_DUE | PIECE_UNREAD);
	}
	return error == -EFAULT ? 0 : error;
}

int long_array_read(struct marker_worker *worker, struct traced_block *block)
{
	struct long_array *array = block->array;

	if (!array->has_due)
		return 0;
	if (!ARRAY_RESERVE(&worker->copy, PIECES_AT_ONCE * PIECE_BYTES))
		return -ENOMEM;
	for (size_t first = 0, end; first < array->count; first = end + (end == first)) {
		for (end = first; end < array->count && end - first < PIECES_AT_ONCE &&
				  array->pieces[end].flags & PIECE_DUE;)
			end++;

		int error = end > first ? marker_goes_on(worker->marker)
						  ?: read_pieces(worker, block, first, end)
					: 0;

		if (error)
			return error;
	}
	array->has_due = false;
	return 0;
}

void long_array_find_stale(const struct marker *marker, struct long_array *array)
{
	const struct references *references = marker->parser.references;

	for (size_t i = 0; array && i < array->count; i++) {
		struct array_piece *piece = &array->pieces[i];

		for (int64_t slot = 0; piece->targets && !(piece->flags & PIECE_STALE) &&
				       slot < PIECE_BYTES / references->size;
		     slot++)
			if (block_map_is_stale(&marker->map, kept_target(references, piece, slot),
					       piece->round))
				piece->flags |= PIECE_STALE;
	}
}

static int store_piece(struct marker *marker, const struct long_array *array, size_t index)
{
	const struct references *references = marker->parser.references;
	const struct array_piece *piece = &array->pieces[index];
	uint32_t slots = PIECE_BYTES / references->size;
	struct graph_edge edges[PIECE_BYTES / sizeof(uint32_t)];
	size_t count = 0;

	for (uint32_t slot = 0; slot < slots; slot++) {
		uint64_t target = kept_target(references, piece, slot);

		if (!target)
			continue;
		if (piece->flags & PIECE_STALE &&
		    block_map_is_stale(&marker->map, target, piece->round))
			target = UNRESOLVED_TARGET;
		edges[count++] = (struct graph_edge){ index * slots + slot, target };
	}
	return graph_add_edges(marker->graph, array->object.address, edges, count);
}

int long_array_store(struct marker *marker, struct traced_block *block)
{
	const struct long_array *array = block->array;
	int error = array ? graph_add(marker->graph, &array->object, NULL, 0) : 0;

	for (size_t i = 0; !error && array && i < array->count; i++)
		if (array->pieces[i].targets)
			error = store_piece(marker, array, i);
	long_array_remove(marker, block);
	return error;
}
