// SPDX-License-Identifier: MIT
/* From observations, through the registry, to the text of /metrics. */
#include <stdlib.h>
#include <string.h>

#include "model/events/visibility.h"
#include "tests/unit/unit.h"
#include "user/daemon/registry.h"
#include "user/hotspot/collector_names.h"
#include "user/util/system.h"
#include "user/util/text.h"

#define MINUTE (60 * SECOND)
#define SHOP "{application=\"Shop\"}"
#define YOUNG_OF(manager)                                                                          \
	"{application=\"Shop\",action=\"end of minor GC\",cause=\"Full\",gc=\"" manager "\"}"

static struct registry registry;
static struct analysis analysis;
static struct registry_entry *entry;

static void take(struct observation observation)
{
	analysis_take(&analysis, &observation);
	registry_take(entry, &observation, &analysis);
}

static struct jvm_identity facts_of(enum collector collector, enum origin origin)
{
	struct jvm_identity jvm;

	jvm_identity_init(&jvm);
	jvm.pid = 1;
	jvm.jdk = 17;
	jvm.collector = collector;
	jvm.origin = origin;
	TEXT_COPY(jvm.main, "Shop");
	collector_names_of_beans(&jvm.beans, collector, NULL);
	if (origin == ORIGIN_COUNTERS)
		visibility_of_counters(&jvm, true, false);
	return jvm;
}

static void start(struct jvm_identity jvm)
{
	entry = registry_claim(&registry, &jvm);
	take((struct observation){ OBSERVED_JVM, .jvm = jvm });
}

static void end(struct ending ending)
{
	take((struct observation){ OBSERVED_END, .end = ending });
}

static struct observation young_at(int64_t time_ns, int64_t pause_ns)
{
	struct observation young = { OBSERVED_GC, time_ns, time_ns };

	collection_init(&young.gc, GC_YOUNG);
	young.gc.outcome = OUTCOME_OK;
	young.gc.pause_ns = pause_ns;
	TEXT_COPY(young.gc.cause, "Full");
	return young;
}

/* The sample that starts with `series`, or -1 if there is none. */
static double value_at(int64_t now_ns, const char *series)
{
	char start[512];
	char *text;
	size_t size;
	size_t count;
	struct application *applications = registry_snapshot(&registry, &count);
	FILE *out = open_memstream(&text, &size);

	assert_true(
		metrics_write(out, applications, count, &(struct self_metrics){ now_ns }, false));
	fclose(out);
	snprintf(start, sizeof(start), "\njgctop_%s", series);

	const char *line = strstr(text, start);
	double value = line ? strtod(strstr(line, "} ") + 2, NULL) : -1;

	free(text);
	free(applications);
	return value;
}

#define assert_sample(series, value) assert_float_equal(value_at(0, series), value, 1e-6)
#define assert_absent(series) assert_sample(series, -1)

static void finish(void)
{
	end((struct ending){ ENDING_EXITED });
	registry_free(&registry);
	assert_null(registry.entries);
}

TEST(a_count_is_absent_while_its_source_cannot_see_and_goes_on_afterwards)
{
	struct observation failure = young_at(0, MILLISECOND);

	failure.gc.outcome = OUTCOME_FAILED;
	start(facts_of(COLLECTOR_G1, ORIGIN_USDT));
	assert_sample("gc_failures_total" SHOP, 0);
	take(failure);
	take((struct observation){ OBSERVED_OUT_OF_MEMORY });
	end((struct ending){ ENDING_EXITED });
	start(facts_of(COLLECTOR_G1, ORIGIN_COUNTERS));
	assert_absent("gc_failures_total");
	assert_absent("gc_pinned_total");
	assert_absent("out_of_memory_exits_total");
	assert_absent("out_of_memory_errors_total");
	assert_absent("gc_memory_promoted_bytes_total");
	assert_absent("forecast_failures_warned_total");
	assert_sample("stopped_seconds_total" SHOP, 0.001);
	end((struct ending){ ENDING_EXITED });
	start(facts_of(COLLECTOR_G1, ORIGIN_USDT));
	take(failure);
	assert_sample("gc_failures_total" SHOP, 2);
	assert_sample("out_of_memory_errors_total" SHOP, 1);
	finish();
}

TEST(a_cycle_that_leaves_the_heap_full_warns_of_a_stall)
{
	struct jvm_identity jvm = facts_of(COLLECTOR_ZGC, ORIGIN_USDT);
	struct observation cycle = { OBSERVED_GC, SECOND, SECOND };

	jvm.max_heap = 100 * MB;
	start(jvm);
	assert_absent("forecast_");
	collection_init(&cycle.gc, GC_CYCLE);
	cycle.gc.duration_ns = SECOND;
	cycle.gc.before.heap = 70 * MB;
	cycle.gc.peak = cycle.gc.after.heap = 99 * MB;
	take(cycle);
	take((struct observation){ OBSERVED_STALL, .stall = { SECOND / 2, UNKNOWN } });
	assert_sample("forecast_warning" SHOP, 1);
	assert_true(value_at(0, "forecast_stall_probability" SHOP) > 0.9);
	assert_sample("gc_allocation_stall_seconds_total" SHOP, 0.5);
	assert_absent("forecast_failure_probability");
	finish();
}

TEST(a_source_without_collections_has_no_figure_that_rests_on_them)
{
	start(facts_of(COLLECTOR_SHENANDOAH, ORIGIN_COUNTERS));
	assert_sample("jvm_up" SHOP, 1);
	assert_absent("stopped_seconds_total");
	assert_absent("gc_memory_");
	assert_absent("gc_allocation_stalls_total");
	assert_absent("lost_collections_total");
	assert_absent("forecast_");
	assert_absent("cpu_");
	assert_absent("classes");
	finish();
}

TEST(bytes_that_no_collection_gives_are_absent)
{
	start(facts_of(COLLECTOR_G1, ORIGIN_USDT));
	assert_sample("gc_memory_promoted_bytes_total" SHOP, 0);
	take(young_at(0, MILLISECOND));
	take(young_at(SECOND, MILLISECOND));
	assert_absent("gc_memory_");
	finish();
}

TEST(pinned_regions_are_no_failure)
{
	struct observation pinned = young_at(0, MILLISECOND);

	pinned.gc.pinned = true;
	start(facts_of(COLLECTOR_G1, ORIGIN_USDT));
	take(pinned);
	assert_sample("gc_pinned_total" SHOP, 1);
	assert_sample("gc_failures_total" SHOP, 0);
	finish();
}

TEST(crashes_and_exits_on_out_of_memory_keep_their_reasons)
{
	start(facts_of(COLLECTOR_G1, ORIGIN_USDT));
	end((struct ending){ ENDING_SIGNALLED, 6, .crashed = true });
	start(facts_of(COLLECTOR_G1, ORIGIN_USDT));
	end((struct ending){ ENDING_EXITED, 3, .out_of_memory = true });
	start(facts_of(COLLECTOR_G1, ORIGIN_USDT));
	end((struct ending){ ENDING_EXITED, 143 });
	start(facts_of(COLLECTOR_G1, ORIGIN_USDT));
	assert_sample("crashes_total" SHOP, 1);
	assert_sample("out_of_memory_exits_total" SHOP, 1);
	assert_sample("exits_total{application=\"Shop\",reason=\"signal\"}", 1);
	assert_sample("exits_total{application=\"Shop\",reason=\"error\"}", 1);
	assert_sample("exits_total{application=\"Shop\",reason=\"exit\"}", 1);
	finish();
}

TEST(the_maximum_lasts_two_to_three_minutes)
{
	const char *max = "gc_pause_seconds_max" YOUNG_OF("Copy");

	start(facts_of(COLLECTOR_SERIAL, ORIGIN_USDT));
	take(young_at(10 * MINUTE + 50 * SECOND, 2 * SECOND));
	take(young_at(12 * MINUTE, SECOND));
	assert_float_equal(value_at(13 * MINUTE - 1, max), 2, 0);
	assert_float_equal(value_at(13 * MINUTE, max), 1, 0);
	assert_float_equal(value_at(15 * MINUTE, max), 0, 0);
	take(young_at(20 * MINUTE, 5 * MINUTE));
	assert_float_equal(value_at(25 * MINUTE, max), 300, 0);
	finish();
}

TEST(pauses_are_not_put_down_to_the_next_runs_collector)
{
	start(facts_of(COLLECTOR_SERIAL, ORIGIN_USDT));
	take(young_at(0, MILLISECOND));
	end((struct ending){ ENDING_EXITED });
	start(facts_of(COLLECTOR_G1, ORIGIN_USDT));
	take(young_at(0, MILLISECOND));
	assert_sample("gc_pause_seconds_count" YOUNG_OF("G1 Young Generation"), 1);
	finish();
}

TEST(endless_causes_are_added_up_and_hostile_names_stay_labels)
{
	struct jvm_identity jvm = facts_of(COLLECTOR_SERIAL, ORIGIN_USDT);
	struct observation young = young_at(0, MILLISECOND);

	TEXT_COPY(jvm.main, "a\"}\\\n\xff");
	start(jvm);
	for (int i = 0; i < 100; i++) {
		snprintf(young.gc.cause, sizeof(young.gc.cause), "%d", i);
		take(young);
	}
	assert_sample("gc_pause_seconds_count{application=\"a\\\"}\\\\??\",action=\"end of minor "
		      "GC\",cause=\"other\"",
		      100 - PAUSE_SERIES);
	finish();
}

TEST(twins_stay_apart_and_ended_jvms_expire)
{
	start(facts_of(COLLECTOR_SERIAL, ORIGIN_USDT));

	struct registry_entry *first = entry;

	start(facts_of(COLLECTOR_SERIAL, ORIGIN_USDT));
	end((struct ending){ ENDING_EXITED });
	registry_expire(&registry, clock_ns(CLOCK_MONOTONIC));
	assert_sample("jvm_up{application=\"Shop\",twin=\"2\"}", 0);
	registry_expire(&registry, clock_ns(CLOCK_MONOTONIC) + LINGER_NS + SECOND);
	assert_absent("jvm_up{application=\"Shop\",twin");
	assert_sample("jvm_up" SHOP, 1);
	entry = first;
	finish();
}

TEST(only_so_many_ended_jvms_linger)
{
	struct jvm_identity jvm = facts_of(COLLECTOR_SERIAL, ORIGIN_USDT);
	size_t count;

	for (int i = 0; i < MOST_LINGERING + 9; i++) {
		snprintf(jvm.main, sizeof(jvm.main), "%d", i);
		start(jvm);
		end((struct ending){ ENDING_EXITED });
	}
	registry_expire(&registry, clock_ns(CLOCK_MONOTONIC));
	free(registry_snapshot(&registry, &count));
	assert_int_equal(count, MOST_LINGERING);
	registry_free(&registry);
}
