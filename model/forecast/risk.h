/* SPDX-License-Identifier: MIT */
/* The probability that the next young collection fails, or that a full one follows. */
#pragma once

#include "model/forecast/projection.h"
#include "model/policy/rules.h"

enum alarm {
	ALARM_NONE,
	ALARM_PROMOTION,  /* what is expected to be copied comes near the room, or passes it */
	ALARM_RECURRENCE, /* collections have failed in this state before */
	ALARM_FRAGMENTATION,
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

#define RISK_LEVELS 32
#define LOOK_LEVELS 8

/* Young collections at one level of room over need, with exponential decay. */
struct failure_bin {
	float tried;
	float failed;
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
	struct failure_bin look_bins[LOOK_KINDS][LOOK_LEVELS];
	int look_levels[LOOK_KINDS]; /* of the latest look of each kind, plus 1; or 0 */
	float old_copied;	     /* G1: what the next pause may copy from old regions */
};

extern const struct risk risk_start;

/* What old can still take; unknown while it may be able to grow by an unknown amount. */
int64_t risk_headroom(const struct risk *risk, const struct jvm_identity *jvm,
		      const struct collection *gc);

/* After a young, mixed or full collection. */
void risk_take(struct risk *risk, const struct jvm_identity *jvm, const struct collection *gc,
	       const struct promotion *promotion, const struct average *average,
	       struct failure_risk *failure_risk);

/* Between collections. `last` is the one before, whose numbers are unknown if there was none. */
void risk_look(struct risk *risk, const struct jvm_identity *jvm, const struct collection *last,
	       const struct young_state *state, const struct outlook *outlook,
	       const struct average *average, struct failure_risk *failure_risk);
