// SPDX-License-Identifier: MIT
/* How many regions G1 commits. */
#include "model/policy/g1_parts.h"

#define MIN_FREE_PERCENT 40
#define MAX_FREE_PERCENT 70
#define STEP_SHARE 0.2
#define PAUSES_TO_GROW 4
#define LEAST_PAUSE_SHARE 0.01

void g1_commit(struct g1_policy *policy, int64_t regions)
{
	policy->committed = min64(max64(policy->committed, regions), policy->max_heap);
}

void g1_growth_add(struct g1_growth *growth, double mutator_ns, double pause_ns)
{
	int64_t slot = growth->pauses++ % G1_RECENT_PAUSES;

	growth->pause_ns[slot] = pause_ns;
	growth->period_ns[slot] = mutator_ns + pause_ns;
}

/* The share of time in pauses, by the recent ones and by the last one alone. */
static void pause_shares(const struct g1_policy *policy, double *recent, double *last)
{
	const struct g1_growth *growth = &policy->growth;
	int64_t slot = (growth->pauses + G1_RECENT_PAUSES - 1) % G1_RECENT_PAUSES;
	double paused = 0;
	double period = 1;

	for (int i = 0; i < G1_RECENT_PAUSES; i++) {
		paused += growth->pause_ns[i];
		period += growth->period_ns[i];
	}
	*recent = paused / period;
	*last = g1_has(policy, G1_SPREADS_LAST_PAUSE)
			? growth->pause_ns[slot] *
				  (double)min64(growth->pauses + 1, G1_RECENT_PAUSES) / period
			: growth->pause_ns[slot] / (growth->period_ns[slot] + 1);
}

/* The part of a whole step that it grows by, when pauses take `excess` more than they may. */
static double step_scale(double excess, double goal)
{
	if (excess < goal)
		return fmax(excess / goal, 0.2);
	return fmin(1 + fmax(excess - 1.5 * goal, 0) / (2 * goal), 2);
}

/* 0 until four of ten pauses, or their average, have been over the goal. */
static double growth_scale(struct g1_policy *policy, double goal)
{
	struct g1_growth *growth = &policy->growth;
	double limit = goal;
	double scale = 0;
	double recent;
	double last;

	pause_shares(policy, &recent, &last);
	if (g1_has(policy, G1_FIRST_POLICY))
		return recent > goal;
	if (policy->committed * 2 <= policy->max_heap)
		limit = fmax(goal * 2 * (double)policy->committed / (double)policy->max_heap,
			     LEAST_PAUSE_SHARE);
	if (last > limit) {
		growth->over++;
		growth->over_sum += last;
	}

	bool is_due = growth->counted == G1_RECENT_PAUSES;

	if (growth->over == PAUSES_TO_GROW || (is_due && recent > limit))
		scale = step_scale((is_due ? recent : growth->over_sum / PAUSES_TO_GROW) - limit,
				   goal);
	growth->counted += growth->over > 0;
	if (scale > 0 || is_due) {
		growth->over = growth->counted = 0;
		growth->over_sum = 0;
	}
	return scale;
}

void g1_grow_for_pauses(struct g1_policy *policy)
{
	int64_t initial = g1_flags(policy)->initial_heap / policy->region;
	double committed = (double)policy->committed;

	if (policy->committed == policy->max_heap)
		return;

	double scale = growth_scale(policy, 1 / (1 + (double)g1_flags(policy)->gc_time_ratio));
	double step = scale * fmin(STEP_SHARE * ((double)policy->max_heap - committed), committed);

	if (scale > 0 && policy->committed < initial / 4 && !g1_has(policy, G1_FIRST_POLICY))
		step = ((double)initial - committed) / 2;
	g1_commit(policy, policy->committed + (int64_t)ceil(step));
}

void g1_resize_for_occupancy(struct g1_policy *policy, struct g1_occupancy now)
{
	int64_t most =
		max64(divide_up(g1_used(now) * 100, 100 - MAX_FREE_PERCENT), policy->min_heap);

	policy->committed = min64(policy->committed, most);
	g1_commit(policy, divide_up(g1_used(now) * 100, 100 - MIN_FREE_PERCENT));
}
