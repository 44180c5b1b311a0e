/* SPDX-License-Identifier: MIT */
/* Carries the live data that a look found in young on to the moment when eden is full. */
#pragma once

#include "model/forecast/promotion.h"

/* Looks of one kind have like errors, so each kind is learned apart. */
enum look_kind {
	LOOK_LATE,
	LOOK_EARLY,
	LOOK_PARTIAL, /* a lower bound */
	LOOK_KINDS,
};

/* What a young collection would copy, in bytes. */
struct live_young {
	float from_eden;
	float staying;
	float tenured;
};

/* What one look says of the next young collection, in bytes. */
struct outlook {
	enum look_kind kind;
	bool is_early;	/* whole or partial, it left much of eden unseen */
	float unseen;	/* still to be allocated in eden when the roots were read */
	float eden;	/* when it is full */
	float survivor; /* the survivor space's room */
	struct interval promoted;
	float copied;  /* to old and to the survivor space */
	float tenured; /* the part of that which has reached the threshold */
	float growth;  /* the part of that which the look did not see yet */
	float error;   /* of sampling */
};

/* What has been learned of one kind of look, and the latest forecast from one. */
struct look_record {
	struct ensemble ensemble;
	struct regression regression;
	struct ratio bias;
	struct ratio factor;
	struct ratio growth;	 /* of the live data, for each unseen byte */
	struct ratio overstated; /* by the profile of eden, likewise */
	float unseen;
	float copied_so_far;
	float profile_growth;
	struct interval promoted;
	float terms[REGRESSION_TERMS];
	int64_t learned;
	bool pending; /* its collection is still to come */
};

struct seen {
	float eden; /* in use then; 0 if there was no such look */
	struct live_young live;
};

#define WORKING_SETS 9

struct projection {
	struct look_record records[LOOK_KINDS];
	float working_sets[ENSEMBLE_EXPERTS]; /* of the last WORKING_SETS cycles with a look */
	int64_t cycles;
	/* The latest two whole looks since the last collection, some way apart */
	struct seen latest;
	struct seen earlier;
	struct live_young found; /* by the latest whole look and the partial ones after it */
	float working_set;
};

void projection_init(struct projection *projection);

static inline bool projection_has_whole_look(const struct projection *projection)
{
	return projection->latest.eden > 0;
}

/* False if the look lacks what a forecast needs. */
bool projection_look(struct projection *projection, const struct jvm_identity *jvm,
		     const struct promotion *history, const struct lookahead *look,
		     struct outlook *outlook);

/* Learns from the collection that the looks were about; `gc` is NULL if that was lost. */
void projection_take(struct projection *projection, const struct collection *gc);
