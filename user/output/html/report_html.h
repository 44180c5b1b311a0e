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
