/* SPDX-License-Identifier: MIT */
/* The classes of the objects that a young collection has just promoted, read while the JVM runs. */
#pragma once

#include "user/jvm/jvm.h"

/* Of one core. */
#define CENSUS_BUDGET_PERCENT 20

struct census;

int census_open(struct census **opened, const struct jvm *jvm, struct fault *fault);
void census_close(struct census *census);

/* Call for each collection, as soon as it is known. */
void census_take(struct census *census, const struct observation *observation, struct sink sink);
