// SPDX-License-Identifier: MIT
#include "model/policy/parallel_policy.h"

#include "model/policy/average.h"
#include "model/policy/release.h"

/* HotSpot's defaults, for flags that hardly anybody sets. */
#define TIME_WEIGHT 25	       /* AdaptiveTimeWeight */
#define SIZE_WEIGHT 10	       /* AdaptiveSizePolicyWeight */
#define SURVIVOR_PADDING 3     /* SurvivorPadding */
#define READY_COLLECTIONS 5    /* AdaptiveSizePolicyReadyThreshold */
#define COST_TOLERANCE 1.1     /* ThresholdTolerance */
#define GROWTH_PERCENT 20      /* YoungGenerationSizeIncrement, and Tenured... */
#define SHRINKING_PERCENT 5    /* the same, over AdaptiveSizeDecrementScaleFactor */
#define FIRST_SUPPLEMENT 80    /* YoungGenerationSizeSupplement, and Tenured... */
#define YOUNG_HALF_LIFE 8      /* YoungGenerationSizeSupplementDecay */
#define OLD_HALF_LIFE 2	       /* TenuredGenerationSizeSupplementDecay */
#define MAJOR_COST_LIFETIME 10 /* AdaptiveSizeMajorGCDecayTimeScale */
#define MIN_SURVIVOR_RATIO 3   /* MinSurvivorRatio */
#define GC_TIME_RATIO 99       /* GCTimeRatio */

struct parallel_policy parallel_policy_start(const struct sizing *sizing)
{
	struct young_sizes sizes = { sizing_eden(sizing, sizing->initial_young),
				     sizing_survivor(sizing, sizing->initial_young) };
	struct collection_costs costs = { .cost.weight = TIME_WEIGHT,
					  .interval_ns.weight = TIME_WEIGHT,
					  .supplement = FIRST_SUPPLEMENT };

	return (struct parallel_policy){
		.sizing = sizing,
		.young = parallel_young_start(sizes),
		.old_capacity = sizing->initial_old,
		.threshold = sizing->settings.initial_threshold,
		.wanted = sizes,
		.wanted_old_free = min64(sizes.eden, sizing->initial_old),
		.minor = costs,
		.major = costs,
		.survived = { .weight = SIZE_WEIGHT, .padding = SURVIVOR_PADDING },
		.old_live.weight = SIZE_WEIGHT,
	};
}

static void take_pause(struct collection_costs *costs, const struct parallel_collection *gc)
{
	double interval_ns = fmax(gc->end_ns - costs->end_ns, fmax(gc->pause_ns, 1));

	costs->end_ns = gc->end_ns;
	if (gc->is_requested)
		return;
	average_add(&costs->cost, (float)(gc->pause_ns / interval_ns));
	average_add(&costs->interval_ns, (float)interval_ns);
}

static bool is_ready(const struct parallel_policy *policy)
{
	return policy->minor.cost.count >= READY_COLLECTIONS;
}

/* The cost of full collections fades once they have stopped for long. */
static bool misses_throughput(const struct parallel_policy *policy, double now_ns)
{
	const struct collection_costs *major = &policy->major;
	double fading =
		MAJOR_COST_LIFETIME * major->interval_ns.mean / fmax(now_ns - major->end_ns, 1);

	return policy->minor.cost.mean + major->cost.mean * fmin(fading, 1) >
	       1 / (1 + (double)known_or(policy->sizing->settings.gc_time_ratio, GC_TIME_RATIO));
}

/*
 * One step for eden, or for old's free space. For throughput it grows by its share of the cost of
 * collections. With throughput met, it shrinks by its share of the two sizes.
 */
static int64_t adapted(const struct parallel_policy *policy, const struct collection_costs *costs,
		       int64_t size, double now_ns)
{
	int64_t alignment = policy->sizing->alignment;
	double change = 0;

	if (misses_throughput(policy, now_ns))
		change = (double)round_up(size / 100 * (GROWTH_PERCENT + costs->supplement),
					  alignment) *
			 costs->cost.mean /
			 fmin(policy->minor.cost.mean + policy->major.cost.mean, 1);
	else if (is_ready(policy))
		change = -(double)size * SHRINKING_PERCENT / 100 * (double)size /
			 (double)(policy->young.eden + policy->wanted_old_free);
	return max64(round_up(size + (int64_t)change, alignment), alignment);
}

static void adapt_eden(struct parallel_policy *policy, double now_ns)
{
	const struct parallel_young *young = &policy->young;
	int64_t limit = policy->sizing->max_young - survivor_capacity(young->from) -
			survivor_capacity(young->to);

	policy->wanted.eden = min64(adapted(policy, &policy->minor, young->eden, now_ns),
				    max64(limit, young->eden));
}

/* An explicit SurvivorRatio also sets MinSurvivorRatio. */
static int64_t survivor_limit(const struct sizing *sizing)
{
	if (sizing->survivor_divisor == sizing->settings.survivor_ratio + 2)
		return sizing_survivor(sizing, sizing->max_young);
	return max64(round_down(sizing->max_young / MIN_SURVIVOR_RATIO, sizing->alignment),
		     sizing->alignment);
}

/* The threshold shifts work to whichever kind of collection costs less. */
static void adapt_survivors(struct parallel_policy *policy, bool has_overflowed)
{
	const struct sizing *sizing = policy->sizing;
	int64_t size = round_up(max64((int64_t)policy->survived.padded, 1), sizing->alignment);
	double minor = policy->minor.cost.mean;
	double major = policy->major.cost.mean;

	policy->wanted.survivor = min64(size, survivor_limit(sizing));
	if (sizing->jvm.never_tenure)
		return;
	if (has_overflowed || size > policy->wanted.survivor || minor > major * COST_TOLERANCE)
		policy->threshold -= policy->threshold > 1;
	else if (major > minor * COST_TOLERANCE)
		policy->threshold += policy->threshold < sizing->jvm.max_threshold;
}

static void resize_young(struct parallel_policy *policy, const struct parallel_collection *gc)
{
	parallel_young_commit(&policy->young, policy->sizing, policy->wanted, gc->from);
	if (!gc->eden)
		parallel_young_arrange(&policy->young, policy->sizing, policy->wanted, gc->from);
}

void parallel_after_young(struct parallel_policy *policy, const struct parallel_collection *gc)
{
	take_pause(&policy->minor, gc);
	if (gc->has_failed)
		return;
	parallel_young_swap(&policy->young);
	if (!policy->sizing->jvm.adaptive)
		return;
	average_add(&policy->survived, (float)(gc->from + (gc->has_overflowed ? gc->promoted : 0)));
	if (is_ready(policy))
		adapt_survivors(policy, gc->has_overflowed);
	if (!gc->is_requested) {
		adapt_eden(policy, gc->end_ns);
		if (policy->minor.cost.count % YOUNG_HALF_LIFE == 0)
			policy->minor.supplement /= 2;
	}
	resize_young(policy, gc);
}

static void adapt_old(struct parallel_policy *policy, const struct parallel_collection *gc)
{
	const struct sizing *sizing = policy->sizing;

	average_add(&policy->old_live, (float)gc->old);

	int64_t limit =
		max64(sizing->max_old - (int64_t)policy->old_live.mean, policy->wanted_old_free);

	policy->wanted_old_free =
		min64(adapted(policy, &policy->major, policy->wanted_old_free, gc->end_ns),
		      round_down(limit, sizing->alignment));
	policy->old_capacity = release_has(sizing->jvm.jdk, PARALLEL_SHRINKS_BELOW_XMS)
				       ? sizing->alignment
				       : sizing->initial_old;
	parallel_expand_old(policy, gc->old + policy->wanted_old_free + gc->padded_promotion);
	if (policy->major.cost.count % OLD_HALF_LIFE == 0)
		policy->major.supplement /= 2;
}

void parallel_after_full(struct parallel_policy *policy, const struct parallel_collection *gc)
{
	take_pause(&policy->major, gc);
	if (!policy->sizing->jvm.adaptive || gc->is_requested)
		return;
	if (!gc->from)
		parallel_young_swap(&policy->young);
	adapt_eden(policy, gc->end_ns);
	adapt_old(policy, gc);
	resize_young(policy, gc);
}

void parallel_expand_old(struct parallel_policy *policy, int64_t used)
{
	const struct sizing *sizing = policy->sizing;

	policy->old_capacity = max64(policy->old_capacity,
				     min64(round_up(used, sizing->alignment), sizing->max_old));
}
