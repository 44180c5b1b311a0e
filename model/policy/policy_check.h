/* SPDX-License-Identifier: MIT */
/* Checks each collection against HotSpot's rules, and finds the reason for a full one. */
#pragma once

#include "model/policy/g1_check.h"
#include "model/policy/rules.h"

/* What HotSpot's rules say that it must do, from the JVM's inputs alone. */
struct rule {
	int64_t attempt; /* 1, 0 or UNKNOWN */
	int64_t threshold;
};

enum reason {
	REASON_NONE,
	REASON_PROMOTION_FAILED,
	REASON_REFUSED,
	REASON_CONCURRENT_MODE_FAILURE,
	REASON_REQUESTED,
	REASON_METASPACE,
	REASON_OTHER,
};

/* Why a full collection ran, with the inputs of that decision. */
struct full_gc_reason {
	enum reason reason;
	enum followup followup;
	bool after_full; /* in the same safepoint */
	struct promotion_guarantee test;
	int64_t expected; /* the average, unpadded */
	int64_t free;	  /* as in the promotion guarantee; failing that, of what is committed */
	int64_t survived; /* of a young collection that failed */
	int64_t failed;
};

/* Where a promotion came from. */
struct split {
	int64_t by_age;
	int64_t by_overflow;
	int64_t exact; /* otherwise by_age is an upper bound */
};

struct agreement {
	int64_t called;
	int64_t agreed;
};

struct policy_result {
	struct rule rule;
	struct full_gc_reason why_full;
	struct split split;
};

struct policy_check {
	struct average average; /* the JVM's own where it can be read, else kept the same way */
	bool average_is_read;	/* never on G1, which keeps none, nor from a log or a scenario */
	int64_t threshold;	/* in force for the next young collection */
	struct age_table ages;
	enum gc_kind last_kind;
	enum gc_outcome last_outcome;
	struct full_gc_reason pending; /* for a full collection, should one follow */
	struct agreement attempts;
	struct agreement thresholds;
	struct g1_check g1;
	struct agreement young_sizes;
	struct agreement markings;
	int64_t by_age;
	int64_t by_overflow;
	int64_t unattributed; /* promotion whose source is unknown */
	bool split_estimated;
};

void policy_check_init(struct policy_check *policy, const struct jvm_identity *jvm);
void policy_check_take(struct policy_check *policy, const struct jvm_identity *jvm,
		       const struct collection *gc, struct policy_result *result);

/* After lost collections. */
void policy_check_forget(struct policy_check *policy);

extern const char *const reason_names[];

void policy_check_reset_counts(struct policy_check *policy);
