// SPDX-License-Identifier: MIT
#include "user/collect/thread_pools.h"

#include "user/util/text.h"

#define MOST_POOLS 1024
#define MEMORY_NS (60 * SECOND)

struct pool {
	UT_hash_handle hh;
	struct class_sum *samples;
	int64_t since_ns;
	char name[THREAD_NAME_BYTES];
};

/* `name` has THREAD_NAME_BYTES, and gets the pool's. */
static struct pool *find(struct pool *pools, const char *thread, char *name)
{
	struct pool *pool;

	text_copy(name, THREAD_NAME_BYTES, thread);
	text_mask_digits(name);
	HASH_FIND_STR(pools, name, pool);
	return pool;
}

void thread_pools_add(struct pool **pools, const char *thread, const struct class_sum *samples,
		      int64_t now_ns)
{
	char name[THREAD_NAME_BYTES] = "";
	struct pool *pool = find(*pools, thread, name);

	if (!pool && HASH_COUNT(*pools) < MOST_POOLS && (pool = calloc(1, sizeof(*pool)))) {
		TEXT_COPY(pool->name, name);
		HASH_ADD_STR(*pools, name, pool);
	}
	if (!pool)
		return;
	if (now_ns > pool->since_ns + MEMORY_NS) {
		class_histogram_free(&pool->samples);
		pool->since_ns = now_ns;
	}
	class_histogram_merge(&pool->samples, samples);
}

const struct class_sum *thread_pools_samples(struct pool *pools, const char *thread)
{
	char name[THREAD_NAME_BYTES] = "";
	const struct pool *pool = find(pools, thread, name);

	return pool ? pool->samples : NULL;
}

void thread_pools_free(struct pool **pools)
{
	for (struct pool *pool = *pools; pool; pool = pool->hh.next)
		class_histogram_free(&pool->samples);
	HASH_FREE_ALL(*pools);
}
