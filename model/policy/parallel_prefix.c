// SPDX-License-Identifier: MIT
#include "model/policy/parallel_prefix.h"

#include "model/policy/release.h"

/* The prefix ends between two compaction regions. */
#define REGION (512 * KB)
/* HeapFirstMaximumCompactionCount and HeapMaximumCompactionInterval */
#define FIRST_MAXIMAL 3
#define MAXIMAL_INTERVAL 20
/* ParallelOldDeadWoodLimiterMean and ParallelOldDeadWoodLimiterStdDev */
#define LIMITER_MEAN 0.5
#define LIMITER_DEVIATION 0.8
/* The cost of moving a live byte, over that of only updating its pointers. */
#define MOVING_COST 1.25

/* An address in old, and the dead bytes below it. */
struct cut {
	int64_t at;
	int64_t dead;
};

static double limiter_curve(double density)
{
	double deviations = (density - LIMITER_MEAN) / LIMITER_DEVIATION;

	return exp(-deviations * deviations / 2) / (sqrt(2 * M_PI) * LIMITER_DEVIATION);
}

/* Older releases allow the most dead space where old is half live. */
static int64_t dead_limit(const struct sizing *sizing, int64_t live, int64_t capacity)
{
	double share = (double)sizing->settings.dead_percent / 100;

	if (release_has(sizing->jvm.jdk, PARALLEL_WEIGHS_PREFIX))
		share += limiter_curve((double)live / (double)capacity) - limiter_curve(1);
	return (int64_t)(share * (double)capacity);
}

/* Bytes reclaimed for the work done, if the prefix ends at `cut`. */
static double yield_of(struct cut cut, struct cut top)
{
	double staying = (double)(cut.at - cut.dead);
	double moving = (double)(top.at - top.dead) - staying;

	return (double)(top.dead - cut.dead) / (staying + MOVING_COST * moving);
}

/* The yield is monotonic within an extent, so only its first and last boundary can be the best. */
static struct cut choose_cut(const struct parallel_marking *marking, struct cut top, int64_t limit,
			     bool by_yield)
{
	struct cut best = { 0 };
	struct cut start = { 0 };

	for (size_t i = 0; i < marking->count && start.dead <= limit; i++) {
		struct old_extent extent = marking->extents[i];
		int64_t dead = extent.size - extent.live;
		double dead_share = (double)dead / (double)max64(extent.size, 1);
		int64_t reach = start.dead + dead <= limit
					? extent.size
					: (int64_t)((double)(limit - start.dead) / dead_share);
		int64_t ends[] = { round_up(start.at, REGION),
				   round_down(start.at + reach, REGION) };

		for (size_t end = 0; end < COUNT(ends) && ends[0] <= ends[1]; end++) {
			double within = (double)(ends[end] - start.at);
			struct cut cut = { ends[end], start.dead + (int64_t)(within * dead_share) };

			if (!by_yield || yield_of(cut, top) > yield_of(best, top))
				best = cut;
		}
		start = (struct cut){ start.at + extent.size, start.dead + dead };
	}
	return best;
}

int64_t parallel_dead_prefix(struct parallel_compactions *compactions, const struct sizing *sizing,
			     const struct parallel_marking *marking)
{
	bool by_yield = release_has(sizing->jvm.jdk, PARALLEL_WEIGHS_PREFIX);
	struct cut top = { 0 };

	for (size_t i = 0; i < marking->count; i++) {
		top.at += marking->extents[i].size;
		top.dead += marking->extents[i].size - marking->extents[i].live;
	}

	int64_t live = top.at - top.dead;

	compactions->count++;
	if (marking->is_maximal || live + marking->young_live > marking->capacity ||
	    compactions->count - compactions->last_maximal > MAXIMAL_INTERVAL ||
	    (by_yield && compactions->count == FIRST_MAXIMAL)) {
		compactions->last_maximal = compactions->count;
		return 0;
	}
	if (!live)
		return 0;
	return choose_cut(marking, top, dead_limit(sizing, live, marking->capacity), by_yield).dead;
}
