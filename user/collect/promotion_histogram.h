/* SPDX-License-Identifier: MIT */
/* The classes of the objects that a young collection has just promoted, read while the JVM runs. */
#pragma once

#include "user/hotspot/jvm.h"

/* The CPU budget, of one core. */
#define PROMOTION_HISTOGRAM_BUDGET_PERCENT 20

struct promotion_histogram;

int promotion_histogram_open(struct promotion_histogram **opened, const struct jvm *jvm,
			     struct fault *fault);

/* Collections that have not been read yet are sent with METHOD_OVERTAKEN. */
void promotion_histogram_close(struct promotion_histogram *histogram);

/* So many of G1's collections may wait for a moment between two pauses. */
#define PROMOTION_HISTOGRAM_MOST_PENDING 64

/*
 * Call for each collection, as soon as it is known. Its reading has the collection's time, and on
 * G1 may come after later collections.
 */
void promotion_histogram_take(struct promotion_histogram *histogram,
			      const struct observation *observation, struct sink sink);
