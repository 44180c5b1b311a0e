/* SPDX-License-Identifier: MIT */
/* The report on one run of a JVM, as text or JSON. */
#pragma once

#include "user/output/diagnosis.h"

struct run_report {
	struct report_state state;
	struct workload workload;   /* which the advice is replayed on */
	bool jvm_is_running;	    /* set it before the end: advice may then name its pid */
	struct diagnosis diagnosis; /* made at the end */
};

/* NULL without memory. */
struct run_report *run_report_create(void);
void run_report_free(struct run_report *report);

/* An OBSERVED_JVM starts it afresh. After an OBSERVED_END it can be printed. */
void run_report_take(struct run_report *report, const struct observation *observation);

/* When and where the JVM ran, and how it ended. */
struct sentence run_report_subtitle(const struct report_state *state);

void run_report_print(const struct run_report *report, const struct page *page);
void run_report_json(const struct run_report *report, FILE *out);
