/* SPDX-License-Identifier: MIT */
/* Prometheus's text format, with Micrometer's names where it has one. */
#pragma once

#include <stdio.h>

#include "model/analysis/metrics_state.h"

#define LABELS_BYTES 1536

struct application {
	struct metrics_state metrics;
	int twin; /* from 1, among applications that are otherwise alike */
};

/* The daemon's metrics of itself. */
struct self_metrics {
	int64_t now_ns; /* since 1970 */
	int64_t cpu_ns;
	int64_t resident;
	int64_t watched;
	int64_t waiting;   /* JVMs that could not be watched, and will be tried again */
	int64_t unwatched; /* all that ever had to wait */
	int64_t watch_errors;
	int64_t scan_errors;
	int64_t recording_errors;
	int64_t lost_log_lines;
};

/* With `micrometer`, the metrics that Micrometer has start with jvm_. Returns false without memory.
 */
bool metrics_write(FILE *out, const struct application *applications, size_t count,
		   const struct self_metrics *own, bool micrometer);

/* The labels that stay the same when an application is restarted. */
void metrics_identity(char labels[LABELS_BYTES], const struct jvm_identity *jvm);
