/* SPDX-License-Identifier: MIT */
/* What is wrong with a run. docs/report.md gives the same conditions in words. */
#pragma once

#include "model/analysis/evidence.h"

/* Of two findings that do the same harm, the earlier ranks first. */
enum finding_id {
	FINDING_CRASHED,
	FINDING_KILLED,
	FINDING_OUT_OF_MEMORY,
	FINDING_LEAK,
	FINDING_THREAD_GROWTH,
	FINDING_CLASS_GROWTH,
	FINDING_NATIVE_GROWTH,
	FINDING_OVER_LIMIT,
	FINDING_LONG_PAUSE,
	FINDING_GC_OVERHEAD,
	FINDING_THRASHING,
	FINDING_METASPACE,
	FINDING_OLD_TOO_SMALL,
	FINDING_FRAGMENTATION,
	FINDING_FAILURES,
	FINDING_FULL_GC,
	FINDING_DEGENERATED,
	FINDING_STALLS,
	FINDING_HUMONGOUS,
	FINDING_OVERFLOW,
	FINDING_PREMATURE,
	FINDING_SYSTEM_GC,
	FINDING_THROTTLING,
	FINDING_SWAP,
	FINDING_CPU_STARVED,
	FINDING_SLOW_SAFEPOINTS,
	FINDING_CUT_OFF,
	FINDING_SERIAL_BY_ACCIDENT,
	FINDINGS,
	NO_FINDING = FINDINGS,
};

enum check {
	CHECK_NOT_APPLICABLE, /* to this collector */
	CHECK_NOT_POSSIBLE,   /* from this source, or in so short a run */
	CHECK_PASSED,
	CHECK_FOUND,
};

/* A scale: the lower value is the worse. */
enum harm {
	HARM_DEATH,
	HARM_ERRORS,
	HARM_EXHAUSTION_SOON,
	HARM_STOPPED, /* for a second at a time, or for a tenth of the time */
	HARM_EXHAUSTION_LATER,
	HARM_SLOWED,
	HARM_RISK,
};

/* All but `check` is set only for CHECK_FOUND. */
struct assessment {
	enum check check;
	enum harm harm;
	int64_t lost_ns; /* the time for which it held up the application */
	struct period period;
	struct growth growth; /* of a finding about growth */
};

/* Start `all` zeroed: findings that do not apply are left as they are. */
void findings_assess(struct assessment all[FINDINGS], const struct evidence *evidence,
		     const struct analysis *analysis);

/* Resident memory once the heap is full, with all else as it was last; or UNKNOWN. */
int64_t findings_footprint(const struct evidence *evidence, const struct analysis *analysis);

/* Whether pauses took a high share of the whole run, and were enough to judge by. */
bool findings_run_is_busy(const struct totals *totals);
