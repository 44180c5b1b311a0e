// SPDX-License-Identifier: MIT
#include "tests/unit/unit.h"

#include <string.h>

#include "user/collect/aggregator.h"
#include "user/util/text.h"

#define YOUNG 0
#define OLD 1

static struct aggregator aggregator;
static struct observation seen[64];
static int seen_count;
static struct jgc_heap_event next; /* the running state that each event starts from */

static void keep(void *context, const struct observation *observation)
{
	(void)context;
	seen[seen_count++ % COUNT(seen)] = *observation;
}

static void attach(enum collector collector, int jdk, bool has_symbols)
{
	struct jvm_identity jvm;

	jvm_identity_init(&jvm);
	jvm.collector = collector;
	jvm.jdk = jdk;
	jvm.max_heap = 100 * MB;
	jvm.region = collector == COLLECTOR_G1 ? MB : UNKNOWN;
	aggregator_init(&aggregator, &jvm, 0, has_symbols, (struct sink){ keep, NULL });
	memset(&next, 0xff, sizeof(next));
	next.head.lost = next.head.lost_ends = 0;
	seen_count = 0;
}

static struct jgc_heap_event event(enum jgc_kind kind, int64_t ms, const char *text)
{
	struct jgc_heap_event made = next;

	made.head.kind = kind;
	made.head.time_ns = ms * MILLISECOND;
	made.head.has_heap = kind == JGC_BEGIN || kind == JGC_END || kind == JGC_AGE_TABLE;
	TEXT_COPY(made.head.text, text);
	return made;
}

static void fire(enum jgc_kind kind, int64_t ms, const char *text)
{
	struct jgc_heap_event made = event(kind, ms, text);

	aggregator_take(&aggregator, &made.head);
}

static void edge(enum jgc_kind kind, int64_t ms, int manager, int64_t eden, int64_t old)
{
	struct jgc_heap_event made = event(kind, ms, "Allocation Failure");
	struct jgc_usage *pools = kind == JGC_BEGIN ? made.before : made.after;
	enum collector collector = aggregator.jvm.collector;

	made.head.args[1] = manager;
	made.head.args[2] = !collector_traits[collector].copies_young ? JGC_ROLE_CYCLE
			    : manager == YOUNG			      ? JGC_ROLE_YOUNG
			    : collector == COLLECTOR_CMS	      ? JGC_ROLE_FULL_OR_CYCLE
								      : JGC_ROLE_FULL;
	if (collector_traits[collector].copies_young) {
		pools[JGC_EDEN] = (struct jgc_usage){ eden, 30 * MB, 30 * MB };
		pools[JGC_SURVIVOR] = (struct jgc_usage){ 0, 4 * MB, 4 * MB };
	}
	pools[JGC_OLD] = (struct jgc_usage){ old, 60 * MB, 60 * MB };
	aggregator_take(&aggregator, &made.head);
}

static void safepoint(int64_t ms, int64_t reached_ms, const char *operation)
{
	fire(JGC_SAFEPOINT_BEGIN, ms, "");
	fire(JGC_OPERATION, reached_ms, operation);
}

static void young(int64_t ms, int64_t end_ms, int64_t old_before, int64_t old_after)
{
	edge(JGC_BEGIN, ms, YOUNG, 30 * MB, old_before);
	fire(JGC_AGE_TABLE, end_ms, "");
	edge(JGC_END, end_ms, YOUNG, 0, old_after);
}

static void full(int64_t ms, int64_t end_ms)
{
	edge(JGC_BEGIN, ms, OLD, 30 * MB, 50 * MB);
	edge(JGC_END, end_ms, OLD, 0, 20 * MB);
}

TEST(begin_and_end_become_one_collection_when_the_safepoint_ends)
{
	attach(COLLECTOR_SERIAL, 17, true);
	safepoint(100, 101, "GenCollectForAllocation");
	young(101, 106, 10 * MB, 12 * MB);
	assert_int_equal(seen_count, 0);
	fire(JGC_SAFEPOINT_END, 107, "");
	assert_int_equal(seen_count, 1);
	assert_int_equal(seen[0].uptime_ns, 101 * MILLISECOND);
	assert_int_equal(seen[0].gc.kind, GC_YOUNG);
	assert_int_equal(seen[0].gc.outcome, OUTCOME_OK);
	assert_int_equal(seen[0].gc.pause_ns, 5 * MILLISECOND);
	assert_int_equal(seen[0].gc.promoted, 2 * MB);
	assert_int_equal(seen[0].gc.before.metaspace, UNKNOWN);
	assert_string_equal(seen[0].gc.cause, "Allocation Failure");
}

TEST(pause_over_five_seconds_keeps_its_length)
{
	attach(COLLECTOR_PARALLEL, 21, true);
	full(1000, 10000);
	assert_int_equal(seen[0].gc.pause_ns, 9 * SECOND);
}

TEST(long_time_to_safepoint_is_a_long_safepoint)
{
	attach(COLLECTOR_SERIAL, 17, true);
	safepoint(0, 800, "GenCollectForAllocation");
	young(800, 805, 0, 0);
	fire(JGC_SAFEPOINT_END, 805, "");
	assert_int_equal(seen_count, 2);
	assert_int_equal(seen[0].type, OBSERVED_SAFEPOINT);
	assert_int_equal(seen[0].safepoint.reach_ns, 800 * MILLISECOND);
	assert_int_equal(seen[0].safepoint.stopped_ns, 805 * MILLISECOND);
	assert_string_equal(seen[0].safepoint.operation, "GenCollectForAllocation");
}

TEST(long_collection_is_no_long_safepoint)
{
	attach(COLLECTOR_SERIAL, 17, true);
	safepoint(0, 1, "GenCollectFull");
	full(1, 500);
	fire(JGC_SAFEPOINT_END, 501, "");
	assert_int_equal(seen_count, 1);
}

TEST(failures_of_several_workers_are_merged)
{
	attach(COLLECTOR_PARALLEL, 17, true);
	safepoint(0, 0, "ParallelGCFailedAllocation");
	edge(JGC_BEGIN, 0, YOUNG, 30 * MB, 50 * MB);
	next.head.args[1] = 100;
	next.head.args[2] = 3;
	fire(JGC_FAILURE, 1, "");
	fire(JGC_FAILURE, 1, "");
	edge(JGC_END, 2, YOUNG, 30 * MB, 60 * MB);
	full(2, 9);
	fire(JGC_SAFEPOINT_END, 9, "");
	assert_int_equal(seen_count, 2);
	assert_int_equal(seen[0].gc.outcome, OUTCOME_FAILED);
	assert_int_equal(seen[0].gc.failed_bytes, 1600);
	assert_int_equal(seen[0].gc.failed_objects, 6);
	assert_true(seen[1].gc.follows);
}

static struct collection g1_pause_that_leaves_objects(bool allocation_failed)
{
	attach(COLLECTOR_G1, 25, true);
	safepoint(0, 0, "G1CollectForAllocation");
	edge(JGC_BEGIN, 0, YOUNG, 30 * MB, 10 * MB);
	next.head.args[1] = 100;
	fire(JGC_FAILURE, 1, "");
	next.head.args[1] = allocation_failed;
	fire(JGC_PAUSE_END, 1, "");
	edge(JGC_END, 2, YOUNG, 0, 11 * MB);
	fire(JGC_SAFEPOINT_END, 2, "");
	return seen[0].gc;
}

TEST(pinned_regions_alone_are_no_failure)
{
	struct collection pinned = g1_pause_that_leaves_objects(false);
	struct collection failed = g1_pause_that_leaves_objects(true);

	assert_true(pinned.pinned && pinned.outcome == OUTCOME_OK);
	assert_int_equal(pinned.failed_bytes, UNKNOWN);
	assert_true(!failed.pinned && failed.outcome == OUTCOME_FAILED);
}

TEST(without_symbols_a_g1_pause_is_only_ok_with_regions_to_spare)
{
	for (int humongous = 0; humongous <= 60; humongous += 60) {
		attach(COLLECTOR_G1, 17, false);
		next.values[JGC_OLD_REGIONS] = 10;
		next.values[JGC_HUMONGOUS_REGIONS] = humongous;
		safepoint(0, 0, "G1CollectForAllocation");
		young(0, 1, 10 * MB + humongous * MB / 2, 10 * MB + humongous * MB / 2);
		fire(JGC_SAFEPOINT_END, 1, "");
		assert_int_equal(seen[0].gc.outcome, humongous ? OUTCOME_NONE : OUTCOME_OK);
	}
}

TEST(refusal_is_kept_apart_from_failure_with_or_without_symbols)
{
	for (int has_symbols = 0; has_symbols <= 1; has_symbols++) {
		attach(COLLECTOR_SERIAL, 17, has_symbols);
		edge(JGC_BEGIN, 0, YOUNG, 30 * MB, 50 * MB);
		edge(JGC_END, 0, YOUNG, 30 * MB, 50 * MB);
		edge(JGC_BEGIN, 1, YOUNG, 30 * MB, 50 * MB);
		if (has_symbols)
			fire(JGC_FAILURE, 1, "");
		edge(JGC_END, 2, YOUNG, 30 * MB, 60 * MB);
		assert_int_equal(seen[0].gc.outcome, OUTCOME_REFUSED);
		assert_int_equal(seen[1].gc.outcome, OUTCOME_FAILED);
	}
}

static void begin_cms_cycle(void)
{
	attach(COLLECTOR_CMS, 8, true);
	safepoint(0, 0, "CMS_Initial_Mark");
	edge(JGC_BEGIN, 0, OLD, MB, 50 * MB);
	fire(JGC_SAFEPOINT_END, 2, "");
}

TEST(young_collection_nests_inside_a_cms_cycle)
{
	begin_cms_cycle();
	safepoint(10, 10, "GenCollectForAllocation");
	young(10, 12, 50 * MB, 51 * MB);
	fire(JGC_SAFEPOINT_END, 12, "");
	edge(JGC_END, 90, OLD, MB, 20 * MB);
	assert_int_equal(seen_count, 3);
	assert_int_equal(seen[0].gc.kind, GC_PAUSE);
	assert_int_equal(seen[0].gc.pause_ns, 2 * MILLISECOND);
	assert_int_equal(seen[1].gc.kind, GC_YOUNG);
	assert_int_equal(seen[2].gc.kind, GC_CYCLE);
	assert_int_equal(seen[2].gc.pause_ns, UNKNOWN);
	assert_int_equal(seen[2].gc.duration_ns, 90 * MILLISECOND);
}

TEST(abandoned_cms_cycle_does_not_lengthen_the_full_collection)
{
	begin_cms_cycle();
	safepoint(50, 50, "GenCollectForAllocation");
	fire(JGC_MODE_FAILURE, 50, "");
	full(50, 70);
	fire(JGC_SAFEPOINT_END, 70, "");
	assert_int_equal(seen_count, 2);
	assert_int_equal(seen[1].gc.kind, GC_FULL);
	assert_int_equal(seen[1].gc.pause_ns, 20 * MILLISECOND);
	assert_true(seen[1].gc.concurrent_mode_failure);
}

TEST(sweep_that_ends_inside_a_full_collection_does_not_end_that)
{
	begin_cms_cycle();
	safepoint(50, 50, "GenCollectForAllocation");
	edge(JGC_BEGIN, 50, OLD, 30 * MB, 50 * MB);
	next.head.args[0]--;
	edge(JGC_END, 51, OLD, 30 * MB, 45 * MB);
	next.head.args[0]++;
	fire(JGC_MODE_FAILURE, 52, "");
	edge(JGC_END, 70, OLD, 0, 20 * MB);
	fire(JGC_SAFEPOINT_END, 70, "");
	assert_int_equal(seen_count, 2);
	assert_int_equal(seen[1].gc.pause_ns, 20 * MILLISECOND);
	assert_int_equal(seen[1].gc.after.old, 20 * MB);
	assert_true(seen[1].gc.concurrent_mode_failure);
}

TEST(sweep_during_a_young_collection_does_not_hide_promotion)
{
	attach(COLLECTOR_CMS, 8, true);
	next.average = (struct jgc_average){ 1, 5, 50, 0, (float)MB, 1, 0, 3 };
	edge(JGC_BEGIN, 0, YOUNG, 30 * MB, 50 * MB);
	next.average.count++;
	edge(JGC_END, 1, YOUNG, 0, 40 * MB);
	assert_int_equal(seen[0].gc.promoted, MB);
	/* One that the JVM takes no sample of, as after a critical JNI section. */
	young(2, 3, 40 * MB, 43 * MB);
	assert_int_equal(seen[1].gc.promoted, 3 * MB);
}

TEST(attach_in_mid_collection_is_neither_a_collection_nor_a_loss)
{
	attach(COLLECTOR_SERIAL, 17, true);
	fire(JGC_AGE_TABLE, 1, "");
	edge(JGC_END, 1, YOUNG, 0, MB);
	fire(JGC_SAFEPOINT_END, 5000, "");
	assert_int_equal(seen_count, 0);
	young(6000, 6001, MB, MB);
	assert_int_equal(seen_count, 1);
}

TEST(ends_on_both_sides_of_a_gap_are_never_paired)
{
	attach(COLLECTOR_SERIAL, 17, true);
	safepoint(0, 0, "GenCollectForAllocation");
	edge(JGC_BEGIN, 0, YOUNG, 30 * MB, MB);
	next.head.lost = 20;
	next.head.lost_ends = 3;
	edge(JGC_END, 900, YOUNG, 0, 40 * MB);
	fire(JGC_SAFEPOINT_END, 900, "");
	young(1000, 1001, 40 * MB, 41 * MB);
	assert_int_equal(seen_count, 3);
	assert_int_equal(seen[0].type, OBSERVED_LOSS);
	assert_int_equal(seen[0].loss.events, 20);
	assert_int_equal(seen[0].loss.collections + seen[1].loss.collections, 4);
	assert_int_equal(seen[2].gc.promoted, MB);
}

TEST(begin_without_an_end_is_counted)
{
	attach(COLLECTOR_SERIAL, 17, true);
	edge(JGC_BEGIN, 0, YOUNG, 30 * MB, MB);
	young(10, 11, MB, MB);
	assert_int_equal(seen[0].loss.collections, 1);
	assert_int_equal(seen[1].gc.pause_ns, MILLISECOND);
}

TEST(death_at_a_safepoint_keeps_its_collections_and_the_last_loss)
{
	attach(COLLECTOR_SERIAL, 17, true);
	safepoint(0, 0, "GenCollectForAllocation");
	young(0, 1, 0, 0);
	aggregator_finish(&aggregator, &(struct jgc_event){ .time_ns = SECOND, .lost = 2 });
	assert_int_equal(seen_count, 2);
	assert_int_equal(seen[0].type, OBSERVED_GC);
	assert_int_equal(seen[1].loss.events, 2);
}

TEST(freed_humongous_objects_do_not_count_against_promotion)
{
	attach(COLLECTOR_G1, 17, true);
	next.head.args[4] = 0;
	next.values[JGC_HUMONGOUS_REGIONS] = 8;
	edge(JGC_BEGIN, 0, YOUNG, 30 * MB, 20 * MB);
	next.values[JGC_HUMONGOUS_REGIONS] = 1;
	edge(JGC_END, 1, YOUNG, 0, 15 * MB);
	assert_int_equal(seen[0].gc.promoted, 2 * MB);
	next.head.args[4] = 1;
	young(2, 3, 15 * MB, 9 * MB);
	assert_int_equal(seen[1].gc.kind, GC_MIXED);
	assert_int_equal(seen[1].gc.promoted, UNKNOWN);
}

TEST(g1_on_jdk_8_is_measured_by_its_regions)
{
	attach(COLLECTOR_G1, 8, true);
	next.head.args[4] = 0;
	next.values[JGC_OLD_REGIONS] = 5;
	next.values[JGC_PARTIAL_END] = 9 * MB;
	next.values[JGC_PARTIAL_TOP] = 9 * MB - 100 * KB;
	edge(JGC_BEGIN, 0, YOUNG, 30 * MB, 20 * MB);
	next.values[JGC_OLD_REGIONS] = 6;
	next.values[JGC_PARTIAL_TOP] = 8 * MB + 50 * KB;
	edge(JGC_END, 1, YOUNG, 0, 19 * MB);
	assert_int_equal(seen[0].gc.promoted, 150 * KB);
}

TEST(shenandoah_full_collection_is_no_concurrent_cycle)
{
	attach(COLLECTOR_SHENANDOAH, 17, true);
	edge(JGC_BEGIN, 0, 0, 0, 60 * MB);
	safepoint(1, 1, "Shenandoah Full GC");
	fire(JGC_SAFEPOINT_END, 31, "");
	edge(JGC_END, 32, 0, 0, 10 * MB);
	assert_int_equal(seen_count, 1);
	assert_int_equal(seen[0].gc.kind, GC_FULL);
	assert_int_equal(seen[0].gc.pause_ns, 30 * MILLISECOND);
	assert_int_equal(seen[0].gc.after.heap, 10 * MB);
	assert_int_equal(seen[0].gc.after.eden, UNKNOWN);
}

static void fire_in(int64_t tid, enum jgc_kind kind, int64_t ms)
{
	next.head.args[JGC_STALL_TID] = tid;
	fire(kind, ms, "");
}

TEST(shenandoah_stalls_are_timed_by_thread)
{
	attach(COLLECTOR_SHENANDOAH, 17, true);
	fire_in(6, JGC_STALL_END, 0);
	fire_in(7, JGC_STALL_BEGIN, 1);
	fire_in(8, JGC_STALL_BEGIN, 2);
	fire_in(9, JGC_STALL_BEGIN, 3);
	fire_in(8, JGC_STALL_END, 10);
	fire_in(7, JGC_STALL_END, 11);
	aggregator_finish(&aggregator, &next.head);
	assert_int_equal(seen_count, 3);
	assert_int_equal(seen[0].stall.stalled_ns, 8 * MILLISECOND);
	assert_int_equal(seen[1].stall.stalled_ns, 10 * MILLISECOND);
	assert_int_equal(seen[2].stall.tid, 9);
	assert_int_equal(seen[2].stall.stalled_ns, UNKNOWN);
}

TEST(a_cycle_peaks_at_the_fullest_of_its_safepoints)
{
	attach(COLLECTOR_ZGC, 25, true);
	edge(JGC_BEGIN, 0, 0, 0, 30 * MB);
	for (int64_t part = 20 * MB; part > 0; part -= 10 * MB) {
		next.head.args[1] = next.head.args[2] = part;
		fire(JGC_SAFEPOINT_BEGIN, 1, "");
		fire(JGC_SAFEPOINT_END, 1, "");
	}
	edge(JGC_END, 9, 0, 0, 10 * MB);
	assert_int_equal(seen_count, 1);
	assert_int_equal(seen[0].gc.peak, 40 * MB);
}

TEST(any_order_of_events_gives_sane_collections)
{
	uint64_t seed = 1;

	for (int i = 0; i < 200000; i++) {
		enum jgc_kind kind = next_random(&seed) % (JGC_END + 1);

		if (i % 500 == 0)
			attach(1 + next_random(&seed) % (COLLECTORS - 1), 8 + i % 18, i % 3);
		next.values[next_random(&seed) % JGC_VALUES] = next_random(&seed) << i % 30;
		next.head.lost += next_random(&seed) % 50 == 0;
		seen_count = 0;
		if (kind >= JGC_BEGIN)
			edge(kind, i, (int)(next_random(&seed) % 2), 0,
			     (int64_t)next_random(&seed));
		else
			fire(kind, i, i % 2 ? "ShenandoahFullGC" : "CMS_Final_Remark");
		for (const struct observation *at = seen; at < seen + seen_count; at++)
			if (at->type == OBSERVED_GC)
				assert_true(at->gc.promoted >= UNKNOWN &&
					    known(at->gc.pause_ns) == (at->gc.kind != GC_CYCLE));
	}
}
