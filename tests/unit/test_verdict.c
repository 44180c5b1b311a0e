// SPDX-License-Identifier: MIT
/* The verdict on made-up runs of a G1 service with a heap of 4G. */
#include "tests/unit/unit.h"

#include <math.h>

#include "user/output/run_report.h"
#include "user/util/text.h"

#define EPOCH_NS (1700000000 * SECOND)

static struct run_report *report;

static struct observation at(enum observation_type type, double seconds)
{
	int64_t uptime_ns = llround(seconds * SECOND);

	return (struct observation){ type, EPOCH_NS + uptime_ns, uptime_ns };
}

static void begin_on(enum collector collector)
{
	struct observation jvm = at(OBSERVED_JVM, 0);

	if (report)
		run_report_free(report);
	report = run_report_create();
	jvm_identity_init(&jvm.jvm);
	jvm.jvm.collector = collector;
	jvm.jvm.jdk = 17;
	jvm.jvm.pid = 4242;
	jvm.jvm.max_heap = 4 * GB;
	run_report_take(report, &jvm);
}

static void begin(void)
{
	begin_on(COLLECTOR_G1);
}

static struct observation collection(enum gc_kind kind, double seconds, int64_t millis, int64_t old)
{
	struct observation gc = at(OBSERVED_GC, seconds);

	collection_init(&gc.gc, kind);
	TEXT_COPY(gc.gc.cause, "G1 Evacuation Pause");
	gc.gc.outcome = gc_kind_is_young(kind) ? OUTCOME_OK : OUTCOME_NONE;
	gc.gc.pause_ns = millis * MILLISECOND;
	gc.gc.after.old = gc.gc.after.heap = old;
	return gc;
}

static void collect(enum gc_kind kind, double seconds, int64_t millis, int64_t old)
{
	struct observation gc = collection(kind, seconds, millis, old);

	run_report_take(report, &gc);
}

static void pause_named(const char *phase, double seconds, int64_t millis, int64_t old)
{
	struct observation gc = collection(GC_PAUSE, seconds, millis, old);

	TEXT_COPY(gc.gc.phase, phase);
	run_report_take(report, &gc);
}

/* A young pause every four seconds. */
static void run(int from, int to, int64_t millis)
{
	for (int second = from; second < to; second += 4)
		collect(GC_YOUNG, second, millis, GB);
}

static void sample(double seconds, int64_t threads, int64_t metaspace, int64_t gc_cpu_ns)
{
	struct observation now = at(OBSERVED_SAMPLE, seconds);

	now.sample = (struct sample){ .threads = threads, .classes = UNKNOWN, .limits = no_limits };
	now.sample.occupancy.used.metaspace = metaspace;
	now.sample.cpu_ns[ROLE_GC] = gc_cpu_ns;
	run_report_take(report, &now);
}

/* The state, then the findings in their order. */
static const char *verdict_after(double seconds, struct ending ending)
{
	static char words[512];
	struct observation end = at(OBSERVED_END, seconds);

	end.end = ending;
	run_report_take(report, &end);
	TEXT_COPY(words, report->diagnosis.state);
	for (int i = 0; i < report->diagnosis.count; i++)
		TEXT_ADD(words, " %s", report->diagnosis.findings[i].id);
	return words;
}

static const char *verdict(double seconds)
{
	return verdict_after(seconds, (struct ending){ ENDING_RUNNING });
}

static const struct diagnosis_finding *finding(int rank)
{
	return &report->diagnosis.findings[rank];
}

TEST(short_pauses_over_a_level_old_are_healthy)
{
	begin();
	run(4, 3600, 180);
	assert_string_equal(verdict(3600), "healthy");
}

TEST(a_run_without_collections_is_inconclusive)
{
	begin();
	assert_string_equal(verdict(3600), "inconclusive");
}

TEST(one_pause_of_a_second_is_a_finding_with_its_time)
{
	begin();
	collect(GC_YOUNG, 50, 1000, GB);
	assert_string_equal(verdict(51), "problems long_pause");
	assert_int_equal(finding(0)->period.from.time_ns, EPOCH_NS + 50 * SECOND);
	assert_int_equal(finding(0)->period.to.uptime_ns, 51 * SECOND);
}

TEST(collections_in_one_safepoint_make_one_pause)
{
	struct observation full = collection(GC_FULL, 100.6, 600, GB);
	struct observation safepoint = at(OBSERVED_SAFEPOINT, 100);

	full.gc.follows = true;
	safepoint.safepoint = (struct safepoint){ "", 0, 1220 * MILLISECOND, 1200 * MILLISECOND };
	for (int safepoint_is_first = 0; safepoint_is_first < 2; safepoint_is_first++) {
		begin_on(COLLECTOR_PARALLEL);
		if (safepoint_is_first)
			run_report_take(report, &safepoint);
		collect(GC_YOUNG, 100, 600, GB);
		run_report_take(report, &full);
		if (!safepoint_is_first)
			run_report_take(report, &safepoint);
		assert_string_equal(verdict(200), "problems long_pause");
		assert_int_equal(report->state.evidence.pauses.long_ones.count, 1);
	}
}

TEST(lost_collections_hide_no_long_pause)
{
	struct observation loss = at(OBSERVED_LOSS, 500);
	static const struct {
		int64_t pause_ns;
		const char *verdict;
	} cases[] = { { 100 * MILLISECOND, "healthy" },
		      { 1500 * MILLISECOND, "inconclusive" },
		      { UNKNOWN, "inconclusive" },
		      { 9 * SECOND, "problems long_pause" } };

	for (size_t i = 0; i < COUNT(cases); i++) {
		begin();
		run(4, 400, 20);
		loss.loss = (struct loss){ 3, 3, cases[i].pause_ns };
		run_report_take(report, &loss);
		assert_string_equal(verdict(500), cases[i].verdict);
	}
}

TEST(a_busy_minute_in_a_quiet_day_is_found_with_its_times)
{
	begin();
	run(4, 40000, 30);
	run(40000, 40060, 600);
	run(40060, 86400, 30);
	assert_string_equal(verdict(86400), "problems gc_overhead");
	assert_int_equal(finding(0)->period.from.uptime_ns, 40000 * SECOND);
	assert_int_equal(finding(0)->period.to.uptime_ns, 40056600 * MILLISECOND);
}

TEST(a_tenth_of_the_time_is_the_threshold)
{
	begin();
	run(4, 600, 370);
	assert_string_equal(verdict(600), "healthy");
	begin();
	run(4, 600, 410);
	assert_string_equal(verdict(600), "problems gc_overhead");
}

TEST(a_quick_series_of_mixed_pauses_is_no_overhead)
{
	begin();
	run(4, 600, 100);
	for (int i = 0; i < 8; i++)
		collect(GC_MIXED, 600 + i * 0.5, 200, GB);
	run(608, 1200, 100);
	assert_string_equal(verdict(1200), "healthy");
}

TEST(a_concurrent_collector_that_stops_the_world_is_a_finding)
{
	begin();
	run(4, 600, 20);
	collect(GC_FULL, 600, 300, GB);
	assert_string_equal(verdict(600), "problems full_gc");
	begin_on(COLLECTOR_SHENANDOAH);
	pause_named("Degenerated GC", 100, 80, GB);
	assert_string_equal(verdict(600), "problems degenerated_gc");
	begin_on(COLLECTOR_PARALLEL);
	run(4, 600, 20);
	collect(GC_FULL, 600, 300, GB);
	assert_string_equal(verdict(600), "healthy");
}

TEST(an_old_generation_that_only_rises_is_never_healthy)
{
	for (int64_t step = 16 * KB; step <= 16 * MB; step *= 4) {
		begin();
		for (int i = 1; i < 100; i++)
			collect(GC_YOUNG, 4 * i, 20, GB + i * step);
		assert_string_equal(verdict(400), "inconclusive");
		assert_string_equal(report->diagnosis.not_checked.ids[0], "leak");
	}
}

/* Marking cycles that follow each other with one young pause between, as in a heap that is tight.
 */
static const char *verdict_on_rounds(int rounds, int64_t growth)
{
	begin();
	for (int i = 0; i < rounds; i++) {
		int64_t live = 2 * GB + i * growth;

		collect(GC_YOUNG, 20 * i + 1, 20, live + 300 * MB);
		pause_named("Remark", 20 * i + 4, 5, live + 200 * MB);
		pause_named("Cleanup", 20 * i + 5, 1, live + 200 * MB);
		collect(GC_YOUNG, 20 * i + 10, 20, live + 250 * MB);
		collect(GC_MIXED, 20 * i + 15, 20, live);
	}
	return verdict(20 * rounds);
}

TEST(a_leak_shows_through_back_to_back_marking_cycles)
{
	assert_string_equal(verdict_on_rounds(6, 150 * MB), "problems leak");
	assert_string_equal(verdict_on_rounds(4, 150 * MB), "inconclusive");
	assert_string_equal(verdict_on_rounds(6, 0), "healthy");
}

TEST(minor_cycles_say_nothing_of_live_data)
{
	begin_on(COLLECTOR_ZGC);
	for (int i = 1; i < 50; i++) {
		struct observation cycle = collection(GC_CYCLE, 4 * i, 0, i * 40 * MB);

		cycle.gc.pause_ns = UNKNOWN;
		cycle.gc.generation = GENERATION_YOUNG;
		pause_named("Mark Start", 4 * i - 1, 1, UNKNOWN);
		run_report_take(report, &cycle);
	}
	assert_string_equal(verdict(200), "inconclusive");
}

static double steady(double time)
{
	return time;
}

static double late(double time)
{
	return fmax(time - 0.85, 0) / 0.15;
}

static double warming_up(double time)
{
	return 1 - exp(-10 * time);
}

static double one_step(double time)
{
	return time > 0.8;
}

static double sawtooth(double time)
{
	return fmod(time * 2.4, 1);
}

TEST(threads_and_classes_are_a_finding_only_while_they_keep_growing)
{
	static const struct {
		double (*shape)(double time);
		bool grows;
	} cases[] = { { steady, true },
		      { late, true },
		      { warming_up, false },
		      { one_step, false },
		      { sawtooth, false } };

	for (size_t i = 0; i < COUNT(cases); i++) {
		begin();
		for (int second = 4; second < 7200; second += 4) {
			double part = cases[i].shape(second / 7200.0);

			collect(GC_YOUNG, second, 20, GB);
			sample(second + 1, 200 + llround(600 * part),
			       100 * MB + llround(200 * MB * part), 20 * MILLISECOND);
		}
		assert_string_equal(verdict(7200), cases[i].grows
							   ? "problems thread_growth class_growth"
							   : "healthy");
	}
}

TEST(a_pause_without_cpu_time_is_put_down_to_that)
{
	begin();
	sample(100, 20, MB, 0);
	collect(GC_YOUNG, 105, 1400, GB);
	sample(110, 20, MB, 30 * MILLISECOND);
	assert_string_equal(verdict(110), "problems long_pause cpu_starved");
	assert_string_equal(finding(0)->cause, "cpu_starved");
	begin();
	sample(100, 20, MB, 0);
	collect(GC_YOUNG, 105, 1400, GB);
	sample(110, 20, MB, 2600 * MILLISECOND);
	assert_string_equal(verdict(110), "problems long_pause");
	assert_null(finding(0)->cause);
}

TEST(findings_rank_by_their_harm)
{
	struct observation requested = collection(GC_FULL, 0, 10, GB);

	TEXT_COPY(requested.gc.cause, "System.gc()");
	begin();
	run_report_take(report, &requested);
	run_report_take(report, &requested);
	run(4, 4000, 20);
	collect(GC_FULL, 4000, 30, GB);
	collect(GC_YOUNG, 4010, 5000, GB);
	assert_string_equal(verdict_after(4020, (struct ending){ ENDING_SIGNALLED, 9 }),
			    "problems killed long_pause full_gc system_gc");
}

TEST(a_request_that_runs_a_young_collection_first_counts_once)
{
	begin_on(COLLECTOR_PARALLEL);
	for (int i = 1; i <= 4; i++) {
		struct observation young = collection(GC_YOUNG, 100 * i, 10, GB);
		struct observation full = collection(GC_FULL, 100 * i + 0.01, 50, GB);

		/* Only newer logs give the young one's cause. */
		TEXT_COPY(young.gc.cause, i % 2 ? "" : "System.gc()");
		TEXT_COPY(full.gc.cause, "System.gc()");
		full.gc.follows = true;
		run_report_take(report, &young);
		run_report_take(report, &full);
	}
	assert_string_equal(verdict(500), "problems system_gc");
	assert_non_null(strstr(finding(0)->evidence, "triggered 4 collections"));
}

TEST(a_crash_names_its_error_file)
{
	begin();
	assert_string_equal(verdict_after(9, (struct ending){ ENDING_SIGNALLED, 6, true, false,
							      "/srv/hs_err_pid1.log" }),
			    "problems crashed killed");
	assert_non_null(strstr(finding(0)->advice, "/srv/hs_err_pid1.log"));
	assert_true(finding(1)->is_restated);
}

TEST(advice_names_the_pid_only_while_the_jvm_runs)
{
	for (int runs = 0; runs < 2; runs++) {
		begin();
		report->jvm_is_running = runs;
		run(4, 600, 600);
		verdict(600);
		assert_int_equal(strstr(finding(0)->advice, "sudo jgctop alloc 4242") != NULL,
				 runs);
		assert_null(strstr(finding(0)->advice, "-Xmn"));
	}
}

static const char *verdict_on_slow_pause(int64_t swapped, int64_t faults, enum ending_kind ending)
{
	struct observation now = { OBSERVED_SAMPLE,
				   .sample = { .resident = MB, .limits = no_limits } };

	begin_on(COLLECTOR_UNKNOWN);
	run_report_take(report, &now);
	collect(GC_YOUNG, 5, 800, UNKNOWN);
	now.sample.swapped = swapped;
	now.sample.major_faults = faults;
	run_report_take(report, &now);
	return verdict_after(60, (struct ending){ ending, 9 });
}

TEST(swap_is_blamed_only_when_a_pause_came_with_faults)
{
	assert_string_equal(verdict_on_slow_pause(GB, 5000, ENDING_RUNNING), "problems swap");
	assert_string_equal(verdict_on_slow_pause(GB, 0, ENDING_RUNNING), "inconclusive");
	assert_string_equal(verdict_on_slow_pause(0, 5000, ENDING_RUNNING), "inconclusive");
}

TEST(an_end_that_may_be_a_kill_is_never_healthy)
{
	assert_string_equal(verdict_on_slow_pause(0, 0, ENDING_GONE), "problems killed");
	assert_string_equal(verdict_on_slow_pause(0, 0, ENDING_CUT_OFF), "problems cut_off");
}

/* Ten minutes under a limit of 5G, in which the heap fills, and a part and the buffers grow. */
static void grow_part(enum memory_part part, int64_t bytes, int64_t direct, bool has_parts)
{
	begin();
	for (int second = 0; second <= 600; second += 10) {
		struct observation reading = at(OBSERVED_MEMORY, second);
		struct observation now = at(OBSERVED_SAMPLE, second);
		struct memory_parts *memory = &reading.memory;

		memory_parts_init(memory);
		for (int i = 0; i < MEMORY_PARTS; i++)
			memory->parts[i] = i == PART_MALLOC_FREE ? UNKNOWN : 100 * MB;
		memory->parts[PART_HEAP] += 3900 * MB * second / 600;
		memory->parts[PART_CODE] += 6 * MB * second / 600;
		memory->parts[part] += bytes * second / 600;
		memory->owners.direct.bytes = direct * second / 600;
		for (int i = 0; i < MEMORY_PARTS; i++)
			add_known(&memory->resident, memory->parts[i]);
		now.sample = (struct sample){ .resident = memory->resident,
					      .resident_heap = memory->parts[PART_HEAP],
					      .limits = no_limits };
		now.sample.limits.memory_limit = 5 * GB;
		if (has_parts)
			run_report_take(report, &reading);
		run_report_take(report, &now);
	}
}

TEST(native_growth_names_its_part_and_the_command_that_finds_the_code)
{
	grow_part(PART_MALLOC_USED, 300 * MB, 0, true);
	assert_string_equal(verdict(600), "problems native_growth");
	assert_non_null(strstr(finding(0)->evidence, ", malloc grew by 300M."));
	assert_string_equal(finding(0)->part, "malloc_used");
	assert_int_equal(finding(0)->part_growth, 300 * MB);
	assert_non_null(strstr(finding(0)->advice, "freed memory that malloc keeps"));
	assert_non_null(strstr(finding(0)->advice, "jgctop memory --duration"));

	grow_part(PART_MALLOC_USED, 300 * MB, 280 * MB, true);
	verdict(600);
	assert_non_null(strstr(finding(0)->evidence, "by 300M (direct buffers by 280M)."));
	assert_non_null(strstr(finding(0)->advice, "MaxDirectMemorySize"));

	grow_part(PART_STACKS, 300 * MB, 0, true);
	verdict(600);
	assert_string_equal(finding(0)->part, "stacks");
	assert_null(strstr(finding(0)->advice, "malloc"));
}

TEST(a_kill_for_memory_names_what_grew_beside_the_heap)
{
	grow_part(PART_MALLOC_USED, 350 * MB, 0, true);
	assert_string_equal(verdict_after(600, (struct ending){ ENDING_OOM_KILLED, 9 }),
			    "problems killed native_growth over_limit");
	for (int rank = 0; rank <= 2; rank += 2)
		assert_non_null(strstr(finding(rank)->evidence,
				       "the resident heap grew by 3.81G and malloc by 350M."));
	assert_non_null(strstr(finding(2)->advice, "jgctop memory --duration"));
}

TEST(a_recording_without_parts_names_none)
{
	grow_part(PART_MALLOC_USED, 300 * MB, 0, false);
	assert_string_equal(verdict(600), "problems native_growth");
	assert_null(finding(0)->part);
	assert_int_equal(finding(0)->part_growth, UNKNOWN);
	assert_null(strstr(finding(0)->evidence, "grew by"));
}
