// SPDX-License-Identifier: MIT
#include "user/collect/malloc_estimate.h"

#include <string.h>

/* A block is old, and tells whether its site's blocks stay, after this part of the run. */
#define OLD_AFTER_ONE_IN 3
/* Sites that add up to more than this many times the growth have blocks that were freed unseen. */
#define MOST_OVERESTIMATE 1.25
#define MOST_COMPARED_SITES 64
#define MOST_COMPARED_FREES 256
/* A site frees its blocks if so many of them are known to be freed, or matched by frees nearby. */
#define LEAST_FREED_SHARE 0.1
#define LEAST_MATCHED_SHARE 0.5

struct site {
	struct call_node *node;
	enum jgc_block_kind kind;
	double blocks;
	double matched; /* frees */
	/* Bytes */
	double all;
	double allocated; /* still, for all that is known */
	double old;
	double old_allocated;
	double stayed;
};

typedef ARRAY(struct site) site_list;

static int compare_nodes(const void *a, const void *b)
{
	uintptr_t left = (uintptr_t)(*(struct malloc_block *const *)a)->site;
	uintptr_t right = (uintptr_t)(*(struct malloc_block *const *)b)->site;

	return (left > right) - (left < right);
}

static int compare_stayed(const void *a, const void *b)
{
	double left = ((const struct site *)a)->stayed;
	double right = ((const struct site *)b)->stayed;

	return (left < right) - (left > right);
}

/* Young blocks are expected to stay as the site's old ones did. */
static void add_block(struct site *site, const struct malloc_block *block,
		      const struct malloc_run *run)
{
	double allocated = block->freed_ns ? 0 : block->bytes;

	site->blocks += block->weight;
	site->all += block->bytes;
	site->allocated += allocated;
	if (run->ended_ns - block->allocated_ns >=
	    (run->ended_ns - run->began_ns) / OLD_AFTER_ONE_IN) {
		site->old += block->bytes;
		site->old_allocated += allocated;
	}
	if (site->old > 0)
		site->stayed = fmin(site->all * site->old_allocated / site->old, site->allocated);
}

/* The largest first. */
static site_list list_sites(struct malloc_blocks *blocks, const struct malloc_run *run)
{
	struct malloc_block **list = blocks->settled.items;
	site_list sites = { 0 };

	if (!blocks->settled.count || !ARRAY_RESERVE(&sites, blocks->settled.count))
		return sites;
	qsort(list, blocks->settled.count, sizeof(struct malloc_block *), compare_nodes);
	for (size_t i = 0; i < blocks->settled.count; i++) {
		if (!i || list[i]->site != list[i - 1]->site)
			sites.items[sites.count++] = (struct site){ list[i]->site, list[i]->kind };
		add_block(&sites.items[sites.count - 1], list[i], run);
	}
	qsort(sites.items, sites.count, sizeof(*sites.items), compare_stayed);
	return sites;
}

static int depth_of(const struct call_node *node)
{
	int depth = 0;

	for (; node; node = node->parent)
		depth++;
	return depth;
}

/* How many outer frames two stacks share. In the last of those, they may be at different lines. */
static int shared_depth(const struct call_node *a, const struct call_node *b)
{
	int depth_a = depth_of(a);
	int depth_b = depth_of(b);

	for (; depth_a > depth_b; depth_a--)
		a = a->parent;
	for (; depth_b > depth_a; depth_b--)
		b = b->parent;

	int shared = depth_a;

	for (int depth = depth_a; a && b; depth--, a = a->parent, b = b->parent)
		if (strcmp(a->name, b->name) != 0)
			shared = depth - 1;
		else if (a->line != b->line)
			shared = depth;
	return shared;
}

/* Divides a stack's frees among the sites that share the most frames with it, beyond the root. */
static void match_frees(const site_list *sites, const struct call_node *freeing)
{
	int count = (int)min64((int64_t)sites->count, MOST_COMPARED_SITES);
	int depths[MOST_COMPARED_SITES];
	int deepest = 2;
	double blocks = 0;

	for (int i = 0; i < count; i++) {
		depths[i] = shared_depth(sites->items[i].node, freeing);
		deepest = (int)max64(deepest, depths[i]);
	}
	for (int i = 0; i < count; i++)
		blocks += depths[i] == deepest ? sites->items[i].blocks : 0;
	for (int i = 0; i < count; i++)
		if (depths[i] == deepest)
			sites->items[i].matched +=
				(double)freeing->samples * sites->items[i].blocks / blocks;
}

static bool frees_its_blocks(const struct site *site)
{
	return site->allocated < (1 - LEAST_FREED_SHARE) * site->all ||
	       site->matched > LEAST_MATCHED_SHARE * site->blocks;
}

/*
 * A block that is freed unseen looks allocated if its address is in use again, as in a pool. The
 * sites that show no sign of freeing have the first claim on the growth, and the others the rest.
 */
static void correct_missed_frees(const site_list *sites, const struct malloc_run *run,
				 double growth)
{
	const struct call_node **frees = call_tree_leaves(run->frees);
	double keeping = 0;
	double freeing = 0;

	for (int i = 0; frees && frees[i] && i < MOST_COMPARED_FREES; i++)
		match_frees(sites, frees[i]);
	free(frees);
	for (struct site *site = sites->items; site < sites->items + sites->count; site++)
		if (site->kind == JGC_HEAP_BLOCK)
			*(frees_its_blocks(site) ? &freeing : &keeping) += site->stayed;

	double kept = keeping * run->most_slowdown >= growth ? growth : keeping;

	for (struct site *site = sites->items; site < sites->items + sites->count; site++)
		if (site->kind == JGC_HEAP_BLOCK && site->stayed > 0)
			site->stayed *=
				frees_its_blocks(site) ? (growth - kept) / freeing : kept / keeping;
}

/* Sites that add up to less than the growth are raised as far as the slowdown explains. */
static void fit_to_growth(const site_list *sites, const struct malloc_run *run)
{
	double stayed[JGC_BLOCK_KINDS] = { 0 };

	for (size_t i = 0; i < sites->count; i++)
		stayed[sites->items[i].kind] += sites->items[i].stayed;

	double growth = fmax((double)run->growth - stayed[JGC_MMAPPED_CHUNK], 0);
	double factor = fmin(growth / fmax(stayed[JGC_HEAP_BLOCK], 1), run->most_slowdown);

	if (run->frees && stayed[JGC_HEAP_BLOCK] > MOST_OVERESTIMATE * growth)
		correct_missed_frees(sites, run, growth);
	for (size_t i = 0; factor > 1 && i < sites->count; i++)
		if (sites->items[i].kind == JGC_HEAP_BLOCK)
			sites->items[i].stayed *= factor;
}

static int64_t whole(double amount)
{
	return llround(fmin(amount, PLAUSIBLE_MAX));
}

int64_t malloc_estimate(struct malloc_blocks *blocks, const struct malloc_run *run)
{
	site_list sites = list_sites(blocks, run);
	double undecided = 0;

	if (known(run->growth))
		fit_to_growth(&sites, run);
	for (size_t i = 0; i < sites.count; i++) {
		const struct site *site = &sites.items[i];

		undecided += site->old > 0 ? 0 : site->allocated;
		site->node->bytes = whole(site->stayed);
		site->node->samples =
			site->node->bytes ? max64(whole(site->blocks * site->stayed / site->all), 1)
					  : 0;
	}
	free(sites.items);
	return whole(undecided);
}
