/* SPDX-License-Identifier: MIT */
/* A run's allocation and promotion by class, and its allocation and CPU time by thread. */
#pragma once

#include "model/analysis/class_histogram.h"

/* Further names are summed as one without a name. */
#define CLASS_TOTALS_ENTRIES 50000

struct class_totals_row {
	const char *name;
	enum share_kind kind;
	int64_t tid;
	union {
		int64_t bytes;
		int64_t cpu_ns; /* of SHARE_CPU */
	};
	int64_t objects;
	int64_t largest;
	int64_t rate;	      /* bytes a second, over the whole time or the latest interval */
	double percent;	      /* of its kind */
	double alloc_percent; /* of a promoted class */
};

struct class_totals_rows {
	struct class_totals_row *rows;
	size_t count;
};

/* A reading comes after its shares. */
struct latest_reading {
	struct class_sum *complete;
	struct class_sum *arriving;
};

/* Start it zeroed. */
struct class_totals {
	struct class_sum *sums;
	struct latest_reading allocation;
	struct latest_reading promotion;
	int64_t totals[SHARE_KINDS];
	int64_t readings[METHODS];
	int64_t alloc_readings;
	int64_t alloc_ns;
	int64_t last_interval_ns;
	int64_t samples;
	int64_t lost;
	bool may_miss;
	int64_t filler;
	int64_t promoted; /* by the collections that were read, as the JVM counts it */
	int64_t unread;	  /* by the others, as far as it is known */
};

void class_totals_take(struct class_totals *classes, const struct observation *observation);
void class_totals_free(struct class_totals *classes);

enum span {
	SPAN_ALL,
	SPAN_ALL_WITH_LATEST_RATE,
	SPAN_LATEST, /* the latest reading of promotion alone */
};

/* The largest first. `kinds` has a bit for each. The names belong to `classes`; free() the rows. */
struct class_totals_rows class_totals_rows(const struct class_totals *classes, unsigned int kinds,
					   enum span span);

/* Whether every object was counted, and the JVM's own total confirms it. */
bool class_totals_is_exact(const struct class_totals *classes);
