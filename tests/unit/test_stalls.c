// SPDX-License-Identifier: MIT
/* ZGC and Shenandoah: the forecast of stalls, its score, and their lines of text. */
#include <stdlib.h>
#include <string.h>

#include "tests/unit/unit.h"
#include "user/gclog/reader.h"
#include "user/output/gc_lines.h"
#include "user/util/text.h"

#define HEAP_MB 1000

static struct analysis analysis;
static struct gc_lines lines;
static char text[64 * KB];
static int64_t now_ms;

static const struct stall_risk *const risk = &analysis.forecast.stall_risk;
static const struct stall_score *const score = &analysis.stall_forecaster.scorer.score;

static void take(__attribute__((unused)) void *context, const struct observation *observation)
{
	analysis_take(&analysis, observation);
	gc_lines_take(&lines, observation, &analysis);
	fflush(lines.page.out);
}

static struct observation observed(enum observation_type type)
{
	return (struct observation){ type, UNKNOWN, now_ms * MILLISECOND };
}

static void open_page(void)
{
	if (lines.page.out)
		fclose(lines.page.out);
	memset(text, 0, sizeof(text));
	lines = (struct gc_lines){ { fmemopen(text, sizeof(text), "w"), .columns = 300 } };
	now_ms = 0;
}

static void attach(enum collector collector, int64_t paces)
{
	open_page();

	struct observation jvm = observed(OBSERVED_JVM);

	jvm_identity_init(&jvm.jvm);
	jvm.jvm.collector = collector;
	jvm.jvm.origin = ORIGIN_USDT;
	jvm.jvm.unseen_events = 0;
	jvm.jvm.max_heap = HEAP_MB * MB;
	jvm.jvm.paces = paces;
	take(NULL, &jvm);
}

static void pause_for(int64_t us, enum generation generation)
{
	struct observation pause = observed(OBSERVED_GC);

	collection_init(&pause.gc, GC_PAUSE);
	pause.gc.pause_ns = pause.gc.duration_ns = us * MICROSECOND;
	pause.gc.generation = generation;
	TEXT_COPY(pause.gc.phase, "Mark End");
	take(NULL, &pause);
}

/* It ends now. Sizes are megabytes. */
static void end_cycle(enum generation generation, int64_t ms, int64_t before, int64_t peak,
		      int64_t after)
{
	struct observation end = observed(OBSERVED_GC);

	collection_init(&end.gc, GC_CYCLE);
	end.gc.generation = generation;
	end.gc.duration_ns = ms * MILLISECOND;
	end.gc.before.heap = before * MB;
	end.gc.peak = known_product(peak, MB);
	end.gc.after.heap = after * MB;
	take(NULL, &end);
}

/* Cycles of a second, after `idle_s` each, while the program allocates `rate` megabytes a second.
 */
static void run(int cycles, int64_t live, int64_t rate, int64_t idle_s)
{
	for (int i = 0; i < cycles; i++) {
		int64_t before = live + rate + rate * idle_s;

		now_ms += 1000 * (idle_s + 1);
		end_cycle(GENERATION_BOTH, 1000, before, before + rate, live + rate);
	}
}

static void stall_for(int64_t ms, int64_t tid, const char *thread)
{
	struct observation stall = observed(OBSERVED_STALL);

	stall.stall = (struct stall){ known_product(ms, MILLISECOND), tid };
	TEXT_COPY(stall.stall.thread, thread);
	take(NULL, &stall);
}

static void finish(void)
{
	struct observation end = observed(OBSERVED_END);

	take(NULL, &end);
}

static int count_of(const char *words)
{
	int count = 0;

	for (const char *at = text; (at = strstr(at, words)); at++)
		count++;
	return count;
}

TEST(the_rate_counts_what_a_cycle_hides)
{
	attach(COLLECTOR_ZGC, UNKNOWN);
	assert_true(isnan(risk->p_stall));
	run(20, 200, 100, 0);
	assert_int_equal(risk->alloc_rate / KB, 100 * KB);
	assert_int_equal(risk->cycle_ns, SECOND);
	assert_int_equal(risk->free, 700 * MB);
	assert_false(risk->warn);
}

TEST(a_collector_that_waits_until_the_heap_is_nearly_full_is_healthy)
{
	attach(COLLECTOR_ZGC, UNKNOWN);
	run(50, 200, 10, 76);
	assert_true(risk->p_stall < 0.01);
	assert_int_equal(count_of("WARNING"), 0);
}

TEST(much_live_data_with_little_allocation_is_healthy)
{
	attach(COLLECTOR_ZGC, UNKNOWN);
	run(50, 900, 10, 0);
	assert_int_equal(count_of("WARNING"), 0);
}

TEST(a_rising_rate_is_warned_of_once_and_before_the_heap_fills)
{
	attach(COLLECTOR_ZGC, UNKNOWN);
	/* The peak reaches the limit at 300. */
	for (int64_t rate = 20; rate < 300; rate += 20)
		run(1, 400, rate, 0);
	assert_true(risk->warn);
	assert_int_equal(count_of("WARNING"), 1);
	assert_int_equal(count_of("risk of an allocation stall in the next cycle"), 1);
	run(3, 400, 20, 20);
	assert_false(risk->warn);
}

TEST(the_pacer_lowers_the_risk)
{
	attach(COLLECTOR_SHENANDOAH, 0);
	run(10, 500, 200, 0);

	double unpaced = risk->p_stall;

	attach(COLLECTOR_SHENANDOAH, 1);
	run(10, 500, 200, 0);
	assert_true(risk->p_stall < unpaced / 2);
}

TEST(a_cycle_that_spans_young_ones_does_not_set_their_length)
{
	attach(COLLECTOR_ZGC, UNKNOWN);
	for (int i = 0; i < 10; i++) {
		now_ms += 1000;
		end_cycle(GENERATION_YOUNG, 10, 600, 605, 500);
	}
	end_cycle(GENERATION_BOTH, 9500, 500, 605, 300);
	assert_true(analysis.gc_result.has_stall_forecast);
	assert_int_equal(risk->cycle_ns, 10 * MILLISECOND);
	assert_int_equal(risk->free, 700 * MB);
}

TEST(without_a_peak_the_rate_between_cycles_holds)
{
	attach(COLLECTOR_ZGC, UNKNOWN);
	for (int i = 0; i < 30; i++) {
		now_ms += 3000;
		end_cycle(GENERATION_BOTH, 1000, 500, UNKNOWN, 300);
	}
	assert_in_range(risk->alloc_rate, 99 * MB, 100 * MB);
}

TEST(a_run_is_scored_by_the_forecast_before_its_first_stall_began)
{
	attach(COLLECTOR_ZGC, UNKNOWN);
	run(5, 200, 10, 0);
	run(1, 950, 25, 0);
	assert_true(risk->warn);
	/* It ends after the warning, but began before it. */
	now_ms += 10;
	stall_for(500, 7, "a");
	assert_memory_equal(score, &((struct stall_score){ 1, 0, 1, 1 }), sizeof(*score));
	run(STALL_RUN_GAP, 950, 25, 0);
	stall_for(0, 7, "a");
	assert_memory_equal(score, &((struct stall_score){ 1, 0, 4, 2 }), sizeof(*score));
	run(STALL_RUN_GAP + 1, 950, 25, 0);
	stall_for(0, 7, "a");
	stall_for(0, 8, "b");
	finish();
	assert_int_equal(count_of("a cycle ahead: 1 of 2; false alarms: 5 of 8 warnings"), 1);
}

TEST(a_stall_that_outlasts_the_kept_forecasts_is_one_run)
{
	attach(COLLECTOR_ZGC, UNKNOWN);
	run(3 * STALL_SCORE_FORECASTS, 950, 25, 0);
	stall_for(now_ms, 7, "a");
	assert_int_equal(score->runs, 1);
	assert_int_equal(score->warnings_right, STALL_SCORE_FORECASTS);
}

TEST(short_pauses_go_into_the_row_of_their_own_cycle)
{
	attach(COLLECTOR_ZGC, UNKNOWN);
	now_ms = 100;
	pause_for(7, GENERATION_BOTH);
	now_ms = 200;
	pause_for(20, GENERATION_YOUNG);
	pause_for(30, GENERATION_YOUNG);
	end_cycle(GENERATION_YOUNG, 50, 500, 510, 300);
	pause_for(2000, GENERATION_BOTH);
	end_cycle(GENERATION_BOTH, 150, 500, 510, 200);
	pause_for(9, GENERATION_YOUNG);
	finish();
	assert_int_equal(count_of(" 50us  50ms   500M>300M  510M"), 1);
	assert_int_equal(count_of(" pause all   Mark End "), 1);
	assert_int_equal(count_of(" pause young "), 0);
	assert_int_equal(count_of("2.0ms 150ms"), 1);
	assert_int_equal(count_of("1 short pause (9.0us) of a cycle that was not seen whole"), 1);
	assert_int_equal(count_of("2 concurrent cycles (1 young, 1 whole heap)"), 1);
}

TEST(the_stalls_of_a_cycle_share_a_line)
{
	attach(COLLECTOR_ZGC, UNKNOWN);
	now_ms = 500;
	stall_for(10, 7, "web-1");
	stall_for(40, 8, "web-2");
	stall_for(20, 7, "web-1");
	assert_int_equal(count_of("STALL"), 0);
	run(1, 200, 10, 0);
	assert_int_equal(count_of("3 ALLOCATION STALLS, 70ms: web-2 (40ms), web-1 (30ms)\n"), 1);
	stall_for(UNKNOWN, 9, "");
	for (int i = 0; i < 2; i++)
		stall_lines_tick(&lines.stalls, &lines.page);
	fflush(lines.page.out);
	assert_int_equal(count_of("ALLOCATION STALL: tid 9 waited for the collector"), 1);
	finish();
	assert_int_equal(count_of("at least 70ms in all, the longest 40ms"), 1);
}

TEST(the_thread_that_stalls_most_is_kept_among_thousands)
{
	static struct stall_totals totals;

	stall_totals_init(&totals);
	for (int64_t tid = 100; tid < 100 + 10 * STALL_TOTALS_THREADS; tid++) {
		stall_totals_take(&totals, &(struct stall){ 10, tid, "brief" });
		stall_totals_take(&totals, &(struct stall){ 1, 7, "steady" });
	}
	assert_string_equal(totals.most[0].name, "steady");
	assert_int_equal(totals.stalled_ns, 110 * STALL_TOTALS_THREADS);
	assert_true(totals.has_evicted);
}

static void read_log(const char *log_text)
{
	struct gclog *log = gclog_create((struct sink){ take, NULL });
	struct fault fault;

	open_page();
	do {
		gclog_begin_file(log, "gc.log", false);
		assert_int_equal(gclog_feed(log, log_text, strlen(log_text), &fault), 0);
		gclog_end_file(log);
	} while (gclog_end_pass(log, &fault) > 0);
	gclog_close(log);
}

TEST(the_log_of_zgc_has_the_peak_and_the_stalled_threads)
{
	read_log("[0.001s][info][gc] Using The Z Garbage Collector\n"
		 "[1.000s][info][gc] GC(0) Minor Collection (Allocation Rate)\n"
		 "[1.050s][info][gc] Allocation Stall (pool (a)) 12.000ms\n"
		 "[1.090s][info][gc,heap] GC(0) y:      Used:  50M (50%)  60M (60%)  55M (55%)  "
		 "40M (40%)  64M (64%)  40M (40%)\n"
		 "[1.090s][info][gc,heap] GC(0) y:      Used:  50M (50%)  70M (70%)  55M (55%)  "
		 "40M (40%)\n"
		 "[1.100s][info][gc] GC(0) Minor Collection (Allocation Rate) 50M(50%)->40M(40%) "
		 "0.100s\n");
	assert_int_equal(count_of("ALLOCATION STALL: pool (a) waited 12ms"), 1);
	assert_int_equal(count_of("cycle young"), 1);
	assert_int_equal(count_of("50.0M>40.0M 64.0M"), 1);
}

TEST(the_log_of_shenandoah_gives_a_lower_bound_of_its_stalls)
{
	read_log("[0.001s][info][gc] Using Shenandoah\n"
		 "[1.000s][info][gc] Failed to allocate TLAB, 256K\n"
		 "[1.030s][info][gc] GC(0) Pause Degenerated GC (Mark) 95M->40M(100M) 25.000ms\n");
	assert_int_equal(count_of("at least 1 allocation stall"), 1);
	assert_int_equal(count_of("at least 30ms"), 1);
}

TEST(no_allocation_is_estimated_for_the_time_of_a_stall)
{
	attach(COLLECTOR_ZGC, 0);
	run(2, 400, 100, 1);

	int64_t earlier = analysis.totals.allocated;

	now_ms += 2000;
	stall_for(750, 1, "a");
	stall_for(700, 2, "b");
	end_cycle(GENERATION_BOTH, 1000, 600, UNKNOWN, 500);
	assert_int_equal(analysis.totals.allocated - earlier, 125 * MB);
	run(1, 400, 100, 1);
	assert_int_equal(analysis.totals.allocated - earlier, 325 * MB);
}
