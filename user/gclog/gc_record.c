// SPDX-License-Identifier: MIT
#include "user/gclog/gc_record.h"

#include "model/policy/release.h"

#define LARGEST_JDK8_REGION (32 * MB)
/* No scavenge is as quick as this. */
#define REFUSAL_NS (200 * MICROSECOND)
/* Stamps are rounded, and writing the log takes time. */
#define SAME_SAFEPOINT_NS (20 * MILLISECOND)

const struct log_traits *log_traits_of(const struct jvm_identity *jvm)
{
	static const struct log_traits traits[COLLECTORS] = {
		[COLLECTOR_SERIAL] = { .merges_sizes = true },
		[COLLECTOR_PARALLEL] = { .marks_failures = true },
		[COLLECTOR_G1] = { .has_flat_pauses = true },
		[COLLECTOR_ZGC] = { .has_flat_pauses = true },
		[COLLECTOR_SHENANDOAH] = { .has_phases_only = true },
	};

	return &traits[jvm->collector];
}

void gc_record_init(struct gc_record *record, enum gc_kind kind)
{
	record->stamp = UNKNOWN_STAMP;
	record->id = record->eden_target = UNKNOWN;
	collection_init(&record->gc, kind);
	record->heap = record->young = record->eden = unknown_change;
	record->survivor = record->old = record->metaspace = unknown_change;
	for (int i = 0; i < REGION_KINDS; i++)
		record->regions_before[i] = record->regions_after[i] = UNKNOWN;
	record->heap_before = record->heap_after =
		(struct heap_description){ UNKNOWN, UNKNOWN, UNKNOWN, UNKNOWN, UNKNOWN };
	record->in_heap_after = record->in_free_lists = false;
}

static void fill(int64_t *value, int64_t otherwise)
{
	*value = known_or(*value, otherwise);
}

static void fill_with_rest(struct change *part, const struct change *whole,
			   const struct change *other)
{
	fill(&part->before, known_excess(whole->before, other->before));
	fill(&part->after, known_excess(whole->after, other->after));
	fill(&part->capacity, known_excess(whole->capacity, other->capacity));
}

/* Young is eden and a survivor space. */
static void divide_young(struct spaces *spaces, int64_t young)
{
	if (!young)
		spaces->eden = spaces->survivor = 0;
	fill(&spaces->eden, known_excess(young, spaces->survivor));
	fill(&spaces->survivor, known_excess(young, spaces->eden));
}

static enum gc_outcome outcome_of(const struct gc_record *record, const struct jvm_identity *jvm)
{
	const struct change *young = &record->young, *heap = &record->heap;
	bool marks_failures = log_traits_of(jvm)->marks_failures;

	if (known(record->gc.threshold) || (known(young->after) && marks_failures))
		return OUTCOME_OK;
	if (known(young->after) && young->before)
		return young->after == young->before && record->old.after == record->old.before &&
				       (record->eden.after > 0 ||
					young->after > young->capacity / 3 ||
					record->gc.pause_ns < REFUSAL_NS)
			       ? OUTCOME_REFUSED
			       : OUTCOME_OK;
	if (heap->after < heap->before || !young->before)
		return OUTCOME_OK;
	/* With only the heap's totals, a failure looks like a scavenge that freed nothing. */
	return heap->after == heap->before && record->gc.pause_ns < REFUSAL_NS && !marks_failures
		       ? OUTCOME_REFUSED
		       : OUTCOME_NONE;
}

static int64_t survivor_capacity(const struct gc_record *record, const struct gc_record *last,
				 const struct jvm_identity *jvm, const struct log_layout *layout)
{
	int64_t young = record->young.capacity;

	/* Parallel resizes its spaces at every collection, and swaps them. */
	if (traits_of(jvm)->has_size_policy && jvm->adaptive)
		return UNKNOWN;
	if (known(record->heap_before.survivor_capacity) &&
	    record->heap_before.survivor_capacity + record->heap_before.eden_capacity == young)
		return record->heap_before.survivor_capacity;
	if (traits_of(jvm)->has_size_policy)
		return record->gc.desired_survivor;
	if (known(record->gc.desired_survivor) && jvm->target_survivor_percent > 0)
		return plausible(round_up(
			record->gc.desired_survivor * 100 / jvm->target_survivor_percent, KB));
	if (young == last->young.capacity && known(last->gc.capacity.survivor))
		return last->gc.capacity.survivor;
	return known(young) && layout->survivor_ratio > 0
		       ? round_down(young / (layout->survivor_ratio + 1), 64 * KB)
		       : UNKNOWN;
}

/* In JDK 13 to 21, a full collection's "before" sizes may be from before the preceding scavenge. */
static void forget_young_sizes(struct gc_record *record, const struct gc_record *last,
			       const struct jvm_identity *jvm)
{
	if (!log_traits_of(jvm)->merges_sizes || record->gc.kind != GC_FULL ||
	    last->gc.kind != GC_YOUNG || last->gc.outcome == OUTCOME_REFUSED ||
	    record->id != last->id + 1 || known(last->young.after) || !known(record->eden.before))
		return;
	record->young.before = record->eden.before = UNKNOWN;
	record->survivor.before = record->old.before = UNKNOWN;
	record->gc.follows = true;
}

static void complete_generations(struct gc_record *record, const struct gc_record *last,
				 const struct jvm_identity *jvm, const struct log_layout *layout)
{
	struct collection *gc = &record->gc;
	struct change *young = &record->young, *old = &record->old;

	/* A heap's total in megabytes is too coarse to combine with sizes in kilobytes. */
	if (record->heap.grain <= KB) {
		fill_with_rest(old, &record->heap, young);
		fill_with_rest(young, &record->heap, old);
	}
	if (gc->kind == GC_YOUNG && !gc->outcome)
		gc->outcome = outcome_of(record, jvm);
	gc->before.old = old->before;
	gc->after.old = old->after;
	gc->capacity.old = old->capacity;
	gc->before.heap = known_or(known_sum(young->before, old->before), gc->before.heap);
	gc->after.heap = known_or(known_sum(young->after, old->after), gc->after.heap);
	gc->capacity.heap = known_or(known_sum(young->capacity, old->capacity), gc->capacity.heap);
	gc->old_max = known(layout->old_max) ? max64(layout->old_max, old->capacity) : UNKNOWN;
	gc->old_capacity_before = known_or(old->capacity_before, record->heap_before.old_capacity);
	fill(&gc->old_capacity_before, last->gc.capacity.old);
	fill(&gc->capacity.survivor, record->heap_after.survivor_capacity);
	fill(&gc->capacity.survivor, survivor_capacity(record, last, jvm, layout));
	divide_young(&gc->capacity, young->capacity);

	if (known(young->before))
		fill(&gc->before.survivor,
		     known_or(last->gc.after.survivor, record->heap_before.survivor));
	/* When old is too full for a scavenge, allocation overflows from eden into from-space. */
	if (!known(gc->before.eden) && known(gc->capacity.eden) &&
	    !traits_of(jvm)->has_size_policy && young->capacity >= last->young.capacity &&
	    known(gc->before.survivor))
		gc->before.survivor = max64(gc->before.survivor, young->before - gc->capacity.eden);
	divide_young(&gc->before, young->before);
	if (gc->outcome == OUTCOME_OK && known(young->after))
		fill(&gc->after.eden, 0);
	else if (gc->outcome == OUTCOME_REFUSED || gc->outcome == OUTCOME_FAILED ||
		 gc->kind == GC_PAUSE)
		fill(&gc->after.eden, gc->before.eden);
	else if (known(record->heap_after.survivor))
		fill(&gc->after.survivor, record->heap_after.survivor);
	/* A full collection fills old first, and then eden. */
	else if (known(young->after) &&
		 young->after <= known_or(gc->capacity.eden, young->capacity / 2))
		fill(&gc->after.survivor, 0);
	divide_young(&gc->after, young->after);
	if (gc->kind != GC_YOUNG)
		return;
	gc->promoted = gc->outcome == OUTCOME_REFUSED ? 0 : known_excess(old->after, old->before);
	gc->grain = KB;
	if (gc->outcome != OUTCOME_OK) {
		gc->ages = (struct age_table){ 0 };
		gc->threshold = gc->desired_survivor = UNKNOWN;
	} else if (last->gc.outcome == OUTCOME_OK) {
		gc->to_space_before = 0;
	}
}

/* Old includes humongous regions, and archive regions in the releases that have them. */
static int64_t old_regions(const int64_t *counts)
{
	return known_sum(known_sum(counts[OLD_REGIONS], counts[HUMONGOUS_REGIONS]),
			 known_or(counts[ARCHIVE_REGIONS], 0));
}

/* A log that starts mid-run has no header. Regions are over half full on average. */
static int64_t region_from_counts(const struct gc_record *record)
{
	const int64_t *counts = record->regions_before;
	int64_t young = known_sum(counts[EDEN_REGIONS], counts[SURVIVOR_REGIONS]);
	int64_t count = known_sum(young, old_regions(counts)), region = MB;

	if (count <= 0 || !known(record->heap.before))
		return UNKNOWN;
	while (region < record->heap.before / count)
		region *= 2;
	return region;
}

static void count_regions(struct spaces *spaces, const int64_t *counts, int64_t region,
			  int64_t committed)
{
	spaces->eden = known_product(counts[EDEN_REGIONS], region);
	spaces->survivor = known_product(counts[SURVIVOR_REGIONS], region);
	spaces->humongous = known_product(counts[HUMONGOUS_REGIONS], region);
	spaces->old = known_product(old_regions(counts), region);
	spaces->free = known_excess(committed, known_sum(spaces->old, spaces_young(spaces)));
}

/* Where the heap's total is finer than a region, the age table tells how much of it is young. */
static void refine_promoted(struct gc_record *record, const struct gc_record *last, int64_t region)
{
	struct collection *gc = &record->gc;
	int64_t humongous = record->regions_before[HUMONGOUS_REGIONS];
	int64_t grain = max64(record->heap.grain, last->heap.grain);
	int64_t before = known_excess(last->gc.after.heap, ages_from(&last->gc.ages, 1));
	int64_t growth =
		known_excess(known_excess(gc->after.heap, ages_from(&gc->ages, 1)), before);

	if (!known(growth) || grain >= region || gc->outcome != OUTCOME_OK ||
	    humongous != record->regions_after[HUMONGOUS_REGIONS] ||
	    humongous != last->regions_after[HUMONGOUS_REGIONS] ||
	    record->regions_before[OLD_REGIONS] != last->regions_after[OLD_REGIONS])
		return;
	gc->promoted = min64(max64(growth, gc->promoted - region), gc->promoted + region);
	/* PLAB waste is in the heap's total, but not in the age table. */
	gc->grain = min64(region, grain + ages_from(&gc->ages, 1) / 16);
}

static void complete_by_regions(struct gc_record *record, const struct gc_record *last,
				struct jvm_identity *jvm)
{
	struct collection *gc = &record->gc;
	int64_t old_before = record->regions_before[OLD_REGIONS];
	int64_t old_after = record->regions_after[OLD_REGIONS];

	fill(&jvm->region, region_from_counts(record));
	count_regions(&gc->before, record->regions_before, jvm->region,
		      known_or(last->gc.capacity.heap, gc->capacity.heap));
	count_regions(&gc->after, record->regions_after, jvm->region, gc->capacity.heap);
	gc->capacity.eden = known_product(record->eden_target, jvm->region);
	/* From JDK 22, a young pause may take old regions too. */
	if (gc->kind != GC_YOUNG || old_after < old_before || !known(jvm->region))
		return;
	gc->promoted = known_product(known_excess(old_after, old_before), jvm->region);
	gc->grain = jvm->region;
	refine_promoted(record, last, jvm->region);
}

static void complete_by_sizes(struct gc_record *record, const struct jvm_identity *jvm,
			      struct log_layout *layout)
{
	struct collection *gc = &record->gc;
	int64_t sizes =
		gc->before.eden | gc->before.survivor | gc->after.survivor | LARGEST_JDK8_REGION;

	gc->before.old = known_excess(gc->before.heap, spaces_young(&gc->before));
	gc->after.old = known_excess(gc->after.heap, spaces_young(&gc->after));
	if (gc->kind != GC_YOUNG || !known(gc->before.old) || !known(gc->after.old))
		return;
	layout->region_bound =
		min64(known_or(layout->region_bound, INT64_MAX), max64(sizes & -sizes, MB));
	/* Old's growth includes PLAB waste, so limit it to what left young. */
	gc->promoted = min64(known_excess(gc->after.old, gc->before.old),
			     known_excess(spaces_young(&gc->before), spaces_young(&gc->after)));
	/* Eden and the survivors are counted in whole regions. */
	gc->grain = max64(known_or(jvm->region, layout->region_bound),
			  max64(record->heap.grain, record->eden.grain));
	/* Humongous objects were freed, which hides what old gained. */
	if (gc->after.old + gc->grain < gc->before.old)
		gc->promoted = UNKNOWN;
}

/*
 * Before JDK 21, an evacuation failure is logged on a line of its own, which `grep Pause` drops.
 * The heap's totals then show a pause that freed nothing in a full heap.
 */
static bool may_hide_failure(const struct gc_record *record, const struct jvm_identity *jvm)
{
	const struct change *heap = &record->heap;

	return known(record->id) && jvm->jdk < 21 && !record->gc.pinned &&
	       !known(record->regions_after[OLD_REGIONS]) && heap->after >= heap->before &&
	       heap->after >= heap->capacity / 10 * 9;
}

static void complete_g1(struct gc_record *record, const struct gc_record *last,
			struct jvm_identity *jvm, struct log_layout *layout)
{
	struct collection *gc = &record->gc;

	if (known(record->heap_before.heap) && known(record->heap_after.heap)) {
		gc->before.heap = record->heap_before.heap;
		gc->after.heap = record->heap_after.heap;
		record->heap.grain = KB;
	}
	if (gc_copies_young(gc)) {
		if (!gc->outcome && (layout->has_failure_lines || !may_hide_failure(record, jvm)))
			gc->outcome = OUTCOME_OK;
		/* The legacy format prints the age table at the start of the next pause. */
		gc->ages_before = known(record->id) ? last->gc.ages : gc->ages;
		if (!known(record->id))
			gc->ages = (struct age_table){ 0 };
	}
	if (known(record->regions_after[OLD_REGIONS]))
		complete_by_regions(record, last, jvm);
	else
		complete_by_sizes(record, jvm, layout);
	gc->capacity.survivor = gc->after.survivor;
	gc->capacity.old = known_excess(gc->capacity.heap, spaces_young(&gc->capacity));
	gc->old_capacity_before = last->gc.capacity.old;
	gc->old_max = jvm->max_heap;
}

/* No log says so. The signs are that nothing was allocated, and that no time passed. */
static bool is_in_same_safepoint(const struct gc_record *record, const struct gc_record *last)
{
	const char *cause = record->gc.cause;

	return known(last->gc.after.heap) && record->gc.before.heap <= last->gc.after.heap + KB &&
	       stamp_since(record->stamp, last->stamp) <= last->gc.pause_ns + SAME_SAFEPOINT_NS &&
	       (last->gc.kind != GC_FULL || !begins(cause, "System")) &&
	       (!strcmp(cause, last->gc.cause) || !*cause || !*last->gc.cause ||
		begins(cause, "Ergonomics") || begins(cause, "Allocation Failure") ||
		begins(cause, "G1 ") || begins(cause, "Last ditch") || strstr(cause, "Clear Soft"));
}

static struct spaces printed(int64_t eden, int64_t survivor, int64_t metaspace, int64_t heap)
{
	return (struct spaces){ eden, survivor, UNKNOWN, metaspace, UNKNOWN, UNKNOWN, heap };
}

void gc_record_complete(struct gc_record *record, const struct gc_record *last,
			struct jvm_identity *jvm, struct log_layout *layout)
{
	struct collection *gc = &record->gc;
	const struct change *eden = &record->eden, *survivor = &record->survivor;
	const struct change *metaspace = &record->metaspace, *heap = &record->heap;

	forget_young_sizes(record, last, jvm);
	gc->before = printed(eden->before, survivor->before, metaspace->before, heap->before);
	gc->after = printed(eden->after, survivor->after, metaspace->after, heap->after);
	/* Where a log gives only one capacity for metaspace, that is the reserved size. */
	gc->capacity = printed(eden->capacity, survivor->capacity,
			       known(metaspace->capacity_before) || jvm->jdk == OLDEST_JDK
				       ? metaspace->capacity
				       : UNKNOWN,
			       heap->capacity);
	fill(&gc->duration_ns, gc->pause_ns);
	if (traits_of(jvm)->shares_regions) {
		complete_g1(record, last, jvm, layout);
	} else if (may_have_fixed_generations(jvm)) {
		complete_generations(record, last, jvm, layout);
	} else {
		gc->before.old = heap->before;
		gc->after.old = heap->after;
		gc->capacity.old = heap->capacity;
	}
	if (gc->kind == GC_FULL && !gc->follows)
		gc->follows = is_in_same_safepoint(record, last);
}
