/* SPDX-License-Identifier: MIT */
/* Totals of who allocates and what is promoted. */
#pragma once

#include "model/events/observation.h"
#include "model/hash.h"

/* Further names are added up as one without a name. */
#define CLASS_TOTALS_ENTRIES 50000

struct class_totals_row {
	const char *name;
	enum share_kind kind;
	int64_t tid;
	int64_t bytes;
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

struct class_totals_entry;

/* Start it zeroed. */
struct class_totals {
	struct class_totals_entry *entries;
	int64_t totals[SHARE_KINDS];
	int64_t readings[METHODS];
	int64_t alloc_readings;
	int64_t promotion_readings;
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
	SPAN_LATEST, /* the latest reading alone */
};

/* The largest first. `kinds` has a bit for each. They last as long as the ledger; free() the rows.
 */
struct class_totals_rows class_totals_rows(const struct class_totals *classes, unsigned int kinds,
					   enum span span);

/* Whether every object was counted, and the JVM's own total confirms it. */
bool class_totals_is_exact(const struct class_totals *classes);
