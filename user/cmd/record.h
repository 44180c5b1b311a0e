/* SPDX-License-Identifier: MIT */
/* What report, tune and serve share with record: what is collected, and how much of it is kept. */
#pragma once

#include "user/cmd/driver.h"
#include "user/store/recorder.h"

struct record_options {
	struct common_options common;
	bool alloc;
	bool stacks;
	struct recorder_options plan;
};

#define RECORD(member) offsetof(struct record_options, member)

/* clang-format off */
#define OPTIONS_PROFILES \
	{ "stacks", ARG_NONE, RECORD(stacks), NULL, \
	  "also profile the CPU and, with --alloc, allocation sites" }, \
	{ "alloc", ARG_NONE, RECORD(alloc), NULL, "also sample allocation by class and thread" }, \
	{ "promoted", ARG_NONE, COMMON(source.promoted), NULL, "also count promoted objects by class" }
#define OPTIONS_RETENTION \
	{ "max-size", ARG_SIZE, RECORD(plan.max_bytes), "SIZE", "keep no more than this, as in 20M" }, \
	{ "max-age", ARG_SECONDS, RECORD(plan.max_age_ns), "TIME", \
	  "keep about this much of the past, as in 6h" }, \
	{ "max-dumps", ARG_COUNT, RECORD(plan.dumps.most_each), "N", \
	  "keep this many dumps per application (10)" }, \
	{ "long-pause", ARG_MS_OR_ZERO, RECORD(plan.long_pause_ns), "TIME", \
	  "write a dump at a pause this long (1s)" }
/* clang-format on */

/* Completes the source request and the plan, but for the plan's folders and name. */
void record_apply_defaults(struct record_options *options);
