// SPDX-License-Identifier: MIT
#include "model/policy/release.h"

#define TO_DATE INT32_MAX

static const struct {
	int first;
	int last;
	int but; /* a long-lived release whose updates took the change over */
} releases[TRAITS] = {
	[EVERY_RELEASE] = { UNKNOWN, TO_DATE, TO_DATE },
	[HAS_CMS] = { 7, 13 },
	[HAS_PARNEW_ALONE] = { 7, 8 },
	[DEFAULT_IS_PARALLEL] = { 7, 8 },
	[AGE_TABLE_TAKES_CAPACITY] = { 7, 9 },
	[SERIAL_BEGINS_BEFORE_TEST] = { 7, 22 },
	[PARALLEL_TESTS_COMMITTED] = { 7, 22, 21 },
	[PARALLEL_FULL_AFTER_YOUNG] = { 7, 20, 17 },
	[PARALLEL_BLAMES_ERGONOMICS] = { 7, 22 },
	[PARALLEL_SHRINKS_BELOW_XMS] = { 9, 16 },
	[PARALLEL_WEIGHS_PREFIX] = { 7, 22 },
	[G1_SURVIVORS_IN_REGIONS] = { 7, 12 },
	[G1_FIRST_LAYOUT] = { 7, 8 },
	[G1_REGION_FROM_MEAN] = { 7, 14 },
	[G1_RECLAIMS_HUMONGOUS] = { 8, TO_DATE },
	[G1_NAMES_COMPACTION] = { 17, TO_DATE },
	[G1_ADAPTS_PERCENT] = { 9, TO_DATE },
	[G1_RETAINS_FAILED_REGIONS] = { 22, TO_DATE },
	[G1_PREVENTIVE_COLLECTIONS] = { 17, 19 },
	[G1_FIRST_POLICY] = { 7, 8 },
	[G1_DAMPS_VARIANCE] = { 7, 15 },
	[G1_PREDICTS_EXTRA_REGION] = { 14, 21 },
	[G1_INHERITS_SURVIVAL] = { 22, TO_DATE },
	[G1_LENDS_RESERVE] = { 20, TO_DATE },
	[G1_CAPS_MIXED_COUNT] = { 7, 11 },
	[G1_PRUNES_CANDIDATES] = { 16, TO_DATE },
	[G1_GROUPS_CANDIDATES] = { 25, TO_DATE },
	[G1_UNDOES_MARKING] = { 16, TO_DATE },
	[G1_RESIZES_AT_REMARK] = { 12, TO_DATE },
	[G1_SPREADS_LAST_PAUSE] = { 9, 14 },
	[G1_FREES_AT_REMARK] = { 11, TO_DATE },
	[G1_SKIPS_DENSE_REGIONS] = { 17, TO_DATE },
	[G1_MOVES_HUMONGOUS] = { 21, TO_DATE },
	[G1_DOUBLES_BUFFERS] = { 20, TO_DATE },
	[G1_TESTS_BUFFER_REST] = { 22, TO_DATE },
	[G1_IGNORES_NEW_SURVIVORS] = { 14, 21 },
	[G1_FORGETS_FIRST_COPY_COST] = { 25, TO_DATE },
	[G1_SHIFTS_SURVIVAL] = { 11, 11 },
	[COUNTERS_GO_STALE] = { 25, TO_DATE },
	[JSTAT_IS_NARROW] = { 7, 16 },
	[JSTAT_LACKS_CONCURRENT] = { 7, 10 },
	[NID_IS_HEX] = { 7, 17 },
	[ALLOC_PROBE_MISSIZES] = { 7, 17 },
	[FILLER_IS_PLAIN] = { 7, 18 },
	[FRAME_LACKS_MIRROR] = { 7, 8 },
	[PACKING_AVOIDS_ZERO] = { 20, TO_DATE },
};

bool release_has(int64_t jdk, enum trait trait)
{
	return jdk >= releases[trait].first && jdk <= releases[trait].last &&
	       jdk != releases[trait].but;
}

int release_last(enum trait trait)
{
	return releases[trait].last;
}
