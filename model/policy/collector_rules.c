// SPDX-License-Identifier: MIT
/* The rules in which Serial, CMS, Parallel and G1 differ: one row and its functions for each. */
#include "model/policy/rules.h"
#include "model/text.h"

#define SERIAL_OLD_FULL_BYTES 10000
#define CMS_YOUNG_PER_THREAD (64 * MB * 13 / 10)
#define PARALLEL_ALIGNMENT (512 * KB)
#define G1_TARGET_REGIONS 2048

static int64_t defnew_threshold(const struct jvm_identity *jvm, const struct collection *gc)
{
	int64_t desired = rule_desired_survivor(jvm, gc->capacity.survivor);

	return rule_threshold(jvm, &gc->ages, known_or(gc->desired_survivor, desired));
}

static enum move_rule defnew_direct(const struct jvm_identity *jvm,
				    const struct allocation_request *request)
{
	if (jvm->pretenure > 0 && request->size >= jvm->pretenure && !request->in_tlab)
		return MOVE_PRETENURED;
	if (request->size > request->eden_capacity)
		return MOVE_OVER_EDEN;
	return request->size > request->eden_room && request->heap_is_tight ? MOVE_HEAP_TIGHT
									    : MOVE_NONE;
}

static enum followup serial_followup(const struct jvm_identity *jvm, const struct collection *young,
				     int64_t padded)
{
	(void)padded;
	if (!rule_begins_before_test(jvm))
		return FOLLOWUP_NONE;
	if (known(young->old_capacity_before) && young->capacity.old > young->old_capacity_before)
		return FOLLOWUP_OLD_EXPANDED;
	return young->capacity.old - young->after.old < SERIAL_OLD_FULL_BYTES ? FOLLOWUP_OLD_FULL
									      : FOLLOWUP_NONE;
}

static void cms_ergonomics(struct sizing *sizing, const struct settings *given)
{
	int64_t threads = min64(given->cpus, 8 + (given->cpus - 8) * 5 / 8);

	if (!known(given->new_ratio))
		sizing->default_young_limit =
			CMS_YOUNG_PER_THREAD * known_or(given->gc_threads, threads);
	/* With a threshold of 0 the survivor spaces stay empty, so CMS makes them tiny. */
	if (!known(given->survivor_ratio) && !sizing->jvm.max_threshold) {
		sizing->settings.survivor_ratio = 1024;
		sizing->survivor_divisor = 1024 + 2;
	}
}

/* The size policy moves it by the measured cost of collections, which we cannot reproduce. */
static int64_t parallel_threshold(const struct jvm_identity *jvm, const struct collection *gc)
{
	(void)gc;
	return jvm->adaptive ? UNKNOWN : jvm->max_threshold;
}

static enum move_rule parallel_direct(const struct jvm_identity *jvm,
				      const struct allocation_request *request)
{
	bool is_large = request->size >= request->eden_capacity / 2;

	(void)jvm;
	return is_large && request->size > request->eden_room ? MOVE_HALF_EDEN : MOVE_NONE;
}

static enum followup parallel_followup(const struct jvm_identity *jvm,
				       const struct collection *young, int64_t padded)
{
	int64_t free = known_excess(young->capacity.old, young->after.old);

	return jvm->full_after_young && padded > free ? FOLLOWUP_AVERAGE_OVER_FREE : FOLLOWUP_NONE;
}

static void parallel_ergonomics(struct sizing *sizing, const struct settings *given)
{
	struct jvm_identity *jvm = &sizing->jvm;

	sizing->alignment = PARALLEL_ALIGNMENT;
	if (!known(given->survivor_ratio))
		sizing->survivor_divisor = 8;
	if (jvm->adaptive && !jvm->never_tenure)
		sizing->settings.initial_threshold =
			min64(known_or(given->initial_threshold, 7), jvm->max_threshold);
	if (!known(given->dead_percent) && release_has(jvm->jdk, PARALLEL_WEIGHS_PREFIX))
		sizing->settings.dead_percent = 1;
	if (jvm->adaptive)
		TEXT_ADD(jvm->remark, "%sSizes adapt to typical pause times here",
			 *jvm->remark ? ". " : "");
}

static int64_t g1_threshold(const struct jvm_identity *jvm, const struct collection *gc)
{
	return rule_threshold(jvm, &gc->ages_before, gc->desired_survivor);
}

static enum move_rule g1_direct(const struct jvm_identity *jvm,
				const struct allocation_request *request)
{
	return request->size > jvm->region / 2 ? MOVE_HUMONGOUS : MOVE_NONE;
}

static void g1_defaults(struct settings *flags)
{
	flags->pause_goal_ms = known_or(flags->pause_goal_ms, G1_PAUSE_GOAL_MS);
	flags->gc_time_ratio =
		known_or(flags->gc_time_ratio, release_has(flags->jdk, G1_FIRST_POLICY) ? 9 : 12);
	flags->g1_reserve_percent = known_or(flags->g1_reserve_percent, 10);
	flags->g1_new_percent = known_or(flags->g1_new_percent, 5);
	flags->g1_max_new_percent = known_or(flags->g1_max_new_percent, G1_MAX_NEW_PERCENT);
	flags->g1_waste_percent = known_or(flags->g1_waste_percent, 5);
	flags->g1_live_percent = known_or(flags->g1_live_percent, 85);
	flags->g1_mixed_count = known_or(flags->g1_mixed_count, 8);
	flags->g1_preventive =
		known_or(flags->g1_preventive, release_has(flags->jdk, G1_PREVENTIVE_COLLECTIONS));
}

static void g1_ergonomics(struct sizing *sizing, const struct settings *given)
{
	const struct settings *flags = &sizing->settings;
	bool from_mean = release_has(given->jdk, G1_REGION_FROM_MEAN);
	int64_t heap = from_mean ? (flags->initial_heap + flags->max_heap) / 2 : flags->max_heap;
	int64_t wanted = known_or(given->region, min64(heap / G1_TARGET_REGIONS, 32 * MB));
	int64_t region = MB;

	while (from_mean ? region * 2 <= wanted : region < wanted)
		region *= 2;
	sizing->alignment = sizing->jvm.region = region;
	g1_defaults(&sizing->settings);
}

#define DEFNEW defnew_threshold, defnew_direct, .skips_partial_collections = true
#define UNMODELLED DEFNEW, .average_weight = 10

const struct collector_rules collector_rules[COLLECTORS] = {
	[COLLECTOR_UNKNOWN] = { UNMODELLED },
	[COLLECTOR_SERIAL] = { DEFNEW, .followup = serial_followup, .average_weight = 10,
			       .samples_full_collections = true, .leaves_dead_space = true,
			       .begins_before_test = SERIAL_BEGINS_BEFORE_TEST,
			       .grows_with_full = SERIAL_BEGINS_BEFORE_TEST },
	[COLLECTOR_CMS] = { DEFNEW, .ergonomics = cms_ergonomics, .average_weight = 50,
			    .begins_before_test = EVERY_RELEASE },
	[COLLECTOR_PARALLEL] = { parallel_threshold, parallel_direct, parallel_followup,
				 parallel_ergonomics, .average_weight = 10, .test_margin = 1,
				 .tests_committed = PARALLEL_TESTS_COMMITTED,
				 .grows_with_full = PARALLEL_TESTS_COMMITTED },
	[COLLECTOR_G1] = { g1_threshold, g1_direct, NULL, g1_ergonomics, .average_weight = 10,
			   .skips_test = true },
	[COLLECTOR_ZGC] = { UNMODELLED },
	[COLLECTOR_SHENANDOAH] = { UNMODELLED },
	[COLLECTOR_EPSILON] = { UNMODELLED },
};
