/* SPDX-License-Identifier: MIT */
/* HotSpot's decisions, each as a function of its inputs. UNKNOWN in gives UNKNOWN out. */
#pragma once

#include "model/policy/release.h"
#include "model/policy/sizing.h"

/* Fills in HotSpot's default for each setting that is unknown. */
void rule_defaults(struct jvm_identity *jvm);

/* Ageing */

int64_t rule_desired_survivor(const struct jvm_identity *jvm, int64_t survivor_capacity);

/* The first age at which the running total passes the desired size, or the maximum. */
int64_t rule_threshold(const struct jvm_identity *jvm, const struct age_table *ages,
		       int64_t desired);

/* How many of `count` objects of one size fit in `room`. The rest overflow, or fail. */
static inline int64_t rule_fitting(int64_t size, int64_t count, int64_t room)
{
	return min64(count, max64(room, 0) / size);
}

/* The promotion guarantee: HotSpot's promotion guarantee */

struct promotion_guarantee {
	int64_t padded; /* the promotion average */
	int64_t young;	/* all that could survive */
	int64_t to_space;
	int64_t old_room;
};

/* What the test takes old's room to be. */
int64_t rule_old_room(const struct jvm_identity *jvm, int64_t used, int64_t committed, int64_t max);

/* 1: the young collection runs. 0: it is refused. */
int64_t rule_attempt(const struct jvm_identity *jvm, const struct promotion_guarantee *test);

/* Whether a refusal shows as a young collection that does nothing, or not at all. */
bool rule_begins_before_test(const struct jvm_identity *jvm);

/* What the promotion average is fed after a collection; UNKNOWN for nothing. */
int64_t rule_sample(const struct jvm_identity *jvm, const struct collection *gc);

/* A full collection after a young one that succeeded */

enum followup {
	FOLLOWUP_NONE,
	FOLLOWUP_AVERAGE_OVER_FREE,
	FOLLOWUP_OLD_EXPANDED,
	FOLLOWUP_OLD_FULL,
};

enum followup rule_followup(const struct jvm_identity *jvm, const struct collection *young,
			    int64_t padded);

/* Allocation straight into old */

struct allocation_request {
	int64_t size;
	bool in_tlab;
	bool heap_is_tight; /* the last full collection could not empty eden */
	int64_t eden_room;
	int64_t eden_capacity;
};

/* What differs between collectors */

struct collector_rules {
	/* The tenuring threshold that a young collection must set. */
	int64_t (*threshold)(const struct jvm_identity *jvm, const struct collection *gc);
	/* Why an object is allocated in old. MOVE_NONE: it goes to eden, or waits for a GC. */
	enum move_rule (*direct)(const struct jvm_identity *jvm,
				 const struct allocation_request *request);
	/* These two may be NULL. See rule_followup(), and sizing_from() for the common defaults. */
	enum followup (*followup)(const struct jvm_identity *jvm, const struct collection *young,
				  int64_t padded);
	void (*ergonomics)(struct sizing *sizing, const struct settings *given);

	int64_t average_weight;
	bool skips_partial_collections; /* the average ignores a full one that stops at young */
	bool samples_full_collections;	/* unless `begins_before_test` */
	bool leaves_dead_space;		/* MarkSweepDeadRatio applies */
	bool skips_test;
	int64_t test_margin;	    /* bytes that old must have to spare */
	enum trait tests_committed; /* the test leaves out what old could grow by */
	enum trait begins_before_test;
	enum trait grows_with_full; /* old cannot grow without a full collection */
};

extern const struct collector_rules collector_rules[COLLECTORS];

static inline const struct collector_rules *rules_of(const struct jvm_identity *jvm)
{
	return &collector_rules[jvm->collector];
}

/* G1 */

#define G1_LOCKER_RESERVE_PERCENT 5
