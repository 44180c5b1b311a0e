// SPDX-License-Identifier: MIT
#include "user/tracer/offset_set.h"

#include <string.h>

#define LEAST_PIECE_BYTES 64
#define BITMAP_BYTES (SET_WORDS / 8)
#define FEW 4
#define SHORT_LIST 32
#define LONG_LIST 96

static int size_index(size_t bytes)
{
	return 64 - __builtin_clzll((bytes - 1) / LEAST_PIECE_BYTES * 2 + 1) - 1;
}

void *piece_pool_take(struct piece_pool *pool, size_t bytes)
{
	int index = size_index(bytes);

	pthread_mutex_lock(&pool->lock);

	void **piece = pool->released[index];

	if (piece)
		pool->released[index] = *piece;
	else
		piece = arena_take(&pool->arena, pool->workspace,
				   (size_t)LEAST_PIECE_BYTES << index, LEAST_PIECE_BYTES);
	pthread_mutex_unlock(&pool->lock);
	return piece ? memset(piece, 0, bytes) : NULL;
}

void piece_pool_release(struct piece_pool *pool, void *piece, size_t bytes)
{
	if (!piece)
		return;

	int index = size_index(bytes);

	pthread_mutex_lock(&pool->lock);
	*(void **)piece = pool->released[index];
	pool->released[index] = piece;
	pthread_mutex_unlock(&pool->lock);
}

static const uint16_t *list_of(const struct offset_set *set)
{
	return set->count > FEW ? set->list : set->few;
}

static size_t list_bytes(uint32_t count)
{
	return (count > SHORT_LIST ? LONG_LIST : SHORT_LIST) * sizeof(uint16_t);
}

static void release_list(struct offset_set *set, struct piece_pool *pool)
{
	if (set->count > FEW)
		piece_pool_release(pool, set->list, list_bytes(set->count));
}

bool offset_set_lists(const struct offset_set *set, uint32_t word)
{
	const uint16_t *list = list_of(set);

	for (uint32_t i = set->count; i--;)
		if (list[i] == word)
			return true;
	return false;
}

static bool make_bitmap(struct offset_set *set, struct piece_pool *pool, uint32_t word)
{
	uint64_t *bits = piece_pool_take(pool, BITMAP_BYTES);

	if (!bits)
		return false;
	for (uint32_t i = 0; i < set->count; i++)
		bits[set->list[i] / 64] |= 1ULL << set->list[i] % 64;
	bits[word / 64] |= 1ULL << word % 64;
	release_list(set, pool);
	set->count++;
	__atomic_store_n(&set->bits, bits, __ATOMIC_RELEASE);
	return true;
}

bool offset_set_grow(struct offset_set *set, struct piece_pool *pool, uint32_t word)
{
	if (offset_set_lists(set, word))
		return true;
	if (set->count == LONG_LIST)
		return make_bitmap(set, pool, word);
	if (set->count == FEW || set->count == SHORT_LIST) {
		uint16_t *list = piece_pool_take(pool, list_bytes(set->count + 1));

		if (!list)
			return false;
		memcpy(list, list_of(set), set->count * sizeof(*list));
		release_list(set, pool);
		set->list = list;
	}
	(set->count >= FEW ? set->list : set->few)[set->count] = word;
	set->count++;
	return true;
}

void offset_set_clear(struct offset_set *set, struct piece_pool *pool)
{
	if (set->bits)
		piece_pool_release(pool, set->bits, BITMAP_BYTES);
	else
		release_list(set, pool);
	*set = (struct offset_set){ 0 };
}

bool offset_set_next(const struct offset_set *set, uint32_t *position, uint32_t *word)
{
	if (!set->bits) {
		if (*position >= set->count)
			return false;
		*word = list_of(set)[(*position)++];
		return true;
	}
	for (uint32_t at = *position; at < SET_WORDS; at = (at | 63) + 1) {
		uint64_t later = set->bits[at / 64] >> at % 64;

		if (later) {
			*word = at + __builtin_ctzll(later);
			*position = *word + 1;
			return true;
		}
	}
	return false;
}

bool offset_set_merge(struct offset_set *set, struct piece_pool *pool,
		      const struct offset_set *other)
{
	for (uint32_t position = 0, word; offset_set_next(other, &position, &word);)
		if (!offset_set_add(set, pool, word))
			return false;
	return true;
}
