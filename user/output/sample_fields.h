/* SPDX-License-Identifier: MIT */
/* The fields of what is sampled between collections. */
#pragma once

#include "model/analysis/thread_row.h"
#include "user/output/field.h"

extern const struct field occupancy_fields[];
extern const struct field limit_fields[];
extern const struct field sample_fields[];
extern const struct field thread_fields[];

/* The sizes of one of the JVM's memory spaces. */
struct gauge {
	char name[12];
	int64_t used;
	int64_t capacity;
	int64_t max;
};

#define MOST_GAUGES 5

/* Fills in a gauge for each space that the JVM has, and returns how many. */
int space_gauges(struct gauge gauges[MOST_GAUGES], const struct jvm_identity *jvm,
		 const struct occupancy *spaces, bool with_heap);
