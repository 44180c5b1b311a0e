// SPDX-License-Identifier: MIT
/* tune's replay of Parallel, against the reference heap with the new flags. */
#include "tests/unit/unit.h"

#include <stdio.h>

#include "tests/unit/tune_run.h"

/* Small objects that live for 16M of allocation. */
#define STEADY                                                                                     \
	"keep base 256 x40000\nrepeat 150\nkeep a 256 x4000\ngarbage 3M\nkeep b 256 x4000\n"       \
	"garbage 3M\nkeep c 256 x4000\ngarbage 3M\nkeep d 256 x4000\ngarbage 3M\nend\n"

static struct what_if what_if_flag(const char *flag)
{
	struct settings changes;

	settings_init(&changes);
	assert_null(settings_take(&changes, flag));
	return what_if_with(&changes);
}

static void expect_rerun(const char *flags, const char *change)
{
	char both[128];

	record(flags, STEADY);

	struct what_if what_if = what_if_flag(change);
	const struct range *promoted = &what_if.figures[FIGURE_PROMOTED];

	finish();
	snprintf(both, sizeof(both), "%s %s", flags, change);
	take_run(both, STEADY);

	int64_t young = workload.totals.collections[GC_YOUNG];

	assert_in_range(what_if.figures[FIGURE_YOUNG].likely, young * 9 / 10, young * 11 / 10);
	assert_in_range(workload.totals.promoted, promoted->low, promoted->high);
	finish();
}

TEST(adaptive_survivor_spaces_take_their_room_from_eden)
{
	expect_rerun(PARALLEL, "-Xmn16m");
	expect_rerun(PARALLEL, "-Xmx240m");
}

TEST(survivor_spaces_go_back_to_their_first_size_without_adaptive_sizing)
{
	expect_rerun(PARALLEL, "-XX:-UseAdaptiveSizePolicy");
}

TEST(fixed_sizes_follow_their_flags)
{
	expect_rerun(FIXED_PARALLEL, "-Xmn16m");
	expect_rerun(FIXED_PARALLEL, "-XX:MaxTenuringThreshold=1");
}
