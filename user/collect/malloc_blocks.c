// SPDX-License-Identifier: MIT
#include "user/collect/malloc_blocks.h"

#include <string.h>

#include "model/text.h"

#define FIRST_LEAST_BYTES 64

static struct malloc_block *find(const struct malloc_blocks *blocks, uint64_t address)
{
	struct malloc_block *block;

	HASH_FIND(hh, blocks->allocated, &address, sizeof(address), block);
	return block;
}

bool malloc_blocks_has(const struct malloc_blocks *blocks, uint64_t address)
{
	return find(blocks, address);
}

void malloc_blocks_mark_freed(struct malloc_blocks *blocks, struct malloc_block *block,
			      int64_t now_ns)
{
	/* NOLINTNEXTLINE(clang-analyzer-core.NullDereference): the table holds the block. */
	HASH_DEL(blocks->allocated, block);
	block->freed_ns = now_ns;
	free(block->stack);
	block->stack = NULL;
}

static void release(struct malloc_blocks *blocks, struct malloc_block *block,
		    const struct jgc_malloc_event *event)
{
	if (block)
		malloc_blocks_mark_freed(blocks, block, (int64_t)event->time_ns);
}

static void discard(struct malloc_blocks *blocks, struct malloc_block *block)
{
	if (!block->freed_ns)
		malloc_blocks_mark_freed(blocks, block, block->allocated_ns);
	free(block);
}

static void place(struct malloc_blocks *blocks, struct malloc_block *block,
		  const struct jgc_malloc_event *event)
{
	block->address = event->address;
	block->header = event->header;
	block->was_just_resized = event->released;
	block->size = (int64_t)event->bytes;
	HASH_ADD(hh, blocks->allocated, address, sizeof(block->address), block);
	if (block->hh.tbl)
		return;
	block->freed_ns = block->allocated_ns;
	free(block->stack);
	block->stack = NULL;
	blocks->lost++;
}

static void add(struct malloc_blocks *blocks, const struct jgc_malloc_event *event)
{
	const struct jgc_stack *stack = (const void *)(event + 1);
	size_t stack_bytes = sizeof(*stack) + stack->head.length;
	struct malloc_block *block = malloc(sizeof(*block));
	struct jgc_stack *copy = malloc(stack_bytes);
	double weight = (double)event->weight / JGC_WEIGHT_ONE *
			fmax((double)event->sampling_bytes / (double)event->bytes, 1);

	if (!block || !copy || !ARRAY_PUSH(&blocks->young, block)) {
		free(block);
		free(copy);
		blocks->lost++;
		return;
	}
	*block = (struct malloc_block){
		.cookie = event->cookie,
		.kind = (enum jgc_block_kind)event->kind,
		.weight = weight,
		.bytes = weight * (double)(event->bytes - event->released_bytes),
		.allocated_ns = (int64_t)event->time_ns,
		.stack = memcpy(copy, stack, stack_bytes),
	};
	TEXT_COPY(block->thread, event->name);
	place(blocks, block, event);
}

/* As when a mapping is trimmed to an alignment. Only its resident pages count in the end. */
static bool is_partly_unmapped(const struct malloc_block *block,
			       const struct jgc_malloc_event *event)
{
	return block->kind != JGC_HEAP_BLOCK && event->released_bytes &&
	       event->released_bytes < (uint64_t)block->size;
}

void malloc_blocks_take(struct malloc_blocks *blocks, const struct jgc_malloc_event *event)
{
	struct malloc_block *old = find(blocks, event->released);
	struct malloc_block *reused = find(blocks, event->address);

	if (!event->address) {
		if (old && !is_partly_unmapped(old, event))
			release(blocks, old, event);
		return;
	}
	/* Another thread may have got that address before realloc returned. */
	if (old && old->allocated_ns > (int64_t)event->time_ns)
		old = NULL;
	if (reused != old)
		release(blocks, reused, event);
	if (old) {
		/* A block that is resized keeps its site and its age. */
		HASH_DEL(blocks->allocated, old);
		old->bytes = fmax(
			old->bytes + old->weight * ((double)event->bytes - (double)old->size), 0);
		place(blocks, old, event);
	} else if (event->sampling_bytes && event->bytes > event->released_bytes &&
		   known(plausible(event->bytes))) {
		add(blocks, event);
	}
}

/* Threshold sampling, which leaves every sum unbiased. Returns whether the block is kept. */
static bool survives_thinning(struct malloc_blocks *blocks, struct malloc_block *block)
{
	if (block->bytes >= blocks->least_bytes)
		return true;
	if (erand48(blocks->seed) * blocks->least_bytes >= block->bytes)
		return false;
	block->weight *= blocks->least_bytes / block->bytes;
	block->bytes = blocks->least_bytes;
	return true;
}

static void thin_out(struct malloc_blocks *blocks)
{
	size_t kept = 0;

	blocks->least_bytes = fmax(2 * blocks->least_bytes, FIRST_LEAST_BYTES);
	for (size_t i = 0; i < blocks->settled.count; i++) {
		struct malloc_block *block = blocks->settled.items[i];

		if (survives_thinning(blocks, block))
			blocks->settled.items[kept++] = block;
		else
			discard(blocks, block);
	}
	blocks->settled.count = kept;
}

void malloc_blocks_settle(struct malloc_blocks *blocks, int64_t before_ns,
			  void (*locate)(void *context, struct malloc_block *block), void *context)
{
	size_t kept = 0;

	for (size_t i = 0; i < blocks->young.count; i++) {
		struct malloc_block *block = blocks->young.items[i];

		if (!block->freed_ns && block->allocated_ns >= before_ns) {
			blocks->young.items[kept++] = block;
			continue;
		}
		if (!block->freed_ns && survives_thinning(blocks, block))
			locate(context, block);
		free(block->stack);
		block->stack = NULL;
		if (block->site && ARRAY_PUSH(&blocks->settled, block))
			continue;
		blocks->lost += block->site != NULL;
		discard(blocks, block);
	}
	blocks->young.count = kept;
	while (blocks->settled.count > MOST_BLOCKS)
		thin_out(blocks);
}

void malloc_blocks_free(struct malloc_blocks *blocks)
{
	for (size_t i = 0; i < blocks->young.count; i++)
		discard(blocks, blocks->young.items[i]);
	for (size_t i = 0; i < blocks->settled.count; i++)
		discard(blocks, blocks->settled.items[i]);
	free(blocks->young.items);
	free(blocks->settled.items);
}
