// SPDX-License-Identifier: MIT
/* The flags that tune takes, and those that it proposes. */
#include "tests/unit/unit.h"

#include "model/tune/flag_changes.h"
#include "model/tune/search.h"
#include "tests/unit/tune_run.h"
#include "user/util/text.h"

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
	{ "UseCMSInitiatingOccupancyOnly", "-XX:+UseCMSInitiatingOccupancyOnly",
	  "-XX:CMSInitiatingOccupancyFraction=100" },
	{ "MaxGCPauseMillis", "-XX:MaxGCPauseMillis=1" },
	{ "G1ReservePercent", "-XX:G1ReservePercent=50" },
	{ "G1NewSizePercent", "-XX:G1NewSizePercent=50", "-XX:MaxGCPauseMillis=1" },
	{ "G1MaxNewSizePercent", "-XX:G1MaxNewSizePercent=10" },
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
		bool differs = example->beside && before.doubts != after.doubts;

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

TEST(the_flag_that_unlocks_a_proposed_one_is_accepted)
{
	struct settings changes;

	take_run(G1, MIXED_LIFETIMES);
	settings_init(&changes);
	assert_true(flag_changes_take(&changes, &workload, "-XX:+UnlockExperimentalVMOptions"));
	finish();
}

TEST(a_value_that_is_not_modelled_is_refused)
{
	static const char *const cases[][3] = {
		{ SERIAL, "-Xms48m", "-Xms" },
		{ SERIAL, "-XX:MaxTenuringThreshold=16", "up to 15" },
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
