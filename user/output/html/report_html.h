/* SPDX-License-Identifier: MIT */
/* The report's page: one article for each run of a JVM. */
#pragma once

#include "user/output/run_report.h"

/* What only the page shows: charts, the collections before failures, profiles and flags. */
struct report_html;

/* NULL without memory. */
struct report_html *report_html_create(void);
void report_html_free(struct report_html *html);

/* Call it after run_report_take(). At an OBSERVED_END it writes that run's article. */
void report_html_take(struct report_html *html, const struct run_report *report,
		      const struct observation *observation, FILE *out);

/* The former interface, until its callers have switched. */
#include <stdlib.h>

struct report {
	struct run_report *run;
	struct report_html *html;
	bool jvm_is_running;
	struct {
		struct jvm_identity jvm;
	} analysis;
};

static inline struct report *report_create(bool for_page)
{
	struct report *report = calloc(1, sizeof(*report));

	if (report)
		*report = (struct report){ run_report_create(),
					   for_page ? report_html_create() : NULL };
	return report;
}

static inline void report_free(struct report *report)
{
	run_report_free(report->run);
	report_html_free(report->html);
	free(report);
}

static inline void report_take(struct report *report, const struct observation *observation)
{
	report->run->jvm_is_running = report->jvm_is_running;
	run_report_take(report->run, observation);
	if (observation->type == OBSERVED_JVM)
		report->analysis.jvm = report->run->state.analysis.jvm;
	if (report->html && observation->type != OBSERVED_END)
		report_html_take(report->html, report->run, observation, NULL);
}

static inline void report_html_write(struct report *report, FILE *out)
{
	report_html_take(report->html, report->run, &report->run->state.end, out);
}

#define report_print(report_, page) run_report_print(((struct report *)(report_))->run, page)
#define report_json(report_, out) run_report_json(((struct report *)(report_))->run, out)
