// SPDX-License-Identifier: MIT
#include "user/collect/malloc_estimate.h"

/* A block is old, and tells whether its site's blocks stay, after this part of the run. */
#define OLD_AFTER_ONE_IN 3

/* Of one site. All but the first are bytes. */
struct site_sums {
	double blocks;
	double all;
	double allocated; /* still, for all that is known */
	double old;
	double old_allocated;
	/* Of old blocks that were freed between windows: by the frees in windows, and found out */
	double expected_frees;
	double found_frees;
};

static void add_to_sums(struct site_sums *sums, const struct malloc_block *block,
			const struct malloc_run *run)
{
	int64_t old_ns = (run->ended_ns - run->began_ns) / OLD_AFTER_ONE_IN;
	double allocated = block->freed_ns ? 0 : block->bytes;

	sums->blocks += block->weight;
	sums->all += block->bytes;
	sums->allocated += allocated;
	if (run->ended_ns - block->allocated_ns < old_ns)
		return;
	sums->old += block->bytes;
	sums->old_allocated += allocated;
	if (!block->freed_ns || block->freed_ns - block->allocated_ns < old_ns)
		return;
	if (block->frees)
		sums->expected_frees += block->bytes * (block->frees - 1);
	else
		sums->found_frees += block->bytes;
}

/*
 * A block that is freed between two windows looks allocated if its address is in use again. So each
 * free that a window saw stands for more that none saw. Blocks that leak have no such frees. Where
 * most escape the chunk headers, the worst case is taken, so that a pool is not blamed.
 */
static double missed_frees(const struct site_sums *sums, double most_slowdown)
{
	double missed = fmax(sums->expected_frees - sums->found_frees, 0);

	return missed > sums->found_frees ? missed * most_slowdown : missed;
}

static int64_t whole(double amount)
{
	return llround(fmin(fmax(amount, 0), PLAUSIBLE_MAX));
}

/* Young blocks are expected to stay as the site's old ones did. */
static void estimate_site(struct call_node *site, const struct site_sums *sums,
			  double most_slowdown)
{
	double share = (sums->old_allocated - missed_frees(sums, most_slowdown)) / sums->old;

	share = fmin(share, sums->allocated / sums->all);
	site->bytes = whole(share * sums->all);
	site->samples = site->bytes ? max64(whole(share * sums->blocks), 1) : 0;
}

static int compare_sites(const void *a, const void *b)
{
	uintptr_t left = (uintptr_t)(*(struct malloc_block *const *)a)->site;
	uintptr_t right = (uintptr_t)(*(struct malloc_block *const *)b)->site;

	return (left > right) - (left < right);
}

static bool ends_site(const struct malloc_blocks *blocks, size_t index)
{
	return index + 1 == blocks->settled.count ||
	       blocks->settled.items[index + 1]->site != blocks->settled.items[index]->site;
}

/* Raises the sites of heap blocks towards the measured growth, as far as the slowdown explains. */
static void correct_slowdown(const struct malloc_blocks *blocks, const struct malloc_run *run)
{
	double stayed[JGC_BLOCK_KINDS] = { 0 };

	for (size_t i = 0; i < blocks->settled.count; i++)
		if (ends_site(blocks, i))
			stayed[blocks->settled.items[i]->kind] +=
				(double)blocks->settled.items[i]->site->bytes;

	double factor = fmin(((double)run->growth - stayed[JGC_MMAPPED_CHUNK]) /
				     fmax(stayed[JGC_HEAP_BLOCK], 1),
			     run->most_slowdown);

	for (size_t i = 0; factor > 1 && i < blocks->settled.count; i++) {
		struct call_node *site = blocks->settled.items[i]->site;

		if (blocks->settled.items[i]->kind != JGC_HEAP_BLOCK || !ends_site(blocks, i))
			continue;
		site->bytes = whole(factor * (double)site->bytes);
		site->samples = whole(factor * (double)site->samples);
	}
}

int64_t malloc_estimate(struct malloc_blocks *blocks, const struct malloc_run *run)
{
	struct site_sums sums = { 0 };
	double undecided = 0;

	if (blocks->settled.count)
		qsort(blocks->settled.items, blocks->settled.count, sizeof(struct malloc_block *),
		      compare_sites);
	for (size_t i = 0; i < blocks->settled.count; i++) {
		const struct malloc_block *block = blocks->settled.items[i];

		add_to_sums(&sums, block, run);
		if (!ends_site(blocks, i))
			continue;
		if (sums.old > 0)
			estimate_site(block->site, &sums,
				      block->kind == JGC_HEAP_BLOCK ? run->most_slowdown : 1);
		else
			undecided += sums.allocated;
		sums = (struct site_sums){ 0 };
	}
	correct_slowdown(blocks, run);
	return whole(undecided);
}
