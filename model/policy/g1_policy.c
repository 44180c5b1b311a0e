// SPDX-License-Identifier: MIT
/* G1's phases, its marking threshold, and what it learns from each pause. */
#include "model/policy/g1_parts.h"

#define FIRST_FIXED_NS (5.0 * MILLISECOND)
#define MARKING_SAMPLES 3
#define MARKING_SAMPLE_WEIGHT 0.05

/* The costs that G1 assumes before its first pause. */
static const struct first_costs {
	int64_t threads; /* and more */
	double byte_ns;
	double young_region_ns;
	double old_region_ns;
} first_costs[] = {
	{ 8, 9, 100e3, 300e3 },	 { 6, 10, 120e3, 420e3 },	{ 4, 15, 150e3, 500e3 },
	{ 2, 30, 200e3, 700e3 }, { INT64_MIN, 60, 300e3, 1e6 },
};

void g1_policy_start(struct g1_policy *policy, const struct sizing *sizing)
{
	const struct settings *flags = &sizing->settings;
	const struct first_costs *costs = first_costs;
	int64_t region = sizing->jvm.region;

	while (known_or(flags->gc_threads, flags->cpus) < costs->threads)
		costs++;
	*policy = (struct g1_policy){
		.sizing = sizing,
		.region = region,
		.max_heap = flags->max_heap / region,
		.min_heap = flags->initial_heap / region,
		.committed = flags->initial_heap / region,
		.fixed_ns = g1_predictor_of(FIRST_FIXED_NS),
		.byte_ns = g1_predictor_of(costs->byte_ns),
		.young_region_ns = g1_predictor_of(costs->young_region_ns),
		.old_region_ns = g1_predictor_of(costs->old_region_ns),
		.survivor_survival = g1_first_survival(),
		.marked_for_ns = NAN,
	};
	if (g1_has(policy, G1_FORGETS_FIRST_COPY_COST))
		policy->byte_ns.samples = 0;
	g1_eden_survival_start(&policy->eden_survival);
	g1_size_young(policy, (struct g1_occupancy){ 0 });
}

bool g1_adapts_marking(const struct sizing *sizing)
{
	return release_has(sizing->jvm.jdk, G1_ADAPTS_PERCENT) &&
	       sizing->settings.g1_adaptive_percent;
}

int64_t g1_fixed_threshold(const struct sizing *sizing, int64_t committed, int64_t cycles)
{
	if (g1_adapts_marking(sizing) && known_or(cycles, MARKING_SAMPLES) >= MARKING_SAMPLES)
		return UNKNOWN;
	return committed * sizing->jvm.region * sizing->settings.g1_percent / 100;
}

int64_t g1_marking_threshold(const struct g1_policy *policy)
{
	const struct settings *flags = g1_flags(policy);
	int64_t committed = policy->committed * policy->region;
	int64_t fixed = g1_fixed_threshold(
		policy->sizing, policy->committed,
		min64(policy->marking_ns.samples, policy->old_bytes_per_ns.samples));

	if (known(fixed))
		return fixed;

	int64_t usable_percent = 100 - flags->g1_waste_percent;
	int64_t target = min64(flags->max_heap * (usable_percent - flags->g1_reserve_percent),
			       committed * usable_percent) /
			 100;
	double growth = g1_predict(&policy->marking_ns) * g1_predict(&policy->old_bytes_per_ns);

	return (int64_t)fmax((double)(target - policy->marking_headroom) - growth, 0);
}

static bool is_over_threshold(const struct g1_policy *policy, struct g1_occupancy now,
			      int64_t request)
{
	return policy->phase == G1_YOUNG_ONLY &&
	       (now.old + now.humongous) * policy->region + request > g1_marking_threshold(policy);
}

bool g1_humongous_needs_pause(struct g1_policy *policy, struct g1_occupancy now, int64_t bytes)
{
	bool is_over = is_over_threshold(policy, now, bytes);

	policy->wants_marking |= is_over;
	return is_over;
}

struct g1_plan g1_plan_pause(const struct g1_policy *policy, struct g1_occupancy now)
{
	struct g1_plan plan = {
		.starts_marking = policy->wants_marking && policy->phase == G1_YOUNG_ONLY,
		.is_mixed = policy->phase == G1_MIXING,
		.survivor_regions =
			divide_up(policy->young_target, g1_flags(policy)->survivor_ratio),
		.spare_ns = fmax(g1_goal_ns(policy) -
					 g1_predict_young_ns(policy, now.survivor, now.eden),
				 0),
	};

	if (plan.is_mixed)
		g1_plan_mixed(policy, &plan);
	return plan;
}

static void learn_cost(const struct g1_policy *policy, struct g1_predictor *cost, double ns,
		       double units)
{
	if (units > 0)
		g1_predictor_add(cost, policy->sizing->jvm.jdk, ns / units);
}

static void learn_costs(struct g1_policy *policy, const struct g1_pause *pause)
{
	learn_cost(policy, &policy->fixed_ns, pause->ns.fixed, 1);
	learn_cost(policy, &policy->byte_ns, pause->ns.copy, pause->copied);
	learn_cost(policy, &policy->young_region_ns, pause->ns.young_regions,
		   (double)(pause->before.eden + pause->before.survivor));
	learn_cost(policy, &policy->old_region_ns, pause->ns.old_regions,
		   (double)pause->plan.candidates);
	g1_growth_add(&policy->growth, pause->mutator_ns, g1_times_sum(pause->ns));
}

/* Each young region is credited with the survivors of the one that was filled before it. */
struct shifted_survival {
	const struct g1_pause *pause;
	double from_survivors; /* of the last survivor region, which go to eden's oldest */
};

static double shifted_bytes(const void *context, int64_t regions)
{
	const struct shifted_survival *shifted = context;
	struct g1_curve survived = shifted->pause->eden_survived;
	int64_t eden = shifted->pause->before.eden;

	return g1_curve_at(survived, min64(regions + 1, eden)) - g1_curve_at(survived, 1) +
	       (regions < eden ? 0 : shifted->from_survivors);
}

static void learn_survival(struct g1_policy *policy, const struct g1_pause *pause)
{
	int64_t jdk = policy->sizing->jvm.jdk;
	double survivor_space = (double)(pause->before.survivor * policy->region);
	struct shifted_survival shifted = { pause };
	struct g1_curve survived = pause->eden_survived;

	if (g1_has(policy, G1_SHIFTS_SURVIVAL)) {
		double in_last = policy->survivor_bytes + (double)policy->region - survivor_space;

		shifted.from_survivors = pause->survivor_survived *
					 fmin(fmax(in_last, 0) / (policy->survivor_bytes + 1), 1);
		survived = (struct g1_curve){ shifted_bytes, &shifted };
	}
	g1_eden_survival_add(&policy->eden_survival, jdk, policy->region, survived,
			     pause->before.eden,
			     policy->phase != G1_MARKING && policy->phase != G1_MIXING);
	if (pause->before.survivor)
		g1_predictor_add(&policy->survivor_survival, jdk,
				 (pause->survivor_survived - shifted.from_survivors) /
					 survivor_space);
	policy->survivor_bytes = pause->survivor_bytes;
	policy->sampled_survivors = max64(policy->sampled_survivors, pause->before.survivor);
}

/* What the adaptive threshold is made from. */
static void learn_marking(struct g1_policy *policy, const struct g1_pause *pause,
			  double marked_for_ns)
{
	int64_t jdk = policy->sizing->jvm.jdk;
	int64_t humongous = max64(pause->after.humongous - policy->humongous, 0) * policy->region;

	policy->humongous = pause->after.humongous;
	if (pause->plan.is_mixed && !isnan(marked_for_ns)) {
		g1_predictor_add_weighted(&policy->marking_ns, jdk, marked_for_ns,
					  MARKING_SAMPLE_WEIGHT);
		policy->marked_for_ns = NAN;
	}
	if (!pause->plan.is_mixed && pause->mutator_ns > MICROSECOND) {
		g1_predictor_add_weighted(&policy->old_bytes_per_ns, jdk,
					  (pause->promoted + (double)humongous) / pause->mutator_ns,
					  MARKING_SAMPLE_WEIGHT);
		/* Earlier releases desire no young generation at all before a mixed pause. */
		policy->marking_headroom = policy->young_bound == G1_BY_MIXING
						   ? 0
						   : policy->young_desired * policy->region;
	}
	if (pause->plan.starts_marking && policy->phase == G1_MARKING)
		policy->marked_for_ns = 0;
}

static void end_cycle(struct g1_policy *policy)
{
	policy->phase = G1_YOUNG_ONLY;
	policy->marked_for_ns = NAN;
	g1_set_candidates(policy, (struct g1_candidates){ 0 });
}

static void advance_phase(struct g1_policy *policy, const struct g1_pause *pause)
{
	bool is_over = is_over_threshold(policy, pause->after, 0);

	policy->next_candidate += pause->plan.candidates;
	if (pause->plan.starts_marking) {
		policy->wants_marking = false;
		if (is_over || !pause->for_humongous || !g1_has(policy, G1_UNDOES_MARKING))
			policy->phase = G1_MARKING;
	} else if (policy->phase == G1_YOUNG_ONLY) {
		policy->wants_marking |= is_over;
	} else if (policy->phase != G1_MARKING && g1_has_candidates(policy)) {
		policy->phase = G1_MIXING;
	} else if (policy->phase != G1_MARKING) {
		end_cycle(policy);
		policy->wants_marking = !g1_has(policy, G1_FIRST_POLICY) &&
					is_over_threshold(policy, pause->after, 0);
	}
}

void g1_take_pause(struct g1_policy *policy, const struct g1_pause *pause)
{
	/* The pause that ends this time may also end the cycle. */
	double marked_for_ns = policy->marked_for_ns += pause->mutator_ns;

	g1_commit(policy, max64(pause->peak, g1_used(pause->after)));
	g1_grow_for_pauses(policy);
	learn_survival(policy, pause);
	if (!pause->failed)
		learn_costs(policy, pause);
	advance_phase(policy, pause);
	g1_size_young(policy, pause->after);
	learn_marking(policy, pause, marked_for_ns);
}

void g1_take_marking(struct g1_policy *policy, struct g1_occupancy now,
		     struct g1_candidates candidates)
{
	if (g1_has(policy, G1_RESIZES_AT_REMARK))
		g1_resize_for_occupancy(policy, now);
	g1_set_candidates(policy, candidates);
	policy->phase = G1_BEFORE_MIXED;
	if (!g1_has_candidates(policy) && !g1_has(policy, G1_FIRST_POLICY))
		end_cycle(policy);
}

void g1_take_full(struct g1_policy *policy, struct g1_occupancy after, double mutator_ns,
		  double pause_ns)
{
	end_cycle(policy);
	g1_resize_for_occupancy(policy, after);
	g1_growth_add(&policy->growth, mutator_ns, pause_ns);
	policy->wants_marking =
		!g1_has(policy, G1_FIRST_POLICY) && is_over_threshold(policy, after, 0);
	policy->humongous = after.humongous;
	policy->survivor_survival = g1_first_survival();
	policy->survivor_bytes = 0;
	policy->sampled_survivors = 0;
	g1_size_young(policy, after);
}
