/* SPDX-License-Identifier: MIT */
/* The fields of what is sampled between collections. */
#pragma once

#include "model/analysis/thread_row.h"
#include "user/output/field.h"

extern const struct field occupancy_fields[];
extern const struct field limit_fields[];
extern const struct field sample_fields[];
extern const struct field thread_fields[];

/* One space. */
struct gauge {
	char name[12];
	int64_t used;
	int64_t capacity;
	int64_t max;
};

#define JSTAT_READER 5

/* The spaces that a JVM has. Returns how many. */
int samples_jstat_reader(struct gauge reader[JSTAT_READER], const struct jvm_identity *jvm,
			 const struct occupancy *occupancy, bool with_heap);

/* Of one core, or NAN. */
double samples_percent(int64_t cpu_ns, int64_t interval_ns);
