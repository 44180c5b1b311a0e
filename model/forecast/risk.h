/* SPDX-License-Identifier: MIT */
/* The probability that the next young collection fails, or that a full one follows. */
#pragma once

#include "model/forecast/calibration.h"
#include "model/forecast/promotion.h"
#include "model/policy/rules.h"

enum alarm {
	ALARM_NONE,
	ALARM_PROMOTION,  /* what is expected to be copied comes near the room, or passes it */
	ALARM_RECURRENCE, /* collections have failed in this state before */
	ALARM_FRAGMENTATION,
	ALARM_RETAINED, /* G1 will also copy the regions whose evacuation has just failed */
};

struct failure_risk {
	double p_failure;
	double p_full;
	double exposure; /* the share of young that would have to survive to overrun old */
	int64_t room;
	int64_t need;
	enum alarm alarm;
};

#define UNKNOWN_RISK NAN, NAN, NAN, UNKNOWN, UNKNOWN

/* A CMS sweep may free enough for a promotion guarantee that fails now to pass. */
#define CMS_ATTEMPT_AFTER_ALL 0.25F
#define RISK_LEVELS 32

/* What the next young collection will ask of old, in bytes. */
struct demand {
	float eden;
	float direct; /* allocated in old before then */
	float need;
	float error_95; /* one error in twenty is larger */
	float room;
	float limit;
	float spare; /* of the survivor space, if nothing is expected to be promoted */
};

struct risk {
	int64_t limit;	  /* of old, or of G1's heap, where the source does not say */
	int64_t capacity; /* the same, committed */
	int unsettled;	  /* collections to go until the capacity counts as the limit */
	bool has_failed;
	int64_t high_water;  /* of old, since it was last compacted */
	float peak;	     /* of recent promotion */
	struct ratio direct; /* allocation into old between collections */
	struct ratio survivors;
	int64_t last_old;
	struct failure_bin bins[2][RISK_LEVELS]; /* by `expects_refusal` and `level` */
	bool has_level;				 /* these three are of the collection to come */
	bool expects_refusal;
	int level;
};

extern const struct risk risk_start;

/* What old can still take; unknown while it may be able to grow by an unknown amount. */
int64_t risk_headroom(const struct risk *risk, const struct jvm_identity *jvm,
		      const struct collection *gc);

/* After a young, mixed or full collection. */
void risk_take(struct risk *risk, const struct jvm_identity *jvm, const struct collection *gc,
	       const struct promotion *promotion, const struct average *average,
	       struct failure_risk *failure_risk);

/* Whether the promotion guarantee will skip the young collection that comes after `gc`. */
bool will_refuse(const struct jvm_identity *jvm, const struct collection *gc,
		 const struct average *average, int64_t young, int64_t headroom, int64_t direct);

/* The chance that the collector's policy adds a full collection to it. */
float chance_of_followup(const struct jvm_identity *jvm, const struct collection *gc,
			 const struct interval *promoted, const struct average *average);

/* Free chunks that are too small, or that a worker has claimed, are of no use to the others. */
struct demand cms_demand(const struct risk *risk, const struct collection *gc,
			 struct demand demand);
