// SPDX-License-Identifier: MIT
#include "user/collect/gc_decode.h"

#include <math.h>

#include "model/policy/release.h"
#include "model/policy/rules.h"

/* Of G1GCPauseType */
#define G1_PREPARE_MIXED 1
#define G1_MIXED 6
/* A mixed pause frees up to one in this many of the heap's regions. */
#define G1_MIXED_SHARE 8
/* The archive's regions, and those by which eden's usage may lag. */
#define G1_UNCOUNTED_REGIONS 4

static int64_t value(const struct jgc_heap_event *event, enum jgc_value which)
{
	return plausible(event->values[which]);
}

struct age_table gc_decode_ages(const struct jgc_heap_event *event)
{
	struct age_table ages = { .known = event->age_words[0] != JGC_UNREAD };

	for (int age = 1; ages.known && age < AGES; age++) {
		ages.bytes[age] = known_product(plausible(event->age_words[age]), WORD);
		ages.known = known(ages.bytes[age]);
	}
	return ages;
}

static struct average average_of(const struct jgc_heap_event *event)
{
	const struct jgc_average *raw = &event->average;

	if (raw->weight > 100 || raw->count == (__u32)JGC_UNREAD ||
	    !(raw->mean >= 0 && raw->deviation >= 0 && raw->padded >= raw->mean &&
	      raw->padded < (float)PLAUSIBLE_MAX))
		return (struct average){ 0 };
	return (struct average){
		.known = true,
		.count = raw->count,
		.weight = raw->weight,
		.padding = raw->padding,
		.mean = raw->mean,
		.deviation = raw->deviation,
		.padded = raw->padded,
	};
}

static struct spaces spaces_of(const struct jvm_identity *jvm, const struct jgc_heap_event *event,
			       const struct jgc_usage *pools, bool committed)
{
	struct spaces spaces = unknown_spaces;
	int64_t *fields[] = { &spaces.eden, &spaces.survivor, &spaces.old, &spaces.metaspace };
	/* Before JDK 21, remark and cleanup report no pools, so G1's own fields are used. */
	bool from_g1_values = pools[JGC_OLD].used == JGC_UNREAD;

	for (int i = 0; i < JGC_POOLS; i++)
		*fields[i] =
			from_g1_values && i != JGC_METASPACE
				? value(event, (committed ? JGC_G1_COMMITTED : JGC_G1_USED) + i)
				: plausible(committed ? pools[i].committed : pools[i].used);
	/* The end of a sweep can clear the statistics of a full collection that is beginning. */
	for (int i = 0; traits_of(jvm)->has_free_lists && i < JGC_POOLS; i++)
		if (!pools[i].committed)
			*fields[i] = UNKNOWN;
	spaces.heap =
		known_sum(spaces.old, traits_of(jvm)->copies_young ? spaces_young(&spaces)
								   : known_or(spaces.eden, 0));
	return spaces;
}

static int64_t humongous_regions_bytes(const struct jvm_identity *jvm,
				       const struct jgc_heap_event *event)
{
	return known_or(value(event, JGC_HUMONGOUS_BYTES),
			known_product(value(event, JGC_HUMONGOUS_REGIONS), jvm->region));
}

static void add_regions(struct spaces *used, const struct jvm_identity *jvm,
			const struct jgc_heap_event *event, int64_t committed)
{
	int64_t humongous = humongous_regions_bytes(jvm, event);
	int64_t old = known_product(known_sum(value(event, JGC_OLD_REGIONS),
					      known_or(value(event, JGC_ARCHIVE_REGIONS), 0)),
				    jvm->region);

	if (jvm->region <= 0 || !known(used->heap) || !known(humongous))
		return;
	used->humongous = min64(humongous, used->old);
	used->free = known_excess(committed,
				  known_sum(old, humongous + round_up(used->eden, jvm->region) +
							 round_up(used->survivor, jvm->region)));
}

void gc_decode_spaces(struct collection *gc, const struct jvm_identity *jvm,
		      const struct jgc_heap_event *begin, const struct jgc_heap_event *end)
{
	/* Without USDT probes, both sets of pools come with the end. */
	const struct jgc_usage *before =
		begin->before[JGC_OLD].used != JGC_UNREAD ? begin->before : end->before;
	struct spaces capacity_before = spaces_of(jvm, begin, before, true);

	gc->before = spaces_of(jvm, begin, before, false);
	gc->after = spaces_of(jvm, end, end->after, false);
	gc->capacity = spaces_of(jvm, end, end->after, true);
	/* Survivors in whole regions can add up to more than the heap holds. */
	if (gc->kind != GC_PAUSE)
		gc->after.heap = known_or(value(end, JGC_HEAP_USED), gc->after.heap);
	gc->number = value(end, JGC_COLLECTIONS);
	gc->full_number = value(end, JGC_FULL_COLLECTIONS);
	gc->old_capacity_before = capacity_before.old;
	gc->old_max = plausible(end->after[JGC_OLD].max);
	gc->next_survivor = known_excess(value(end, JGC_TO_END), value(end, JGC_TO_BOTTOM));
	gc->to_space_before = known_excess(value(begin, JGC_TO_TOP), value(begin, JGC_TO_BOTTOM));
	add_regions(&gc->before, jvm, begin, capacity_before.heap);
	add_regions(&gc->after, jvm, end, gc->capacity.heap);
}

/* Evacuation only fails when no region is free, so count regions: each may be half empty. */
static bool g1_had_room(const struct collection *gc, const struct jvm_identity *jvm,
			int64_t old_regions_bytes)
{
	if (jvm->region <= 0 || !known(old_regions_bytes))
		return false;

	int64_t young = round_up(gc->before.eden, jvm->region) +
			round_up(gc->before.survivor, jvm->region) +
			round_up(gc->after.survivor, jvm->region);

	return old_regions_bytes + young + jvm->max_heap / G1_MIXED_SHARE +
		       G1_UNCOUNTED_REGIONS * jvm->region <
	       jvm->max_heap;
}

enum gc_outcome gc_decode_infer_outcome(const struct collection *gc, const struct jvm_identity *jvm,
					int64_t old_regions_bytes)
{
	if (!known(gc->before.heap) || !known(gc->after.heap))
		return OUTCOME_NONE;
	if (traits_of(jvm)->shares_regions)
		return g1_had_room(gc, jvm, old_regions_bytes) ? OUTCOME_OK : OUTCOME_NONE;
	if (!gc->after.eden)
		return OUTCOME_OK;
	return traits_of(jvm)->has_defnew && gc->after.old == gc->before.old &&
			       gc->after.survivor == gc->before.survivor
		       ? OUTCOME_REFUSED
		       : OUTCOME_FAILED;
}

static enum gc_outcome outcome_of(const struct collection *gc, const struct jvm_identity *jvm,
				  const struct jgc_heap_event *begin,
				  const struct jgc_heap_event *end,
				  const struct young_events *young)
{
	if (young->failed && !young->all_allocated)
		return OUTCOME_FAILED;
	if (!young->complete)
		return gc_decode_infer_outcome(
			gc, jvm,
			known_sum(known_product(value(end, JGC_OLD_REGIONS), jvm->region),
				  humongous_regions_bytes(jvm, begin)));
	return traits_of(jvm)->has_defnew && !young->computed_threshold ? OUTCOME_REFUSED
									: OUTCOME_OK;
}

static int64_t ordinary_old(const struct spaces *spaces)
{
	return known_excess(spaces->old, spaces->humongous);
}

static int64_t partial_region_room(const struct jgc_heap_event *event)
{
	if (!event->values[JGC_PARTIAL_REGION])
		return 0;
	return known_excess(value(event, JGC_PARTIAL_END), value(event, JGC_PARTIAL_TOP));
}

/* For releases whose pools mix old with survivors. All old regions are full but the last. */
static int64_t g1_promoted_by_regions(const struct jvm_identity *jvm,
				      const struct jgc_heap_event *begin,
				      const struct jgc_heap_event *end, int64_t *partial_top)
{
	int64_t regions = known_excess(value(end, JGC_OLD_REGIONS), value(begin, JGC_OLD_REGIONS));
	int64_t room = partial_region_room(begin);

	/* A cleanup may have freed that last region since; then G1 does not go on filling it. */
	if (room == jvm->region ||
	    (known(*partial_top) && *partial_top != value(begin, JGC_PARTIAL_TOP)))
		room = 0;
	*partial_top = value(end, JGC_PARTIAL_TOP);
	return known_excess(known_sum(known_product(regions, jvm->region), room),
			    partial_region_room(end));
}

static int64_t promoted_of(const struct collection *gc, const struct jvm_identity *jvm,
			   const struct jgc_heap_event *begin, const struct jgc_heap_event *end,
			   int64_t *partial_top)
{
	int64_t growth = known_excess(gc->after.old, gc->before.old);
	float sample = end->average.last_sample;

	if (traits_of(jvm)->shares_regions)
		return release_has(jvm->jdk, G1_SURVIVORS_IN_REGIONS)
			       ? g1_promoted_by_regions(jvm, begin, end, partial_top)
			       : known_excess(ordinary_old(&gc->after), ordinary_old(&gc->before));
	/* CMS's pool can be stale during a sweep. The JVM's own sample is not, but is a float. */
	if (traits_of(jvm)->has_free_lists && gc->average_after.known &&
	    end->average.count != begin->average.count && sample != (float)growth && sample >= 0 &&
	    sample < (float)PLAUSIBLE_MAX)
		return llroundf(sample);
	return growth;
}

static bool may_collect_old(const struct jgc_heap_event *begin, const struct jgc_heap_event *end)
{
	__u64 all_pools = end->head.args[JGC_ARG_ALL_POOLS];

	return all_pools == JGC_UNREAD ? value(end, JGC_OLD_REGIONS) < value(begin, JGC_OLD_REGIONS)
				       : all_pools != 0;
}

void gc_decode_collection(struct collection *gc, const struct jvm_identity *jvm,
			  const struct jgc_heap_event *begin, const struct jgc_heap_event *end,
			  const struct young_events *young, int64_t *partial_top)
{
	bool has_regions = traits_of(jvm)->shares_regions;
	/* From JDK 22, a young pause too may take old regions: those that a failure left behind. */
	bool takes_old =
		has_regions && may_collect_old(begin, end) && young->pause_type != G1_PREPARE_MIXED;

	gc->average_before = average_of(begin);
	gc->average_after = average_of(end);
	if (gc->kind == GC_YOUNG) {
		if (takes_old && known_or(young->pause_type, G1_MIXED) == G1_MIXED)
			gc->kind = GC_MIXED;
		gc->outcome = outcome_of(gc, jvm, begin, end, young);
		/* G1 sets its threshold at the start; the others, only once they have succeeded. */
		if (has_regions || gc->outcome == OUTCOME_OK) {
			gc->ages = gc_decode_ages(end);
			gc->threshold = value(end, JGC_THRESHOLD);
		}
		gc->pinned = young->failed && young->all_allocated;
		if (young->failed && !gc->pinned) {
			gc->failed_bytes = young->failed_bytes;
			gc->failed_objects = young->failed_objects;
		}
		if (has_regions && young->computed_threshold) {
			gc->ages_before = young->threshold_ages;
			gc->desired_survivor = known_product(young->threshold_words, WORD);
			if (release_has(jvm->jdk, AGE_TABLE_TAKES_CAPACITY))
				gc->desired_survivor =
					rule_desired_survivor(jvm, gc->desired_survivor);
		}
	}

	int64_t promoted = promoted_of(gc, jvm, begin, end, partial_top);

	/* Copies of old objects cannot be told from promoted ones. */
	if (gc->kind == GC_YOUNG && !takes_old)
		gc->promoted = promoted;
}
