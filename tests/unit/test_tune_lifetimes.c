// SPDX-License-Identifier: MIT
/* What tune makes of lifetimes, against reruns of the reference heap. */
#include "tests/unit/unit.h"

#include "model/tune/flag_changes.h"
#include "tests/unit/tune_run.h"
#include "user/util/text.h"

#define OVERFLOWING "-Xmx128m -Xmn32m"
#define ROOMY "-Xmx168m -Xmn72m -XX:MaxTenuringThreshold=3"
#define TURN(name) "keep " name " 1K x1000\ngarbage 4M\n"
/* 5M are live, each for 25M of allocation: too many for a survivor space of 3.2M. */
#define SHORT_LIVED "repeat 40\n" TURN("a") TURN("b") TURN("c") TURN("d") TURN("e") "end\n"
/* Until it is promoted, the same to the age tables. Each object lives for 128M. */
#define LONG_TURN(name) "keep " name " 1K x4000\ngarbage 22M\n"
#define LONG_LIVED                                                                                 \
	"repeat 8\n" LONG_TURN("a") LONG_TURN("b") LONG_TURN("c") LONG_TURN("d")                   \
		LONG_TURN("e") "end\n"

static struct what_if foretell(const char *flags)
{
	char copy[256] = "";
	char *rest = copy;
	struct settings changes;

	TEXT_ADD(copy, "%s", flags);
	settings_init(&changes);
	for (char *flag; (flag = strsep(&rest, " "));)
		assert_true(flag_changes_take(&changes, &workload, flag));
	return what_if_with(&changes);
}

/* Returns the promotion that was foretold, having checked the ranges against a rerun. */
static struct range check_rerun(const char *collector, const char *before, const char *after,
				const char *steps)
{
	char flags[2][256] = { "", "" };

	TEXT_ADD(flags[0], "%s %s", collector, before);
	TEXT_ADD(flags[1], "%s %s", collector, after);
	record(flags[0], steps);

	struct what_if told = foretell(after);
	const struct range *figures = told.figures;

	finish();
	take_run(flags[1], steps);
	assert_in_range(workload.totals.collections[GC_YOUNG], figures[FIGURE_YOUNG].low,
			figures[FIGURE_YOUNG].high);
	assert_in_range(workload.totals.promoted, figures[FIGURE_PROMOTED].low,
			figures[FIGURE_PROMOTED].high);
	assert_in_range(workload.totals.pause_ns, figures[FIGURE_PAUSE_NS].low,
			figures[FIGURE_PAUSE_NS].high);
	finish();
	return figures[FIGURE_PROMOTED];
}

TEST(without_a_trace_the_range_holds_both_short_and_long_lives_after_promotion)
{
	check_rerun(SERIAL, OVERFLOWING, ROOMY, SHORT_LIVED);
	check_rerun(SERIAL, OVERFLOWING, ROOMY, LONG_LIVED);
	check_rerun(CMS, OVERFLOWING, ROOMY, SHORT_LIVED);
	check_rerun(CMS, OVERFLOWING, ROOMY, LONG_LIVED);
}

TEST(overflow_that_a_smaller_young_generation_starts_is_foretold)
{
	assert_true(check_rerun(SERIAL, ROOMY, OVERFLOWING, SHORT_LIVED).low > 10 * MB);
	check_rerun(SERIAL, ROOMY, OVERFLOWING, LONG_LIVED);
}

/* 8M stay in the survivor space for 8 collections each. Without tables, they could be one age. */
#define SLOW_TURN(name) "keep " name " 1K x1000\ngarbage 56M\n"
#define SLOW_TURNS(a, b, c, d) SLOW_TURN(a) SLOW_TURN(b) SLOW_TURN(c) SLOW_TURN(d)
#define AGEING "repeat 8\n" SLOW_TURNS("a", "b", "c", "d") SLOW_TURNS("e", "f", "g", "h") "end\n"

TEST(without_age_tables_the_range_holds_survivors_of_one_age_and_of_many)
{
	const char *const steps[] = { SHORT_LIVED, AGEING };

	for (size_t i = 0; i < COUNT(steps); i++) {
		hides_ages = true;
		check_rerun(SERIAL, "-Xmx192m -Xmn96m -XX:SurvivorRatio=3",
			    OVERFLOWING " -XX:SurvivorRatio=8", steps[i]);
	}
}

/* Its threshold falls at once, so the tables never see the first cohort grow old. */
TEST(data_from_start_up_outlives_the_curve_of_later_objects)
{
	const char *steps = "keep base 1K x6000\nrepeat 900\nkeep a 1K x300\ngarbage 4M\nend\n";

	check_rerun(SERIAL, ROOMY, "-Xmx192m -Xmn96m -XX:MaxTenuringThreshold=15", steps);
	record(SERIAL " " ROOMY, steps);
	assert_true(tuner.lifetimes[GUESS_LIKELY].cohorts->alive[AGES] > 4 * MB);
	assert_true(tuner.lifetimes[GUESS_LIKELY].cohorts[9].alive[AGES] < 10 * KB);
	finish();
}

static int64_t traced_live;
static struct observation traced;
static double traced_share;

/* A trace just before the next collection. It finds `traced_share` of the last three promotions. */
static void trace(const struct observation *observation)
{
	const struct collection *gc = &observation->gc;
	struct live_set *set = &traced.live_set;
	int64_t promoted = gc->kind == GC_YOUNG ? gc->promoted : 0;

	set->traced_ns = observation->uptime_ns + gc->before.eden;
	set->young = gc->after.survivor;
	set->old = traced_live - set->young;
	memmove(set->cohorts + 1, set->cohorts, 2 * sizeof(*set->cohorts));
	set->cohorts[0] = (struct promoted_cohort){ observation->uptime_ns,
						    observation->uptime_ns + gc->pause_ns, promoted,
						    (int64_t)(traced_share * (double)promoted) };
	workload_take(&workload, &traced, &analysis);
}

static void trace_next_run(int64_t live, double share)
{
	traced_live = live;
	traced_share = share;
	traced = (struct observation){ .type = OBSERVED_LIVE_SET };
	after_collection = trace;
}

TEST(traces_that_find_promoted_objects_dead_rule_out_their_promotion_in_a_larger_young)
{
	trace_next_run(5 * MB, 0);

	struct range promoted = check_rerun(SERIAL, OVERFLOWING, ROOMY, SHORT_LIVED);

	/* 1G is allocated. */
	assert_in_range(promoted.likely, 0, 10 * MB);
	assert_in_range(promoted.high, 0, 40 * MB);
}

TEST(traces_that_find_promoted_objects_alive_raise_the_bottom_of_the_range)
{
	trace_next_run(20 * MB, 1);
	assert_true(check_rerun(SERIAL, OVERFLOWING, ROOMY, LONG_LIVED).low > 40 * MB);
}

TEST(a_slow_trace_may_have_found_objects_that_died_before_its_end)
{
	trace_next_run(20 * MB, 1);
	traced.live_set.duration_ns = SECOND;
	check_rerun(SERIAL, OVERFLOWING, ROOMY, SHORT_LIVED);
}

TEST(pauses_beside_a_trace_are_expected_to_be_shorter_without_it)
{
	trace_next_run(5 * MB, 0);
	traced.live_set.duration_ns = SECOND;
	record(SERIAL " " OVERFLOWING, SHORT_LIVED);

	struct range pause = tuner.unchanged.figures[FIGURE_PAUSE_NS];
	int64_t observed_ns = workload.totals.pause_ns;

	assert_true(pause.low < observed_ns / 2 && pause.likely < observed_ns * 4 / 5);
	assert_true(pause.high >= observed_ns && tuner.unchanged.doubts & DOUBT_TRACING);
	finish();
}

TEST(a_heap_that_holds_the_likely_live_data_but_not_all_of_old_gets_figures_and_a_doubt)
{
	record(SERIAL " -Xmx1g -Xmn32m", LONG_LIVED);

	struct what_if told = foretell(OVERFLOWING);

	assert_false(told.runs_out);
	assert_true(told.doubts & DOUBT_MAY_RUN_OUT && known(told.figures[FIGURE_YOUNG].likely));
	assert_true(foretell(ROOMY).doubts & DOUBT_UNTRACED);
	finish();
}

static bool is_live_measured(const char *flags, const char *steps)
{
	record(flags, steps);

	bool is_measured = tuner.lifetimes[GUESS_LIKELY].is_live_measured;

	finish();
	return is_measured;
}

TEST(only_a_trace_or_a_full_collection_measures_the_live_size)
{
	assert_false(is_live_measured(SERIAL " -Xmx1g -Xmn32m", LONG_LIVED));
	assert_false(is_live_measured(CMS " " OVERFLOWING, LONG_LIVED));
	assert_true(is_live_measured(SERIAL " " OVERFLOWING, LONG_LIVED));
	trace_next_run(20 * MB, 1);
	assert_true(is_live_measured(SERIAL " -Xmx1g -Xmn32m", LONG_LIVED));
}

TEST(garbage_in_old_does_not_count_as_live_once_it_is_traced)
{
	trace_next_run(5 * MB, 0);
	record(SERIAL " -Xmx1g -Xmn32m", SHORT_LIVED);
	for (enum guess guess = 0; guess < GUESSES; guess++)
		assert_in_range(tuner.lifetimes[guess].most_live, 5 * MB, 6 * MB);
	finish();
}
