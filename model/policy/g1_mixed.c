// SPDX-License-Identifier: MIT
/* Which old regions G1's pauses evacuate, and which garbage they leave. */
#include "model/policy/g1_parts.h"

#define MOST_OLD_PERCENT 10
#define GROUP_REGIONS 5
#define RETAINED_GOAL_SHARE 0.2

bool g1_is_candidate(const struct g1_policy *policy, int64_t live)
{
	return live < policy->region * g1_flags(policy)->g1_live_percent / 100;
}

static double live_between(struct g1_candidates candidates, int64_t first, int64_t end)
{
	return g1_curve_at(candidates.live, end) - g1_curve_at(candidates.live, first);
}

static double predict_ns(const struct g1_policy *policy, struct g1_candidates candidates,
			 int64_t first, int64_t end)
{
	return g1_predict(&policy->byte_ns) * live_between(candidates, first, end) +
	       g1_predict(&policy->old_region_ns) * (double)(end - first);
}

/* Whether the candidates from this one on hold more garbage than G1HeapWastePercent allows. */
static bool is_worth_mixing(const struct g1_policy *policy, int64_t first)
{
	int64_t end = policy->candidates.count;
	double garbage = (double)((end - first) * policy->region) -
			 live_between(policy->candidates, first, end);

	return garbage * 100 >
	       (double)(policy->committed * policy->region * g1_flags(policy)->g1_waste_percent);
}

static int64_t least_per_pause(const struct g1_policy *policy)
{
	return divide_up(policy->candidates.count, max64(g1_flags(policy)->g1_mixed_count, 1));
}

void g1_set_candidates(struct g1_policy *policy, struct g1_candidates candidates)
{
	policy->candidates = candidates;
	policy->next_candidate = 0;
	if (!g1_has(policy, G1_PRUNES_CANDIDATES))
		return;

	int64_t low = least_per_pause(policy);
	int64_t high = candidates.count;

	while (low < high) {
		int64_t middle = (low + high) / 2;

		if (is_worth_mixing(policy, middle))
			low = middle + 1;
		else
			high = middle;
	}
	policy->candidates.count = low;
}

static bool goes_on_at(const struct g1_policy *policy, int64_t candidate)
{
	return candidate < policy->candidates.count &&
	       (g1_has(policy, G1_PRUNES_CANDIDATES) || is_worth_mixing(policy, candidate));
}

bool g1_has_candidates(const struct g1_policy *policy)
{
	return goes_on_at(policy, policy->next_candidate);
}

static int64_t least_end(const struct g1_policy *policy)
{
	return min64(policy->next_candidate + least_per_pause(policy), policy->candidates.count);
}

double g1_least_mixed_bytes(const struct g1_policy *policy)
{
	return live_between(policy->candidates, policy->next_candidate, least_end(policy));
}

double g1_least_mixed_ns(const struct g1_policy *policy)
{
	return predict_ns(policy, policy->candidates, policy->next_candidate, least_end(policy));
}

/* Where the regions end that are taken together with this one. */
static int64_t group_end(const struct g1_policy *policy, int64_t candidate)
{
	if (!g1_has(policy, G1_GROUPS_CANDIDATES))
		return candidate + 1;
	return candidate ? min64(candidate + GROUP_REGIONS, policy->candidates.count)
			 : least_per_pause(policy);
}

void g1_plan_mixed(const struct g1_policy *policy, struct g1_plan *plan)
{
	int64_t first = policy->next_candidate;
	int64_t least = least_per_pause(policy);
	int64_t most = divide_up(policy->committed * MOST_OLD_PERCENT, 100);
	int64_t end = first;

	if (!g1_has(policy, G1_CAPS_MIXED_COUNT))
		most = max64(most, least);
	if (!g1_young_range(policy->sizing, policy->committed).adapts)
		most = min64(most, least);
	while (end - first < most && goes_on_at(policy, end)) {
		int64_t next = group_end(policy, end);
		double ns = predict_ns(policy, policy->candidates, end, next);

		if (end - first >= least && ns >= plan->spare_ns)
			break;
		plan->spare_ns = fmax(plan->spare_ns - ns, 0);
		end = next;
	}
	plan->first_candidate = first;
	plan->candidates = end - first;
}

int64_t g1_plan_retained(const struct g1_policy *policy, const struct g1_plan *plan,
			 struct g1_candidates retained)
{
	double budget_ns = fmin(plan->spare_ns, g1_goal_ns(policy) * RETAINED_GOAL_SHARE);
	int64_t count = 0;

	if (!g1_has(policy, G1_RETAINS_FAILED_REGIONS))
		return 0;
	/* It takes one more than fit. */
	while (count < retained.count && predict_ns(policy, retained, 0, count) <= budget_ns)
		count++;
	return count;
}
