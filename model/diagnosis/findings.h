/* SPDX-License-Identifier: MIT */
/* What is wrong with a run. docs/report.md gives the same conditions in words. */
#pragma once

#include "model/diagnosis/evidence.h"

/* The gravest first. */
enum finding_id {
	FINDING_KILLED,
	FINDING_CUT_OFF,
	FINDING_OUT_OF_MEMORY,
	FINDING_LEAK,
	FINDING_NATIVE_GROWTH,
	FINDING_OVER_LIMIT,
	FINDING_METASPACE,
	FINDING_THRASHING,
	FINDING_OLD_TOO_SMALL,
	FINDING_FRAGMENTATION,
	FINDING_FAILURES,
	FINDING_STALLS,
	FINDING_HUMONGOUS,
	FINDING_OVERFLOW,
	FINDING_PREMATURE,
	FINDING_SYSTEM_GC,
	FINDING_THROTTLING,
	FINDING_SWAP,
	FINDING_SLOW_SAFEPOINTS,
	FINDING_SERIAL_BY_ACCIDENT,
	FINDINGS,
};

bool findings_holds(enum finding_id id, const struct evidence *evidence,
		    const struct analysis *analysis);

/* Resident memory once the heap is full, with all else as it was last; or UNKNOWN. */
int64_t findings_footprint(const struct evidence *evidence, const struct analysis *analysis);
