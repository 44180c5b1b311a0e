/* SPDX-License-Identifier: MIT */
/* The classes of the objects that a young collection has just promoted, read while the JVM runs. */
#pragma once

#include "user/hotspot/jvm.h"

/* Of one core. */
#define CENSUS_BUDGET_PERCENT 20

struct census;

int census_open(struct census **opened, const struct jvm *jvm, struct fault *fault);

/* Collections that still wait to be read are sent as overtaken. */
void census_close(struct census *census);

/* So many of G1's collections may wait for a moment between two pauses. */
#define CENSUS_MOST_WAITING 64

/*
 * Call for each collection, as soon as it is known. Its reading has the collection's time, and on
 * G1 may come after later collections.
 */
void census_take(struct census *census, const struct observation *observation, struct sink sink);
