// SPDX-License-Identifier: MIT
#include <stdio.h>
#include <string.h>

#include "model/policy/rules.h"
#include "tests/unit/unit.h"
#include "user/gclog/reader.h"

#define PARNEW                                                                                     \
	"1.000: [GC (Allocation Failure) 1.000: [ParNew\n"                                         \
	"Desired survivor size 524288 bytes, new threshold 2 (max 6)\n"                            \
	"- age   1:     300000 bytes,     300000 total\n"                                          \
	": 8192K->300K(9216K), 0.0100000 secs] 8192K->400K(19456K), 0.0110000 secs]\n"

struct seen {
	struct jvm_identity jvm;
	struct collection gc[8];
	int64_t time_ns, uptime_ns; /* of the last collection */
	int counts[OBSERVED_END + 1];
	int64_t lost;
	bool recognized;
	struct fault fault;
};

static struct seen seen;

static void note(__attribute__((unused)) void *context, const struct observation *observation)
{
	int index = seen.counts[observation->type]++;

	if (observation->type == OBSERVED_JVM)
		seen.jvm = observation->jvm;
	if (observation->type == OBSERVED_LOSS)
		seen.lost += observation->loss.collections;
	if (observation->type == OBSERVED_GC && index < (int)COUNT(seen.gc)) {
		seen.gc[index] = observation->gc;
		seen.time_ns = observation->time_ns;
		seen.uptime_ns = observation->uptime_ns;
	}
}

/* Returns the number of collections. Bytes go in one by one, as a pipe may give them. */
static int read_log(const char *text)
{
	struct gclog *log = gclog_create((struct sink){ note, NULL });

	memset(&seen, 0, sizeof(seen));
	do {
		gclog_begin_file(log, "gc.log", false);
		for (const char *at = text; *at; at++)
			assert_int_equal(gclog_feed(log, at, 1, &seen.fault), 0);
		gclog_end_file(log);
		seen.recognized = gclog_recognized(log);
	} while (gclog_end_pass(log, &seen.fault) > 0);
	gclog_close(log);
	return seen.counts[OBSERVED_GC];
}

TEST(sizes_that_are_not_printed_follow_from_those_that_are)
{
	assert_int_equal(read_log(PARNEW), 1);
	assert_true(seen.jvm.from_start);
	assert_int_equal(seen.gc[0].promoted, 100 * KB);
	assert_int_equal(seen.gc[0].after.survivor, 300 * KB);
	assert_int_equal(seen.gc[0].capacity.survivor, MB);
	assert_int_equal(seen.gc[0].capacity.old, 10 * MB);
	assert_int_equal(seen.gc[0].ages.bytes[1], 300000);
	assert_int_equal(seen.gc[0].old_max, UNKNOWN);
}

TEST(failure_is_split_from_its_full_collection_across_other_lines)
{
	assert_int_equal(read_log("2,000: [GC 2,000: [ParNew (promotion failed): "
				  "900K->950K(1000K), 0,25 secs]"
				  "2,250: [CMS2,300: [CMS-concurrent-mark: 0,1/0,2 secs] [Times: "
				  "real=0,2 secs]\r\n"
				  "[main] INFO an open [ bracket\r\n"
				  " (concurrent mode failure): 1900K->500K(2000K), 0,75 secs] "
				  "2700K->500K(3000K), [Metaspace: 9K->9K(99K)], 1,0 secs]\r\n"),
			 2);
	assert_int_equal(seen.gc[0].outcome, OUTCOME_FAILED);
	assert_int_equal(seen.gc[0].promoted, 100 * KB);
	assert_true(seen.gc[1].follows && seen.gc[1].concurrent_mode_failure);
	assert_int_equal(seen.gc[1].pause_ns, 750 * MILLISECOND);
	assert_int_equal(seen.lost, 0);
}

TEST(no_break_spaces_are_spaces)
{
	assert_int_equal(
		read_log("Using\u00a0Serial\n"
			 "GC(0)\u00a0Pause Young (Allocation Failure)\u00a09M->3M(19M) 2.000ms\n"),
		1);
	assert_int_equal(seen.gc[0].after.heap, 3 * MB);
}

TEST(full_inside_a_young_pause_comes_after_it)
{
	assert_int_equal(read_log("Using Serial\n"
				  "GC(0) Pause Young (Allocation Failure) 9M->3M(19M) 2.000ms\n"
				  "GC(2) Pause Full (Allocation Failure) 18M->5M(19M) 10.000ms\n"
				  "GC(1) Pause Young (Allocation Failure) 18M->5M(19M) 10.050ms\n"),
			 3);
	assert_int_equal(seen.gc[1].outcome, OUTCOME_REFUSED);
	assert_int_equal(seen.gc[1].after.heap, 18 * MB);
	assert_true(seen.gc[2].kind == GC_FULL && seen.gc[2].follows);
	assert_int_equal(seen.uptime_ns, UNKNOWN);
}

TEST(cms_cycle_may_take_a_number_around_the_young_pause)
{
	const char *logs[] = {
		"GC(3) Pause Full (Allocation Failure) 18M->5M(19M) 10.000ms\n"
		"GC(1) Pause Young (Allocation Failure) 18M->5M(19M) 17.000ms\n",

		"GC(3) Pause Full (Allocation Failure) 18M->5M(19M) 10.000ms\n"
		"GC(2) Pause Young (Allocation Failure) 18M->5M(19M) 17.000ms\n",

		"GC(1) Pause Young (Allocation Failure)\n"
		"GC(3) Pause Full (Allocation Failure)\n"
		"GC(3) Pause Full (Allocation Failure) 18M->5M(19M) 10.000ms\n"
		"GC(1) Pause Young (Allocation Failure) 18M->5M(19M) 17.000ms\n",
	};
	char log[512];

	for (size_t i = 0; i < COUNT(logs); i++) {
		snprintf(log, sizeof(log),
			 "Using Concurrent Mark Sweep\n"
			 "GC(0) Pause Young (Allocation Failure) 9M->3M(19M) 2.000ms\n%s",
			 logs[i]);
		assert_int_equal(read_log(log), 3);
		assert_int_equal(seen.gc[1].outcome, OUTCOME_REFUSED);
		assert_true(seen.gc[2].kind == GC_FULL && seen.gc[2].follows);
	}
}

TEST(what_eden_cannot_hold_is_in_the_survivor_space)
{
	read_log(PARNEW
		 "2.000: [GC (Allocation Failure) 2.000: [ParNew: 9216K->300K(9216K), 0.01 secs] "
		 "9316K->900K(19456K), 0.01 secs]\n");
	assert_int_equal(seen.gc[1].before.eden, 8 * MB);
	assert_int_equal(seen.gc[1].before.survivor, MB);
}

TEST(old_that_is_collected_alone_is_a_full_collection)
{
	assert_int_equal(
		read_log("[GC (Allocation Failure) [Tenured: 900K->600K(1000K), 0.01 secs] "
			 "1100K->600K(2000K), 0.01 secs]\n"),
		1);
	assert_int_equal(seen.gc[0].kind, GC_FULL);
	assert_int_equal(seen.gc[0].before.old, 900 * KB);
}

TEST(sizes_from_before_a_young_collection_are_not_the_full_ones)
{
	read_log("Using Serial\n"
		 "GC(4) Pause Young (Allocation Failure)\n"
		 "GC(4) Pause Young (Allocation Failure) 13M->11M(15M) 1.000ms\n"
		 "GC(5) Pause Full (Allocation Failure)\n"
		 "GC(5) DefNew: 4800K(4928K)->0K(4928K) Eden: 4400K(4416K)->0K(4416K) From: "
		 "400K(512K)->0K(512K)\n"
		 "GC(5) Tenured: 9000K(10944K)->9400K(15688K)\n"
		 "GC(5) Pause Full (Allocation Failure) 11M->9M(22M) 2.000ms\n");
	assert_true(seen.gc[1].follows);
	assert_int_equal(seen.gc[1].before.old, UNKNOWN);
	assert_int_equal(seen.gc[1].before.heap, 11 * MB);
}

TEST(collection_after_a_critical_section_is_no_sample_for_the_average)
{
	struct jvm_identity jvm = { .collector = COLLECTOR_CMS, .jdk = 8 };

	read_log(
		PARNEW
		"2.000: [GC (GCLocker Initiated GC) 2.000: [ParNew: 8492K->300K(9216K), 0.01 secs] "
		"8592K->900K(19456K), 0.01 secs]\n");
	assert_int_equal(rule_sample(&jvm, &seen.gc[0]), 100 * KB);
	assert_int_equal(rule_sample(&jvm, &seen.gc[1]), UNKNOWN);
}

TEST(other_diagnostics_inside_a_record_are_passed_over)
{
	assert_int_equal(
		read_log("[GCTLAB: gc thread: 0x7f99 [id: 8445] desired_size: 263KB\n"
			 "[DefNew: 900K->100K(1000K), 0.01 secs] 900K->200K(2000K), 0.01 secs]\n"
			 "[Full GC [Class Histogram (before full gc): \n"
			 "   1:   12   4096  [B\n"
			 ", 0.02 secs]\n"
			 "[Tenured: 100K->50K(1000K), 0.01 secs] 200K->50K(2000K), 0.03 secs]\n"),
		2);
	assert_int_equal(seen.gc[0].promoted, 100 * KB);
	assert_int_equal(seen.gc[1].pause_ns, 30 * MILLISECOND);
}

TEST(g1_without_details_marks_a_failure_with_dashes)
{
	read_log("[GC pause (young) 43M->12M(48M), 0.01 secs]\n"
		 "[GC pause (G1 Evacuation Pause) (mixed)-- 43M->42M(48M), 0.01 secs]\n");
	assert_int_equal(seen.gc[0].outcome, OUTCOME_OK);
	assert_true(seen.gc[1].kind == GC_MIXED && seen.gc[1].outcome == OUTCOME_FAILED);
}

TEST(record_whose_start_is_garbled_is_lost)
{
	assert_int_equal(read_log(PARNEW "[GChello [ParNew: 900K->100K(1000K), 0.01 secs] "
					 "900K->200K(2000K), 0.01 secs]\n"),
			 1);
	assert_int_equal(seen.lost, 1);
}

TEST(phase_that_other_lines_interrupt_does_not_end_its_pause)
{
	read_log("1.000: [GC pause (young) 1.001: [FinalReference, 2 refs 1.001: [G1Ergonomics "
		 "(Heap Sizing) no]\n"
		 ", 0.0001 secs] (to-space exhausted), 0.03 secs]\n"
		 "   [Eden: 8.0M(8.0M)->0.0B(8.0M) Survivors: 1.0M->0.0B Heap: "
		 "60.0M(64.0M)->59.0M(64.0M)]\n");
	assert_int_equal(seen.gc[0].outcome, OUTCOME_FAILED);
	assert_int_equal(seen.gc[0].pause_ns, 30 * MILLISECOND);
}

TEST(carriage_return_alone_ends_a_line)
{
	assert_int_equal(read_log("Using Serial\r10%\r20%\r"
				  "GC(0) Pause Young (Allocation Failure) 9M->3M(19M) 2.000ms\r"
				  "GC(1) Pause Young (Allocation Failure) 9M->3M(19M) 2.000ms\r"),
			 2);
}

TEST(slow_refusal_is_known_by_its_missing_threshold)
{
	assert_int_equal(read_log("Using Serial\n"
				  "GC(0) Desired survivor size 1024 bytes, new threshold 1 (max "
				  "threshold 15)\n"
				  "GC(0) Pause Young (Allocation Failure) 9M->3M(19M) 2.000ms\n"
				  "GC(2) Pause Full (Allocation Failure) 18M->5M(19M) 10.000ms\n"
				  "GC(1) Pause Young (Allocation Failure) 18M->5M(19M) 17.000ms\n"),
			 3);
	assert_int_equal(seen.gc[1].outcome, OUTCOME_REFUSED);
}

TEST(old_style_g1_prints_the_ages_from_before_the_pause)
{
	read_log("1.000: [GC pause (G1 Evacuation Pause) (young)\n"
		 "Desired survivor size 1048576 bytes, new threshold 15 (max 15)\n"
		 "- age   1:       4096 bytes,       4096 total\n"
		 ", 0.01 secs]\n"
		 "   [Eden: 8192.0K(8192.0K)->0.0B(8192.0K) Survivors: 1024.0K->2048.0K "
		 "Heap: 20.0M(64.0M)->14.5M(64.0M)]\n");
	assert_false(seen.gc[0].ages.known);
	assert_int_equal(seen.gc[0].ages_before.bytes[1], 4096);
	assert_int_equal(seen.gc[0].promoted, 3 * MB / 2);
	assert_int_equal(seen.gc[0].grain, MB);
}

TEST(pause_is_dated_from_its_start_in_utc)
{
	read_log("[2001-09-09T02:46:40.010+0100][5010ms][host][12][info][gc] "
		 "GC(7) Pause Young (Mixed) (G1 Evacuation Pause) 9M->3M(19M) 10.000ms\n");
	assert_int_equal(seen.gc[0].kind, GC_MIXED);
	assert_int_equal(seen.time_ns, 1000000000 * SECOND);
	assert_int_equal(seen.uptime_ns, 5 * SECOND);
	assert_false(seen.jvm.from_start);
}

TEST(records_that_are_cut_off_are_lost)
{
	assert_int_equal(
		read_log("0.500: [GC 0.500: [ParNew: 81\n" PARNEW "2.000: [GC 2.000: [Par"), 1);
	assert_int_equal(seen.lost, 2);
	assert_int_equal(read_log("[1.0s] GC(0) Pause Young (Allocation Failure) 9M->3M(19M) 2.0"),
			 0);
	assert_non_null(strstr(seen.fault.text, "line 1 "));
}

TEST(clock_that_goes_back_starts_another_run)
{
	assert_int_equal(read_log(PARNEW "9.000: [GC 900K->500K(3000K), 0.01 secs]\n" PARNEW), 3);
	assert_int_equal(seen.counts[OBSERVED_JVM], 2);
	assert_int_equal(seen.counts[OBSERVED_END], 2);
}

TEST(header_alone_is_a_log_and_other_text_is_not)
{
	read_log("\xef\xbb\xbf[0.003s][info][gc] Using G1\n");
	assert_true(seen.recognized && seen.jvm.collector == COLLECTOR_G1);
	read_log("[INFO] Using Maven\n[GC tuning] is hard\n12.345: done\n");
	assert_false(seen.recognized);
	assert_int_equal(seen.counts[OBSERVED_JVM], 0);
	read_log("Using G1\n");
	assert_string_equal(seen.fault.text, "");
}

TEST(pinned_regions_alone_are_no_failure)
{
	read_log("GC(0) Pause Young (Normal) (G1 Evacuation Pause) (Evacuation Failure: Pinned) "
		 "9M->3M(19M) 2.000ms\n"
		 "GC(1) Pause Young (Normal) (G1 Evacuation Pause) (Evacuation Failure: Allocation "
		 "/ Pinned) 18M->18M(19M) 2.000ms\n");
	assert_true(seen.gc[0].pinned && seen.gc[0].outcome == OUTCOME_OK);
	assert_string_equal(seen.gc[0].cause, "G1 Evacuation Pause");
	assert_true(!seen.gc[1].pinned && seen.gc[1].outcome == OUTCOME_FAILED);
}

TEST(g1_pause_that_may_have_failed_is_not_ok)
{
	read_log("GC(0) Pause Young (Normal) (G1 Evacuation Pause) 40M->9M(64M) 2.000ms\n"
		 "GC(1) Pause Young (Normal) (G1 Evacuation Pause) 62M->63M(64M) 2.000ms\n");
	assert_int_equal(seen.gc[0].outcome, OUTCOME_OK);
	assert_int_equal(seen.gc[1].outcome, OUTCOME_NONE);
	read_log("1.000: [GC pause (G1 Evacuation Pause) (young)\n"
		 "Desired survivor size 1048576 bytes, new threshold 15 (max 15)\n"
		 "-- 62M->63M(64M), 0.01 secs]\n");
	assert_int_equal(seen.gc[0].outcome, OUTCOME_FAILED);
}

TEST(jdk_25_describes_old_under_another_name)
{
	read_log("Using Serial\n"
		 "GC(0)  Tenured    total 1024K, used 0K [0x1000000, 0x1100000, 0x1800000)\n"
		 "GC(0) Pause Young (Allocation Failure) 9M->3M(19M) 2.000ms\n");
	assert_int_equal(seen.gc[0].old_max, 8 * MB);
}

TEST(shenandoah_on_jdk_8_has_cycles_and_pauses)
{
	assert_int_equal(
		read_log(
			"CommandLine flags: -XX:MaxHeapSize=67108864 -XX:+UseShenandoahGC\n"
			"Trigger: Free (5M) is below minimum threshold (6M)\n"
			"1.000: [Concurrent reset 40M->40M(64M), 1.000 ms]\n"
			"1.001: [Pause Init Mark (process weakrefs), 0.500 ms]\n"
			"1.002: [Concurrent marking (process weakrefs)1.002: Total time for which "
			"application threads were stopped: 0.0006 seconds\n"
			" 40M->44M(64M), 20.000 ms]\n"
			"1.022: [Pause Final Mark (process weakrefs), 2.000 ms]\n"
			"1.024: [Concurrent cleanup 44M->10M(64M), 1.000 ms]\n"
			"Trigger: Handle Allocation Failure\n"
			"2.000: [Pause Degenerated GC (Outside of Cycle)    Good progress for free "
			"space: 30M, need 1M\n"
			" 63M->30M(64M), 1500.000 ms]\n"
			"Trigger: Explicit GC request (System.gc())\n"
			"4.000: #3: [Pause Full 50M->20M(64M), 100.000 ms]\n"),
		5);
	assert_true(seen.jvm.collector == COLLECTOR_SHENANDOAH && seen.jvm.from_start);
	assert_true(seen.jvm.jdk == 8 && seen.jvm.max_heap == 64 * MB);
	assert_string_equal(seen.gc[0].phase, "Init Mark");
	assert_int_equal(seen.gc[0].pause_ns, 500 * MICROSECOND);
	assert_true(seen.gc[2].kind == GC_CYCLE && seen.gc[2].duration_ns == 25 * MILLISECOND);
	assert_true(seen.gc[2].before.heap == 40 * MB && seen.gc[2].after.heap == 10 * MB);
	assert_string_equal(seen.gc[3].phase, "Degenerated GC");
	assert_int_equal(seen.gc[3].pause_ns, 1500 * MILLISECOND);
	assert_int_equal(seen.gc[4].kind, GC_FULL);
	assert_string_equal(seen.gc[4].cause, "System.gc()");
	assert_int_equal(seen.uptime_ns, 4 * SECOND);
	assert_int_equal(seen.lost, 0);
}

TEST(shenandoah_on_jdk_8_stamps_the_end_of_a_phase_when_it_prints_details)
{
	assert_int_equal(
		read_log("5.000: [Pause Degenerated GC (Mark), start]\n"
			 "    Using 2 of 2 workers for stw degenerated gc\n"
			 "7.000: [Pause Degenerated GC (Mark) 63M->30M(64M), 2000.000 ms]\n"
			 ", [Metaspace: 900K->900K(9000K)]\n"
			 "8.000: [Pause Init Mark, start]\n"),
		1);
	assert_false(seen.jvm.from_start);
	assert_int_equal(seen.uptime_ns, 5 * SECOND);
	assert_int_equal(seen.lost, 1);
}

TEST(collections_that_are_not_understood_are_an_error_or_a_loss)
{
#define STRANGE "{\"text\":\"[2.0s][info][gc] GC(1) Pause Young (Normal) 9M->3M(19M) 2.000ms\"}\n"
	assert_int_equal(read_log("Using G1\r\n\r\n" STRANGE), 0);
	assert_non_null(strstr(seen.fault.text, "gc.log: line 3 "));
	assert_int_equal(seen.counts[OBSERVED_JVM], 0);
	assert_int_equal(read_log("GC(0) Pause Young (Normal) 9M->3M(19M) 2.000ms\n" STRANGE
				  "GC(2) Tidying Up 9M->3M(19M) 2.000ms\n"),
			 1);
	assert_string_equal(seen.fault.text, "");
	assert_int_equal(seen.lost, 2);
}

TEST(what_a_log_does_not_print_is_unseen)
{
	read_log("Using Serial\nGC(0) Pause Young (Allocation Failure) 9M->3M(19M) 2.000ms\n");
	assert_false(source_sees(&seen.jvm, EVENT_FAILURE));
	assert_false(source_sees(&seen.jvm, EVENT_SAFEPOINT));
	read_log(PARNEW "Total time for which application threads were stopped: 0.012 seconds\n");
	assert_int_equal(seen.jvm.unseen_events, EVENT_BIT(EVENT_OUT_OF_MEMORY));
}

TEST(old_style_g1_promotes_no_more_than_left_young)
{
	read_log("1.000: [GC pause (G1 Evacuation Pause) (young), 0.01 secs]\n"
		 "   [Eden: 8.0M(8.0M)->0.0B(8.0M) Survivors: 1.0M->1.0M "
		 "Heap: 20.0M(64.0M)->21.0M(64.0M)]\n");
	assert_int_equal(seen.gc[0].promoted, 8 * MB);
}

TEST(cycles_that_leave_old_alone_say_so)
{
	read_log("GC(0) Minor Collection (Allocation Rate) 60M(75%)->20M(25%) 0.010s\n"
		 "GC(1) Major Collection (Proactive) 60M(75%)->20M(25%) 0.010s\n");
	assert_int_equal(seen.gc[0].generation, GENERATION_YOUNG);
	assert_int_not_equal(seen.gc[1].generation, GENERATION_YOUNG);
	read_log("Using Shenandoah\n"
		 "GC(0) Concurrent cleanup (Young) 55M->20M(75M) 0.008ms\n"
		 "GC(1) Concurrent cleanup (Global) 55M->20M(75M) 0.008ms\n");
	assert_int_equal(seen.gc[0].generation, GENERATION_YOUNG);
	assert_int_not_equal(seen.gc[1].generation, GENERATION_YOUNG);
}
