/* SPDX-License-Identifier: MIT */
/* Collections, safepoints, and the trouble that comes with them. */
#pragma once

#include <string.h>

#include "model/events/identity.h"

/* Ages run from 1 to 15. Tables are indexed by age, so their first entry is unused. */
#define AGES 16
#define MAX_AGE (AGES - 1)

enum gc_outcome {
	OUTCOME_NONE,
	OUTCOME_OK,
	OUTCOME_FAILED,
	OUTCOME_REFUSED,
};

/* What a cycle of ZGC or Shenandoah collects. Its pauses have the same. */
enum generation {
	GENERATION_UNKNOWN,
	GENERATION_YOUNG, /* Shenandoah's may also evacuate old regions that were marked earlier */
	GENERATION_OLD,	  /* Shenandoah marks old alone, in parts between its young cycles */
	GENERATION_BOTH,  /* or a heap that has no generations */
	GENERATIONS,
};

/* Whether young gen was looked at before a collection, or why not. */
enum look_outcome {
	LOOK_NOT_NEEDED,
	LOOK_MADE,
	LOOK_SKIPPED_FOR_BUDGET,
	LOOK_SKIPPED_FOR_TIME,	  /* the collection came first */
	LOOK_SKIPPED_FOR_PROCESS, /* no child was ready for it */
	LOOK_OUTCOMES,
};

/* HotSpot's AdaptivePaddedAverage of promoted bytes. */
struct average {
	bool known; /* it was read from the JVM, or has had every sample since the JVM's start */
	uint32_t count;
	uint32_t weight; /* percent */
	uint32_t padding;
	float mean;
	float deviation;
	float padded;
};

/* Bytes. A heap without generations is all "old"; a young generation without survivors, "eden". */
struct spaces {
	int64_t eden;
	int64_t survivor;
	int64_t old;
	int64_t metaspace;
	int64_t humongous; /* G1: a part of old */
	int64_t free;	   /* G1: committed regions that hold nothing */
	int64_t heap;
};

struct age_table {
	bool known;
	int64_t bytes[AGES];
};

struct collection {
	enum gc_kind kind;
	enum gc_outcome outcome;
	bool follows;		      /* in the same safepoint as the previous one */
	bool concurrent_mode_failure; /* it took over from a concurrent cycle */
	bool pinned;		      /* G1 left regions in place only because they were pinned */
	enum generation generation;   /* as the source saw it: ask gc_generation() */
	enum look_outcome look;
	char cause[48];
	char phase[32];	    /* the name of a GC_PAUSE */
	char operation[48]; /* the VM operation that it ran in */
	int64_t pause_ns;
	int64_t duration_ns;
	int64_t paced_ns; /* Shenandoah's pacer delayed threads this long since the last cycle */
	int64_t peak;	  /* the most that was seen in use during a cycle of ZGC or Shenandoah */
	struct spaces before;
	struct spaces after;
	struct spaces capacity; /* committed, afterwards */
	int64_t next_survivor;	/* Parallel: the capacity of the other survivor space */
	int64_t old_max;
	int64_t old_largest_free; /* CMS: its largest free chunk afterwards */
	int64_t grain; /* `promoted` is only known to within this many bytes; 0: exactly */
	int64_t promoted;
	int64_t promoted_by_age; /* only a simulation knows */
	int64_t failed_bytes;
	int64_t failed_objects;
	int64_t threshold;
	struct age_table ages;
	bool ages_sampled; /* read from the objects afterwards, and not counted by the JVM */

	/* The JVM's counts afterwards: a later heap scan checks that they have not moved. */
	int64_t number;
	int64_t full_number;

	/* What the JVM's own decisions were made from. */
	int64_t old_capacity_before;
	int64_t to_space_before;
	int64_t desired_survivor;
	struct age_table ages_before; /* G1 sets its threshold from these, at the start */
	struct average average_before;
	struct average average_after;
};

/* A safepoint is reported when it takes this much longer than its collections. */
#define LONG_SAFEPOINT_NS (10 * MILLISECOND)

struct safepoint {
	char operation[48];
	int64_t reach_ns;
	int64_t stopped_ns; /* time to safepoint, collections and the rest */
	int64_t gc_ns;	    /* the part that collections account for */
};

#define STALL_NAME_BYTES 128

/* A thread that had to wait for a concurrent collector to free memory. */
struct stall {
	int64_t stalled_ns;
	int64_t tid;
	char thread[STALL_NAME_BYTES]; /* its name, or empty */
};

struct out_of_memory {
	char message[48];
};

struct loss {
	int64_t events;
	int64_t collections;
	int64_t pause_ns; /* of those collections together */
	char why[80];	  /* where that is known */
};

extern const struct spaces unknown_spaces;

/* Every number starts unknown. */
void collection_init(struct collection *gc, enum gc_kind kind);

/* As in JSON. NULL stands for unknown or none. */
extern const char *const gc_outcome_names[];
extern const char *const generation_names[];

static inline bool gc_copies_young(const struct collection *gc)
{
	return gc_kind_is_young(gc->kind);
}

static inline bool gc_is_degenerated(const struct collection *gc)
{
	return strstr(gc->phase, "Degenerated");
}

static inline bool gc_is_system_gc(const struct collection *gc)
{
	return strstr(gc->cause, "System");
}

static inline int64_t spaces_young(const struct spaces *spaces)
{
	return known_sum(spaces->eden, spaces->survivor);
}

/* The space whose limit bounds promotion: old, or the whole heap where old may take any region. */
static inline int64_t spaces_for_old(const struct jvm_identity *jvm, const struct spaces *spaces)
{
	return traits_of(jvm)->shares_regions ? spaces->heap : spaces->old;
}

/* What a collection of any collector collects. */
enum generation gc_generation(const struct jvm_identity *jvm, const struct collection *gc);

/* Whether old holds little but live data after it. */
bool gc_collects_all_of_old(const struct jvm_identity *jvm, const struct collection *gc);

/* Bytes of the given age and older. */
int64_t ages_from(const struct age_table *ages, int64_t age);

/* The most that a young collection could leave in the survivor space. */
int64_t gc_survivor_limit(const struct jvm_identity *jvm, const struct collection *gc);

/* How much more old could take after a collection, growth included. */
int64_t gc_headroom(const struct jvm_identity *jvm, const struct collection *gc);
