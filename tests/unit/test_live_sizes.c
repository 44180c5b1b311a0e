// SPDX-License-Identifier: MIT
#include "tests/unit/unit.h"
#include "user/tracer/live_sizes.h"

#include "tests/unit/built_heap.h"
#include "user/tracer/old_arrivals.h"

/* The roots' own objects lie below this, in young. */
#define OLD ((uint64_t)MB)

static const struct heap_division contiguous = { .young = { .end = OLD } };
static const struct heap_division regions = { .region = MB };

static struct built_heap heap;
static uint64_t held;
static uint32_t bytes_class;
static struct old_past past;
static struct live_set set;

static void begin(int64_t epoch)
{
	built_heap_init(&heap);
	held = built_static(&heap, built_class(&heap, "App", 0), "held",
			    built_new(&heap, "Object[]"));
	bytes_class = built_class(&heap, "byte[]", 0);
	heap.graph.epoch = epoch;
	heap.graph.epoch_ns = epoch * SECOND;
}

static uint64_t place(uint64_t address, int64_t bytes)
{
	struct graph_object object = { address, bytes_class, bytes - 16 };

	assert_int_equal(graph_add(&heap.graph, &object, NULL, 0), 0);
	return address;
}

static void hold(uint64_t address, int64_t bytes)
{
	built_append(&heap, held, place(address, bytes));
}

/* Step n takes the second before n s. */
static struct old_step *promote(int64_t epoch, uint64_t start, int64_t bytes, int64_t freed)
{
	struct old_span span = { { start, start + bytes }, TENURE_EARLIER, epoch, freed };
	struct old_step step = { epoch - 1, epoch, .from_ns = (epoch - 1) * SECOND,
				 .to_ns = epoch * SECOND };

	assert_true(ARRAY_PUSH(&past.spans, span) && ARRAY_PUSH(&past.steps, step));
	return &past.steps.items[past.steps.count - 1];
}

static void finish(struct heap_division division, struct old_arrivals *arrivals)
{
	set = (struct live_set){ 0 };
	assert_int_equal(built_heap_summarize(&heap, NULL), 0);
	if (arrivals)
		old_arrivals_take(arrivals, &heap.graph, division.young);
	assert_int_equal(
		live_sizes_sum(&set, &heap.graph, division, arrivals ? &arrivals->past : &past), 0);
	built_heap_free(&heap);
	old_past_free(&past);
	past = (struct old_past){ 0 };
}

TEST(soft_referents_are_alive_but_not_strong_and_weak_ones_are_neither)
{
	begin(1);
	promote(1, OLD, 16 * KB, SPAN_NOT_FREED);
	hold(OLD, KB);
	built_append(&heap, held, built_reference(&heap, STRENGTH_SOFT, place(OLD + KB, 2 * KB)));
	built_append(&heap, held,
		     built_reference(&heap, STRENGTH_WEAK, place(OLD + 3 * KB, 4 * KB)));
	place(OLD + 7 * KB, 8 * KB);
	finish(contiguous, NULL);
	assert_int_equal(set.old, KB);
	assert_int_equal(set.soft, 2 * KB);
	assert_int_equal(set.cohorts[0].promoted, 16 * KB);
	assert_int_equal(set.cohorts[0].alive, 3 * KB);
}

TEST(cohorts_widen_with_age_and_leave_no_collection_out)
{
	int64_t promoted = 0;

	begin(FOLLOWED_STEPS);
	for (int i = 1; i <= FOLLOWED_STEPS; i++)
		promote(i, OLD + i * KB, KB, SPAN_NOT_FREED);
	hold(OLD + FOLLOWED_STEPS * KB, 512);
	finish(contiguous, NULL);
	assert_int_equal(live_set_cohorts(&set), PROMOTED_COHORTS);
	assert_int_equal(set.cohorts[0].promoted, KB);
	for (int i = 0; i < PROMOTED_COHORTS; i++) {
		const struct promoted_cohort *cohort = &set.cohorts[i];

		assert_int_equal(cohort->alive, i ? 0 : 512);
		assert_int_equal((cohort->to_ns - cohort->from_ns) / SECOND, cohort->promoted / KB);
		assert_true(!i || cohort->promoted >= cohort[-1].promoted);
		promoted += cohort->promoted;
	}
	assert_int_equal(promoted, FOLLOWED_STEPS * KB);
}

TEST(no_cohort_reaches_back_past_a_full_collection)
{
	begin(3);
	promote(1, OLD, 8 * KB, 2);
	promote(2, OLD, 4 * KB, SPAN_NOT_FREED)->voids_past = true;
	promote(3, OLD + 4 * KB, 2 * KB, SPAN_NOT_FREED);
	hold(OLD, 4 * KB);
	hold(OLD + 4 * KB, KB);
	finish(contiguous, NULL);
	assert_int_equal(set.old, 5 * KB);
	assert_int_equal(live_set_cohorts(&set), 1);
	assert_int_equal(set.cohorts[0].alive, KB);
}

TEST(a_region_that_cleanup_frees_was_dead_and_one_that_is_evacuated_is_unknown)
{
	begin(4);
	promote(1, OLD, MB, 3);
	promote(2, OLD + MB, MB, 4);
	promote(4, OLD + 2 * MB, MB, SPAN_NOT_FREED)->is_moving = true;
	hold(OLD, 64 * KB); /* the first region is eden by now */
	hold(OLD + 2 * MB, MB / 4);
	hold(OLD + 3 * MB, 3 * MB);
	finish(regions, NULL);
	assert_int_equal(live_set_cohorts(&set), 2);
	assert_int_equal(set.cohorts[0].evacuated, MB);
	assert_int_equal(set.cohorts[1].evacuated, 0);
	assert_int_equal(set.cohorts[1].alive, 0);
	assert_in_range(set.young, 64 * KB, 65 * KB);
	assert_int_equal(set.old, MB / 4);
	assert_int_equal(set.regions[LIVENESS_BINS / 4], 1);
	assert_int_equal(set.humongous, 3 * MB);
}

TEST(with_free_lists_an_object_belongs_to_the_trace_that_first_found_it)
{
	struct old_arrivals arrivals = { 0 };

	begin(1);
	hold(OLD, KB);
	hold(OLD + KB, KB);
	finish(contiguous, &arrivals);
	assert_int_equal(live_set_cohorts(&set), 0);

	begin(2);
	hold(OLD, KB);
	hold(OLD + 2 * KB, 2 * KB);
	hold(OLD + 4 * KB, 4 * KB);
	finish(contiguous, &arrivals);
	assert_int_equal(set.cohorts[0].alive, 6 * KB);

	begin(3);
	hold(OLD, KB);
	hold(OLD + KB, 512); /* where the last trace found a dead one */
	hold(OLD + 4 * KB, 4 * KB);
	finish(contiguous, &arrivals);
	assert_int_equal(set.cohorts[0].alive, 512);
	assert_int_equal(set.cohorts[1].alive, 4 * KB);
	assert_int_equal(set.cohorts[1].from_ns, SECOND);
	assert_int_equal(set.cohorts[1].to_ns, 2 * SECOND);
	old_arrivals_free(&arrivals);
}
