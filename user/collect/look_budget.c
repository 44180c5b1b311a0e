// SPDX-License-Identifier: MIT
#include "user/collect/look_budget.h"

/* The shares are under the stated 5% and 1%, which must also cover the use of what was saved up. */
static const struct look_limits one_jvm = { 0.04, 400 * MILLISECOND, 256 * MB, 1 };
static const struct look_limits whole_host = { 0.008, 200 * MILLISECOND, 64 * MB, 4, true };

#define MOST_CHILDREN_ALWAYS 32

void look_budget_init(struct look_budget *budget, enum lookahead_mode mode, bool is_for_host,
		      int64_t now_ns)
{
	struct look_limits limits = is_for_host ? whole_host : one_jvm;

	if (mode == LOOKAHEAD_ALWAYS)
		limits = (struct look_limits){ 1, 4 * SECOND, limits.memory_bytes,
					       MOST_CHILDREN_ALWAYS };
	*budget = (struct look_budget){ limits, PTHREAD_MUTEX_INITIALIZER, limits.capacity_ns / 2,
					now_ns };
}

int64_t look_budget_spend(struct look_budget *budget, int64_t cpu_ns, int64_t now_ns)
{
	pthread_mutex_lock(&budget->lock);

	int64_t elapsed_ns = max64(now_ns - budget->updated_ns, 0);
	int64_t earned_ns = (int64_t)((double)elapsed_ns * budget->limits.share);
	int64_t capacity_ns = budget->limits.capacity_ns;
	int64_t balance_ns =
		min64(min64(budget->balance_ns + earned_ns, capacity_ns) - cpu_ns, capacity_ns);

	budget->balance_ns = balance_ns;
	budget->updated_ns += elapsed_ns;
	pthread_mutex_unlock(&budget->lock);
	return balance_ns;
}

bool look_budget_add_child(struct look_budget *budget, bool is_urgent)
{
	pthread_mutex_lock(&budget->lock);

	bool fits =
		!budget->children || budget->children + !is_urgent < budget->limits.most_children;

	budget->children += fits;
	pthread_mutex_unlock(&budget->lock);
	return fits;
}

void look_budget_remove_child(struct look_budget *budget)
{
	pthread_mutex_lock(&budget->lock);
	budget->children--;
	pthread_mutex_unlock(&budget->lock);
}

int look_budget_children(struct look_budget *budget)
{
	pthread_mutex_lock(&budget->lock);

	int children = budget->children;

	pthread_mutex_unlock(&budget->lock);
	return children;
}
