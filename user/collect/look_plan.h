/* SPDX-License-Identifier: MIT */
/* When to look at young gen, and for how long, from how eden fills. No I/O and no clock. */
#pragma once

#include "user/collect/eden_pace.h"
#include "user/collect/look_budget.h"

struct look_plan {
	const struct jvm_identity *jvm;
	enum lookahead_mode mode;
	struct look_limits limits;

	struct eden_pace pace;

	int64_t look_ns;      /* from an order to its answer; follows its peaks */
	int64_t least_cpu_ns; /* that a look takes, whatever its budget */
	double running_share; /* of a look's time, in which it has a CPU */
	int64_t usual_live;   /* between bursts */

	/* The last look of this interval */
	int64_t looked_eden;   /* UNKNOWN if there was none */
	int64_t looked_cpu_ns; /* 0 unless it traced everything */
	int64_t live;	       /* UNKNOWN if it found no answer, or only a lower bound */

	/* Signs of trouble */
	int64_t peak_copied;
	int64_t failed_ns; /* or UNKNOWN */
};

struct look_step {
	int64_t budget_ns;   /* look now, with this much CPU time; or 0 */
	int64_t notable;     /* live bytes whose holder is worth naming */
	int64_t wait_ns;     /* until the next poll */
	bool is_over_budget; /* no look can be paid for */
};

static inline int64_t look_live_bytes(const struct lookahead *look)
{
	return known_sum(lookahead_live_eden(look), ages_from(&look->live_survivors, 1));
}

void look_plan_init(struct look_plan *plan, const struct jvm_identity *jvm,
		    enum lookahead_mode mode, const struct look_limits *limits);

void look_plan_take_collection(struct look_plan *plan, const struct collection *gc, int64_t now_ns);

/* NULL: a collection is running. */
void look_plan_take_state(struct look_plan *plan, const struct young_state *state, int64_t now_ns);

/* The outcome of the last step's look. NULL: a collection came first. */
void look_plan_take_look(struct look_plan *plan, const struct lookahead *look, int64_t wall_ns);

/* Whether looks are called for in the latest state. While they are not, nothing need be polled. */
bool look_plan_is_needed(const struct look_plan *plan);

/* False if a collection has changed too little since the latest state to make looks needed. */
bool look_plan_may_need_after(const struct look_plan *plan, const struct collection *gc);

bool look_plan_has_failed_lately(const struct look_plan *plan);

/* How long a look that has ended can be held back for its holder, before the next poll; or 0. */
int64_t look_plan_patience_ns(const struct look_plan *plan);

/* What to do after a poll, with that much CPU time to spend. */
struct look_step look_plan_step(const struct look_plan *plan, int64_t balance_ns);
