/* SPDX-License-Identifier: MIT */
/* The survivors by age, and how many of them the next young collection will copy. */
#pragma once

#include "model/events/observation.h"
#include "model/forecast/survival.h"

/* The next young collection's copying, in bytes. */
struct flows {
	float due;	 /* old enough to be promoted, whether it survives or not */
	float tenured;	 /* the part of that which will survive */
	float staying;	 /* younger survivors */
	float from_eden; /* survivors from eden */
	float room;	 /* in the survivor space */
	float eden;
};

struct cohorts {
	float bytes[AGES];
	bool counted; /* not carried forward from an earlier table */
	int64_t threshold;
	int64_t young_regions; /* G1 */
	int64_t reserve_votes;
	struct survival survival;
	struct ratio tenuring[AGES]; /* promoted over due, by threshold */
	struct ratio any_tenuring;
	float last_survival[AGES]; /* of the cohort that now has this age */
	struct ensemble tenured;
	struct ratio from_eden;
	struct ratio eden_share; /* of eden */
	float fill;		 /* of a survivor space that overflows */
	float limit;
	struct flows usual;  /* by the best estimate of each rate */
	struct flows latest; /* by its last value */
};

void cohorts_init(struct cohorts *cohorts, const struct jvm_identity *jvm);

/* Returns what survived from eden in this collection, or NAN. */
float cohorts_take(struct cohorts *cohorts, const struct jvm_identity *jvm,
		   const struct collection *gc);

static inline float flows_promoted(const struct flows *flows, float from_eden)
{
	return flows->tenured + maxf(flows->staying + from_eden - flows->room, 0);
}
