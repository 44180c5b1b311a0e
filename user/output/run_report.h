/* SPDX-License-Identifier: MIT */
/* All that the report gathers about one run of a JVM, and its three forms. */
#pragma once

#include "model/analysis/class_totals.h"
#include "model/analysis/failure_history.h"
#include "user/output/diagnosis.h"
#include "user/output/html/charts.h"
#include "user/output/profile_text.h"
#include "user/output/table.h"

struct report {
	bool for_page;	     /* then the rest of the fields are kept too */
	bool jvm_is_running; /* set it before the end: advice may then name a command on its pid */
	struct analysis analysis;
	struct evidence evidence;
	struct workload load;
	struct diagnosis diagnosis; /* at the end */
	struct observation first;
	struct observation end;
	struct observation trigger; /* of a dump; else of type OBSERVED_JVM */
	struct loss first_gap;
	struct charts charts;
	struct failure_history failures;
	struct class_totals classes;
	struct call_tree profiles[PROFILES];
	struct setting flags[MOST_RECORDED_FLAGS];
	size_t flag_count;
};

/* NULL without memory. */
struct report *report_create(bool for_page);
void report_free(struct report *report);

/* A JVM's observation starts it afresh. After its end, it can be printed. */
void report_take(struct report *report, const struct observation *observation);

/* When it ran, and how it ended. */
struct sentence report_span(const struct report *report);

void report_print(const struct report *report, const struct page *page);
void report_json(const struct report *report, FILE *out);
