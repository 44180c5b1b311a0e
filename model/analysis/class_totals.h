/* SPDX-License-Identifier: MIT */
/* Totals of who allocates and what is promoted. */
#pragma once

#include "model/events/observation.h"
#include "user/util/hash.h"

/* Further names are added up as one without a name. */
#define LEDGER_ENTRIES 50000

struct ledger_row {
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

struct ledger_rows {
	struct ledger_row *rows;
	size_t count;
};

struct ledger_entry;

/* Start it zeroed. */
struct ledger {
	struct ledger_entry *entries;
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

void ledger_take(struct ledger *ledger, const struct observation *observation);
void ledger_free(struct ledger *ledger);

enum span {
	SPAN_ALL,
	SPAN_ALL_WITH_LATEST_RATE,
	SPAN_LATEST, /* the latest reading alone */
};

/* The largest first. `kinds` has a bit for each. They last as long as the ledger; free() the rows.
 */
struct ledger_rows ledger_rows(const struct ledger *ledger, unsigned int kinds, enum span span);

/* Whether every object was counted, and the JVM's own total confirms it. */
bool ledger_is_exact(const struct ledger *ledger);
