// SPDX-License-Identifier: MIT
/* The size of G1's young generation: its flags, the pause goal, the reserve, preventive pauses. */
#include "model/policy/g1_parts.h"

/* Copies are expected to need this much more than their size (TargetPLABWastePct). */
#define BUFFER_WASTE 1.1
#define COPY_SAFETY (2 * BUFFER_WASTE)

struct g1_young_range g1_young_range(const struct sizing *sizing, int64_t committed)
{
	const struct settings *flags = &sizing->settings;
	int64_t region = sizing->jvm.region;
	int64_t first = known_or(flags->young, flags->initial_young);
	int64_t last = known_or(flags->young, flags->max_young);
	int64_t least = max64(committed * flags->g1_new_percent / 100, 1);
	int64_t most = max64(committed * flags->g1_max_new_percent / 100, 1);

	if (sizing->has_new_ratio && !known(first) && !known(last)) {
		least = max64(committed / (flags->new_ratio + 1), 1);
		return (struct g1_young_range){ least, least, false };
	}
	if (known(last))
		most = max64(last / region, 1);
	least = known(first) ? max64(first / region, 1) : min64(least, most);
	most = max64(least, most);
	return (struct g1_young_range){ least, most,
					!known(first) || !known(last) || least < most };
}

static double eden_survivors(const struct g1_policy *policy, int64_t eden)
{
	return (double)policy->region *
	       g1_eden_survival_predict(&policy->eden_survival,
					eden + g1_has(policy, G1_PREDICTS_EXTRA_REGION));
}

static double survivor_survivors(const struct g1_policy *policy)
{
	double bytes = policy->survivor_bytes;

	if (g1_has(policy, G1_IGNORES_NEW_SURVIVORS))
		bytes = fmin(bytes, (double)(max64(policy->sampled_survivors, 1) * policy->region));
	return bytes * fmin(g1_predict(&policy->survivor_survival), 1);
}

double g1_predict_young_ns(const struct g1_policy *policy, int64_t survivors, int64_t eden)
{
	return g1_predict(&policy->fixed_ns) +
	       g1_predict(&policy->young_region_ns) * (double)(survivors + eden) +
	       g1_predict(&policy->byte_ns) *
		       (survivor_survivors(policy) + eden_survivors(policy, eden));
}

struct eden_search {
	const struct g1_policy *policy;
	int64_t survivors;
	int64_t free;
	double budget_ns;
};

/* G1_BY_MOST if nothing stands against an eden of this length. */
static enum g1_young_bound obstacle(const struct eden_search *search, int64_t eden)
{
	const struct g1_policy *policy = search->policy;
	double safety = g1_has(policy, G1_FIRST_POLICY) ? 1 : COPY_SAFETY;

	if (eden >= search->free || safety * eden_survivors(policy, eden) >
					    (double)((search->free - eden) * policy->region))
		return G1_BY_ROOM;
	return g1_predict_young_ns(policy, search->survivors, eden) > search->budget_ns
		       ? G1_BY_GOAL
		       : G1_BY_MOST;
}

/* The longest young generation that fits, or else the shortest. */
static int64_t search_young(const struct eden_search *search, int64_t least, int64_t most,
			    enum g1_young_bound *bound)
{
	int64_t fits = least - search->survivors;
	int64_t too_long = most - search->survivors + 1;

	*bound = G1_BY_LEAST;
	if (most <= least || obstacle(search, fits) != G1_BY_MOST)
		return least;
	*bound = G1_BY_MOST;
	for (int64_t tried = too_long - 1; fits + 1 < too_long; tried = (fits + too_long) / 2) {
		enum g1_young_bound found = obstacle(search, tried);

		*(found == G1_BY_MOST ? &fits : &too_long) = tried;
		*bound = found == G1_BY_MOST ? *bound : found;
	}
	return search->survivors + fits;
}

/* Later releases size young without the reserve, and then give it up to half of the reserve. */
static int64_t within_reserve(const struct g1_policy *policy, struct g1_occupancy now,
			      int64_t least, int64_t reserve)
{
	int64_t free = policy->committed - g1_used(now);
	int64_t room = max64(free - reserve, 0) + min64(least, (reserve + 1) / 2);

	return min64(policy->young_desired, now.survivor + max64(min64(room, free), 1));
}

void g1_size_young(struct g1_policy *policy, struct g1_occupancy now)
{
	struct g1_young_range range = g1_young_range(policy->sizing, policy->committed);
	bool lends_reserve = g1_has(policy, G1_LENDS_RESERVE);
	int64_t reserve = divide_up(policy->committed * g1_flags(policy)->g1_reserve_percent, 100);
	int64_t least = max64(range.least, now.survivor + 1);
	struct eden_search search = {
		policy, now.survivor,
		max64(policy->committed - g1_used(now) - (lends_reserve ? 0 : reserve), 0),
		g1_goal_ns(policy) - (lends_reserve ? g1_least_mixed_ns(policy) : 0)
	};

	policy->young_desired = least;
	policy->young_bound = range.adapts ? G1_BY_MIXING : G1_BY_LEAST;
	if (range.adapts && (lends_reserve || policy->phase != G1_MIXING))
		policy->young_desired =
			search_young(&search, least, range.most, &policy->young_bound);
	policy->young_target = lends_reserve
				       ? within_reserve(policy, now, range.least, reserve)
				       : max64(min64(policy->young_desired, search.free), least);
	if (policy->young_target < policy->young_desired)
		policy->young_bound = G1_BY_ROOM;
}

static double regions_to_copy(const struct g1_policy *policy, double bytes)
{
	return ceil(floor(bytes * BUFFER_WASTE) / (double)policy->region);
}

bool g1_needs_preventive(const struct g1_policy *policy, struct g1_occupancy now, int64_t regions)
{
	int64_t spare = policy->committed - g1_used(now) - regions;

	/* HotSpot's test is unsigned, so a request for more than is free passes it. */
	if (!g1_flags(policy)->g1_preventive || spare < 0 ||
	    (!now.eden && !now.survivor && !g1_has_candidates(policy)))
		return false;
	return regions_to_copy(policy,
			       eden_survivors(policy, now.eden) + survivor_survivors(policy)) +
		       regions_to_copy(policy, g1_least_mixed_bytes(policy)) >
	       (double)spare;
}

int64_t g1_eden_length(const struct g1_policy *policy, struct g1_occupancy now)
{
	int64_t high = min64(policy->young_target - now.survivor,
			     policy->committed - g1_used(now) + now.eden);
	/* The allocation that set off the last pause has had its region. */
	int64_t low = max64(now.eden, min64(high, 1));

	for (now.eden = high - 1; low < high; now.eden = (low + high) / 2) {
		if (g1_needs_preventive(policy, now, 1))
			high = now.eden;
		else
			low = now.eden + 1;
	}
	return low;
}

struct g1_young_range g1_young_limits(const struct sizing *sizing, int64_t committed,
				      struct g1_occupancy now, bool is_mixing)
{
	/* It expects a pause to cost nothing, and then to take for ever. */
	struct g1_policy policy = { .sizing = sizing,
				    .region = sizing->jvm.region,
				    .committed = committed,
				    .phase = is_mixing ? G1_MIXING : G1_YOUNG_ONLY,
				    .eden_survival.bands = 1 };
	struct g1_young_range limits;

	g1_size_young(&policy, now);
	limits.most = policy.young_target;
	policy.fixed_ns = g1_predictor_of(INFINITY);
	g1_size_young(&policy, now);
	limits.least = policy.young_target;
	limits.adapts = limits.least < limits.most;
	return limits;
}
