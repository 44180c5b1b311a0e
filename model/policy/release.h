/* SPDX-License-Identifier: MIT */
/* Every way in which the collectors' behaviour differs from one JDK release to another. */
#pragma once

#include "model/number.h"

#define OLDEST_JDK 7
#define NEWEST_JDK 25

enum trait {
	NO_RELEASE,
	EVERY_RELEASE, /* an unknown one too */
	HAS_CMS,
	/* -XX:+UseParNewGC alone gives ParNew with Serial's old generation. */
	HAS_PARNEW_ALONE,
	/* A server-class machine gets Parallel, not G1. */
	DEFAULT_IS_PARALLEL,
	/* The age table is handed the survivor space's capacity, not the desired size. */
	AGE_TABLE_TAKES_CAPACITY,
	/*
	 * Serial begins a young collection before it tests it, samples every attempt, and follows
	 * one that left old full or expanded with a full collection. Later it tests first, and
	 * samples successful and full collections.
	 */
	SERIAL_BEGINS_BEFORE_TEST,
	/* Parallel's promotion guarantee leaves out what old could grow by. */
	PARALLEL_TESTS_COMMITTED,
	/* Parallel follows a young collection with a full one if the next might not fit. */
	PARALLEL_FULL_AFTER_YOUNG,
	/* Parallel calls its full collections "Ergonomics", and always tries young first. */
	PARALLEL_BLAMES_ERGONOMICS,
	/*
	 * Parallel ends its dense prefix where the most is reclaimed for the work, and its
	 * MarkSweepDeadRatio is 1. Later the prefix takes in as much dead space as that flag
	 * allows.
	 */
	PARALLEL_WEIGHS_PREFIX,
	/* Parallel may shrink old below its share of -Xms. Seen on 11, and not on 8 or 17. */
	PARALLEL_SHRINKS_BELOW_XMS,
	/* G1's pools count survivors in whole regions, and take the difference out of old. */
	G1_SURVIVORS_IN_REGIONS,
	/* G1's region allocators keep no statistics of their own. */
	G1_FIRST_LAYOUT,
	/* G1's region size is rounded down, from the mean of -Xms and -Xmx. */
	G1_REGION_FROM_MEAN,
	/* A young pause frees dead humongous objects. */
	G1_RECLAIMS_HUMONGOUS,
	/* G1's full collection for want of space has a cause of its own. */
	G1_NAMES_COMPACTION,
	/* Adaptive IHOP: InitiatingHeapOccupancyPercent holds only for G1's first cycles. */
	G1_ADAPTS_PERCENT,
	/* Young pauses also collect the regions whose evacuation has failed. */
	G1_RETAINS_FAILED_REGIONS,
	/* By default, a pause starts early when what it is expected to copy would not fit. */
	G1_PREVENTIVE_COLLECTIONS,
	/*
	 * G1 keeps no margin for copies, grows whenever pauses take too long, and neither a full
	 * nor a last mixed pause asks for marking.
	 */
	G1_FIRST_POLICY,
	/* G1's predictors measure a sample's deviation from the mean that includes it. */
	G1_DAMPS_VARIANCE,
	/* G1 predicts the survivors of one region more than eden has. */
	G1_PREDICTS_EXTRA_REGION,
	/* A longer eden's new regions start from the survival rate of the oldest one so far. */
	G1_INHERITS_SURVIVAL,
	/* Eden may take half of the reserve, and is sized by the pause goal before mixed pauses
	 * too. */
	G1_LENDS_RESERVE,
	/* A mixed pause takes at most a tenth of the heap, whatever G1MixedGCCountTarget asks. */
	G1_CAPS_MIXED_COUNT,
	/* The garbage that G1HeapWastePercent allows is set aside before the first mixed pause. */
	G1_PRUNES_CANDIDATES,
	/* Mixed pauses take old regions in groups of five. */
	G1_GROUPS_CANDIDATES,
	/* Marking for a humongous object is called off if its first pause has freed enough. */
	G1_UNDOES_MARKING,
	/* Remark resizes the heap, as a full collection does. */
	G1_RESIZES_AT_REMARK,
	/* For the heap's growth, the last pause is held against the mean period, and not its own.
	 */
	G1_SPREADS_LAST_PAUSE,
	/* Remark, and not Cleanup, frees the regions without live data. */
	G1_FREES_AT_REMARK,
	/* A full collection leaves regions that are nearly all live as they are. */
	G1_SKIPS_DENSE_REGIONS,
	/* The last full collection before an OutOfMemoryError moves humongous objects too. */
	G1_MOVES_HUMONGOUS,
	/* A copy buffer doubles within a pause when it has to be refilled often. */
	G1_DOUBLES_BUFFERS,
	/* A copy buffer is given up when little of it is left, whatever the object's size. */
	G1_TESTS_BUFFER_REST,
	/* G1 expects nothing to survive in more survivor regions than it has ever collected. */
	G1_IGNORES_NEW_SURVIVORS,
	/* The first measured cost of copying replaces the assumed one, which is not padded. */
	G1_FORGETS_FIRST_COPY_COST,
	/* G1 records each young region's survivors as those of the next. */
	G1_SHIFTS_SURVIVAL,
	/* The counters are not updated between collections. */
	COUNTERS_GO_STALE,
	/* jstat's columns are too narrow for large heaps. */
	JSTAT_IS_NARROW,
	/* jstat has no columns for a concurrent collector's pauses. */
	JSTAT_LACKS_CONCURRENT,
	/* jstack writes a thread's id in hexadecimal. */
	NID_IS_HEX,
	/* Interpreted and C1 code pass the object__alloc probe a stale register as the size. */
	ALLOC_PROBE_MISSIZES,
	/* Gaps in the heap are filled with an int[] or an Object. */
	FILLER_IS_PLAIN,
	/* An interpreted frame has no slot for its class. */
	FRAME_LACKS_MIRROR,
	/* No byte of a packed number is zero. */
	PACKING_AVOIDS_ZERO,
	TRAITS,
};

/* An unknown release has no trait but EVERY_RELEASE. */
bool release_has(int64_t jdk, enum trait trait);

/* The last release with a trait. */
int release_last(enum trait trait);
