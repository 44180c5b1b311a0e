/* SPDX-License-Identifier: MIT */
/* jstat's twelve views of the perf counters, laid out as the JVM's own release of jstat does. */
#pragma once

#include <stdio.h>

#include "model/number.h"

/* Reads perf counters by name. Both give "unknown" for a counter that the JVM lacks. */
struct jstat_input {
	int64_t (*number)(void *context, const char *name);
	bool (*text)(void *context, const char *name, char *to, size_t size);
	void *context;
	int64_t jdk;
	int64_t time_ns;
	int64_t uptime_ns;
};

enum jstat_format {
	JSTAT_TABLE,
	JSTAT_CSV,
	JSTAT_JSON,
};

struct jstat {
	FILE *out;
	enum jstat_format format;
	const struct jstat_view *view;
	bool timestamp;
};

/* By jstat's option, such as -gcutil; or NULL. */
const struct jstat_view *jstat_find(const char *option);
void jstat_list(FILE *out);

void jstat_heading(const struct jstat *jstat, int64_t jdk);
void jstat_row(const struct jstat *jstat, const struct jstat_input *input);
