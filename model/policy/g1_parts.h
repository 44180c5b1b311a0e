/* SPDX-License-Identifier: MIT */
/* What the parts of G1's policy share. */
#pragma once

#include "model/policy/g1_policy.h"
#include "model/policy/release.h"

static inline const struct settings *g1_flags(const struct g1_policy *policy)
{
	return &policy->sizing->settings;
}

static inline bool g1_has(const struct g1_policy *policy, enum trait trait)
{
	return release_has(policy->sizing->jvm.jdk, trait);
}

static inline double g1_goal_ns(const struct g1_policy *policy)
{
	return (double)g1_flags(policy)->pause_goal_ms * MILLISECOND;
}

/* The expected length of a pause for this eden and today's survivors. */
double g1_predict_young_ns(const struct g1_policy *policy, int64_t survivors, int64_t eden);

/* The live bytes of the candidates that the next mixed pause must take, and their expected time. */
double g1_least_mixed_bytes(const struct g1_policy *policy);
double g1_least_mixed_ns(const struct g1_policy *policy);

void g1_set_candidates(struct g1_policy *policy, struct g1_candidates candidates);
bool g1_has_candidates(const struct g1_policy *policy);
void g1_plan_mixed(const struct g1_policy *policy, struct g1_plan *plan);

void g1_growth_add(struct g1_growth *growth, double mutator_ns, double pause_ns);
/* After a young or mixed pause, by the share of time that earlier pauses took. */
void g1_grow_for_pauses(struct g1_policy *policy);
/* After marking or a full collection, to between MinHeapFreeRatio and MaxHeapFreeRatio. */
void g1_resize_for_occupancy(struct g1_policy *policy, struct g1_occupancy now);
