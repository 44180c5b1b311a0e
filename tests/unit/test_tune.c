// SPDX-License-Identifier: MIT
/* tune's flags and advice, on runs of the reference heap that are given a clock. */
#include "tests/unit/unit.h"

#include <math.h>
#include <stdio.h>

#include "model/tune/flag_changes.h"
#include "model/tune/search.h"
#include "user/source/scenario.h"
#include "user/util/text.h"

#define SERIAL "-XX:+UseSerialGC"
#define CMS "-XX:+UseConcMarkSweepGC -XX:CMSInitiatingOccupancyFraction=80"
#define PARALLEL "-XX:+UseParallelGC"
#define FIXED_PARALLEL PARALLEL " -XX:-UseAdaptiveSizePolicy"
#define G1 "-XX:+UseG1GC"
/* Some objects die in the survivor space, and some after overflowing it. */
#define MIXED_LIFETIMES                                                                            \
	"keep base 1K x12000\nrepeat 40\nkeep long 1K x7000\nrepeat 3\nkeep short 1K x1200\n"      \
	"garbage 30M\nend\nend\n"
#define HUMONGOUS "keep base 30M\nrepeat 900\nkeep big 700K\ngarbage 100K\nend\n"

static struct analysis analysis;
static struct workload workload;
static struct tuner tuner;
static int64_t uptime_ns;
static bool starts_small;

static void take(void *context, const struct observation *observation)
{
	struct observation timed = *observation;
	struct collection *gc = &timed.gc;

	(void)context;
	if (timed.type == OBSERVED_GC && !gc_kind_is_concurrent(gc->kind)) {
		gc->pause_ns =
			MILLISECOND + (gc->kind == GC_FULL ? 2 * gc->after.heap
							   : gc->after.survivor + gc->promoted);
		uptime_ns += gc->pause_ns + gc->before.eden;
		if (starts_small && workload.seen < 10) {
			gc->capacity.heap /= 2;
			gc->before.eden /= 2;
		}
	}
	if (timed.type == OBSERVED_GC && gc_kind_is_concurrent(gc->kind))
		gc->pause_ns = MILLISECOND;
	timed.uptime_ns = uptime_ns;
	analysis_take(&analysis, &timed);
	workload_take(&workload, &timed, &analysis);
}

static void finish(void)
{
	tuner_close(&tuner);
	workload_free(&workload);
}

static void take_run(const char *flags, const char *steps)
{
	char text[512];
	struct source *source;
	struct fault fault;

	snprintf(text, sizeof(text), "jdk 11\nflags -Xmx96M %s\n%s", flags, steps);

	FILE *file = fmemopen(text, strlen(text), "r");

	uptime_ns = 0;
	assert_int_equal(
		scenario_open_file(&source, file, "", false, (struct sink){ take }, &fault), 0);
	while (source->pump(source, &fault) > 0)
		;
	source->close(source);
	fclose(file);
	starts_small = false;
}

static void record(const char *flags, const char *steps)
{
	take_run(flags, steps);
	assert_null(tuner_open(&tuner, &workload));
}

static struct what_if what_if_with(const struct settings *changes)
{
	struct candidate_heap heap;
	struct what_if what_if;

	assert_null(flag_changes_past_model(changes, &tuner));
	assert_null(tuner_heap(&tuner, changes, &heap));
	what_if_make(&what_if, &tuner, &heap, INFINITY);
	return what_if;
}

/* One for each setting, away from the run's value. */
static const struct example {
	const char *name;
	const char *flag;
	const char *beside;
} examples[] = {
	{ "-Xmx", "-Xmx200m" },
	{ "-Xms", "-Xms96m" },
	{ "-Xmn", "-Xmn10m" },
	{ "MaxNewSize", "-XX:MaxNewSize=10m" },
	{ "NewRatio", "-XX:NewRatio=7" },
	{ "SurvivorRatio", "-XX:SurvivorRatio=2" },
	{ "TargetSurvivorRatio", "-XX:TargetSurvivorRatio=1" },
	{ "MaxTenuringThreshold", "-XX:MaxTenuringThreshold=0" },
	{ "UseAdaptiveSizePolicy", "-XX:-UseAdaptiveSizePolicy" },
	{ "CMSInitiatingOccupancyFraction", "-XX:CMSInitiatingOccupancyFraction=20" },
	{ "UseCMSInitiatingOccupancyOnly", "-XX:+UseCMSInitiatingOccupancyOnly" },
	{ "G1HeapRegionSize", "-XX:G1HeapRegionSize=4m" },
	{ "InitiatingHeapOccupancyPercent", "-XX:InitiatingHeapOccupancyPercent=5" },
	{ "G1UseAdaptiveIHOP", "-XX:-G1UseAdaptiveIHOP", "-XX:InitiatingHeapOccupancyPercent=5" },
	{ NULL, "-XX:NewSize=10m" },
	{ NULL, "-XX:InitialTenuringThreshold=1" },
	{ NULL, "-XX:PretenureSizeThreshold=512" },
	{ NULL, "-XX:ActiveProcessorCount=1" },
	{ NULL, "-XX:ParallelGCThreads=1" },
	{ NULL, "-XX:MarkSweepDeadRatio=50" },
	{ NULL, "-XX:+UseParNewGC" },
	{ NULL, "-XX:+AlwaysTenure" },
	{ NULL, "-XX:+NeverTenure" },
	{ NULL, "-XX:-UseTLAB" },
	{ NULL, "-XX:MaxGCPauseMillis=20" },
	{ NULL, "-XX:-UseCompressedOops" },
	{ NULL, "-XX:MetaspaceSize=1g" },
};

/* Returns whether the flag is accepted. */
static bool check_example(const char *collector, const struct example *example)
{
	struct settings without;

	starts_small = text_starts(example->flag, "-Xms");
	record(collector, strstr(example->flag, "Region") && !strcmp(collector, G1)
				  ? HUMONGOUS
				  : MIXED_LIFETIMES);
	settings_init(&without);
	if (example->beside)
		flag_changes_take(&without, &workload, example->beside);

	struct settings with = without;
	bool is_accepted = flag_changes_take(&with, &workload, example->flag);

	if (is_accepted) {
		struct what_if before = what_if_with(&without);
		struct what_if after = what_if_with(&with);
		/* G1UseAdaptiveIHOP decides how far the flag beside it can be trusted. */
		bool differs = example->beside && before.figures->high != after.figures->high;

		for (enum figure figure = 0; figure < FIGURES; figure++)
			differs |= before.figures[figure].likely != after.figures[figure].likely;
		if (!differs)
			print_error("%s changes nothing with %s\n", example->flag, collector);
		assert_true(differs);
	}
	return is_accepted;
}

TEST(each_flag_that_is_accepted_is_listed_and_changes_the_what_if)
{
	static const char *const collectors[] = { SERIAL, CMS, PARALLEL, G1 };

	for (size_t i = 0; i < COUNT(collectors); i++) {
		char accepted[256] = "";
		char listed[256];

		for (const struct example *example = examples; example < examples + COUNT(examples);
		     example++) {
			if (check_example(collectors[i], example))
				TEXT_ADD(accepted, "%s%s", *accepted ? ", " : "",
					 example->name ?: example->flag);
			flag_changes_list(listed, sizeof(listed), workload.jvm.collector);
			finish();
		}
		assert_string_equal(accepted, listed);
	}
}

TEST(a_value_that_is_not_modelled_is_refused)
{
	static const char *const cases[][3] = {
		{ SERIAL, "-Xms48m", "-Xms" },
		{ SERIAL, "-XX:MaxTenuringThreshold=16", "up to 15" },
		{ PARALLEL " -XX:MaxTenuringThreshold=2", "-XX:MaxTenuringThreshold=9", "higher" },
		{ FIXED_PARALLEL, "-XX:+UseAdaptiveSizePolicy", "UseAdaptiveSizePolicy" },
		{ G1 " -XX:G1HeapRegionSize=2m", "-XX:G1HeapRegionSize=1m", "G1HeapRegionSize" },
		{ G1, "-XX:-G1UseAdaptiveIHOP", "G1UseAdaptiveIHOP" },
	};

	for (size_t i = 0; i < COUNT(cases); i++) {
		struct settings changes;

		record(cases[i][0], MIXED_LIFETIMES);
		settings_init(&changes);
		assert_true(flag_changes_take(&changes, &workload, cases[i][1]));
		assert_non_null(
			strstr(flag_changes_past_model(&changes, &tuner) ?: "", cases[i][2]));
		finish();
	}
}

TEST(a_run_that_its_replay_does_not_reproduce_gets_no_answer)
{
	take_run(SERIAL, MIXED_LIFETIMES);
	workload.totals.pause_ns *= 5;
	assert_non_null(strstr(tuner_open(&tuner, &workload) ?: "", "does not reproduce"));
	finish();
}

/* The proposal must exist. */
static struct sizing sizing_for(struct needs needs)
{
	struct proposal proposal;

	search_meeting(&proposal, &tuner, needs);
	assert_true(proposal.is_found);
	return proposal.what_if.heap.sizing;
}

TEST(advice_for_a_larger_old_does_not_enlarge_young)
{
	static const char *const collectors[] = { SERIAL, CMS, PARALLEL };

	for (size_t i = 0; i < COUNT(collectors); i++) {
		record(collectors[i], "keep more 1K x33000\n" MIXED_LIFETIMES);

		struct sizing sizing = sizing_for((struct needs){ .old_bytes = 200 * MB });

		assert_true(sizing.max_old >= 200 * MB);
		assert_true(sizing.max_young <= 32 * MB);
		finish();
	}
}

TEST(advice_enlarges_what_it_names)
{
	record(SERIAL, "keep more 1K x33000\n" MIXED_LIFETIMES);
	assert_true(sizing_for((struct needs){ .larger_heap = true }).max_old > 64 * MB);
	finish();
	record(SERIAL " -Xmn4m", "repeat 300\nkeep short 1K x700\ngarbage 2M\nend\n");
	assert_true(sizing_for((struct needs){ .larger_young = true }).max_young > 4 * MB);

	struct sizing sizing = sizing_for((struct needs){ .larger_survivors = true });

	assert_true(sizing_survivor(&sizing, sizing.max_young) > 4 * MB / 10);
	assert_true(sizing.settings.survivor_ratio <= 8);
	finish();
}

TEST(advice_on_g1_leaves_young_alone)
{
	struct proposal proposal;

	record(G1, HUMONGOUS);
	search_meeting(&proposal, &tuner, (struct needs){ .larger_young = true });
	assert_false(proposal.is_found);
	search_meeting(&proposal, &tuner, (struct needs){ .larger_survivors = true });
	assert_false(proposal.is_found);
	search_meeting(&proposal, &tuner, (struct needs){ .larger_heap = true });
	assert_true(proposal.is_found && proposal.changes.max_heap > 96 * MB);
	assert_false(known(proposal.changes.young) || known(proposal.changes.g1_percent));
	finish();
}
