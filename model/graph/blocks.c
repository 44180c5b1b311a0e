// SPDX-License-Identifier: MIT
#include "model/graph/blocks.h"

#include <errno.h>

#define FIRST_SLOTS 256

static bool grow(struct blocks *blocks, uint64_t slots)
{
	struct block_table *old = blocks->table;
	struct block_table *table = arena_take(&blocks->arena, blocks->workspace,
					       sizeof(*table) + slots * sizeof(void *), WORD);

	if (!table)
		return false;
	table->mask = slots - 1;
	for (uint64_t i = 0; old && i <= old->mask; i++) {
		struct block *block = old->slots[i];
		struct block *none;

		if (block)
			table->slots[blocks_slot(table, block->number, &none)] = block;
	}
	blocks->table = table;
	return true;
}

int blocks_init(struct blocks *blocks, struct workspace *workspace)
{
	*blocks = (struct blocks){ .workspace = workspace, .lock = PTHREAD_MUTEX_INITIALIZER };
	return grow(blocks, FIRST_SLOTS) ? 0 : -ENOMEM;
}

void blocks_free(struct blocks *blocks)
{
	arena_free(&blocks->arena, blocks->workspace);
}

static struct block *add_locked(struct blocks *blocks, uint64_t number)
{
	uint64_t slots = blocks->table->mask + 1;

	if (blocks->count >= slots / 2 && !grow(blocks, 2 * slots))
		return NULL;

	struct block *block;
	uint64_t slot = blocks_slot(blocks->table, number, &block);

	if (block)
		return block;
	block = arena_take(&blocks->arena, blocks->workspace, sizeof(*block), CACHE_LINE_BYTES);
	if (block) {
		block->number = number;
		blocks->table->slots[slot] = block;
		blocks->count++;
	}
	return block;
}

struct block *blocks_add(struct blocks *blocks, uint64_t address)
{
	struct block *block = blocks_find(blocks, address);

	if (!block) {
		pthread_mutex_lock(&blocks->lock);
		block = add_locked(blocks, address / GRAPH_BLOCK_BYTES);
		pthread_mutex_unlock(&blocks->lock);
	}
	return block;
}

void blocks_each(const struct blocks *blocks, uint64_t start, uint64_t end,
		 void (*visit)(void *context, struct block *block), void *context)
{
	if (start >= end)
		return;

	struct block_table *table = blocks->table;
	uint64_t first = start / GRAPH_BLOCK_BYTES;
	uint64_t last = (end - 1) / GRAPH_BLOCK_BYTES;
	bool is_wide = last - first > table->mask;

	for (uint64_t i = 0; i <= (is_wide ? table->mask : last - first); i++) {
		struct block *block =
			is_wide ? table->slots[i]
				: blocks_find(blocks, (first + i) * GRAPH_BLOCK_BYTES);

		if (block && block->number >= first && block->number <= last)
			visit(context, block);
	}
}
