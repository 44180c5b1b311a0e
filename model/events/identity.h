/* SPDX-License-Identifier: MIT */
/* What does not change while a JVM runs: who it is, and what its source can see. */
#pragma once

#include "model/events/collector.h"

enum origin {
	ORIGIN_USDT,
	ORIGIN_UPROBE,
	ORIGIN_COUNTERS,
	ORIGIN_LOG,
	ORIGIN_SCENARIO,
	/* These show one moment, and no event. */
	ORIGIN_MEMORY,
	ORIGIN_CORE,
	ORIGIN_HPROF,
	ORIGINS,
};

enum gc_kind {
	GC_YOUNG,
	GC_MIXED,
	GC_FULL,
	GC_PAUSE,
	GC_CYCLE,
	GC_KINDS,
};

/* A young or mixed collection. */
static inline bool gc_kind_is_young(enum gc_kind kind)
{
	return kind == GC_YOUNG || kind == GC_MIXED;
}

/* A concurrent cycle, or one of its pauses. The other kinds are stop-the-world collections. */
static inline bool gc_kind_is_concurrent(enum gc_kind kind)
{
	return kind == GC_PAUSE || kind == GC_CYCLE;
}

/* Whose a JVM is and where it runs. What does not apply is empty. */
struct place {
	char user[32];
	char unit[96]; /* of systemd */
	char container[64];
	char namespace[64];
	char pod[128];
};

/* What the JVM's management beans are called. Recordings leave these out. */
struct bean_names {
	char pools[4][24]; /* eden, survivor, old, metaspace */
	char managers[GC_KINDS][24];
	char minor_managers[GC_KINDS][24]; /* generational ZGC */
};

/* Events that some sources cannot see. A count of them is then unknown, and not zero. */
enum event_kind {
	EVENT_COLLECTION,
	EVENT_FAILURE,	     /* promotion and evacuation failures */
	EVENT_OUT_OF_MEMORY, /* OutOfMemoryErrors */
	EVENT_STALL,	     /* allocation stalls */
	EVENT_SAFEPOINT,     /* those that are not collections */
	EVENT_KINDS,
};

#define EVENT_BIT(kind) (1LL << (kind))

struct jvm_identity {
	int64_t pid;
	struct place place;
	struct bean_names beans;
	int64_t jdk;
	enum collector collector;
	enum origin origin;
	char version[32];
	char attach[8];	    /* how the probes are attached, if there are any */
	char main[128];	    /* the main class, or the jar's name */
	char blind_to[160]; /* what this source cannot see */
	char remark[256];   /* what the source had to assume or choose */
	bool from_start;    /* no collection came before the first observation */
	int64_t max_heap;
	int64_t region;	       /* G1 */
	int64_t max_threshold; /* MaxTenuringThreshold */
	int64_t target_survivor_percent;
	int64_t average_weight; /* of the promotion average */
	int64_t average_padding;
	int64_t pretenure;
	int64_t adaptive;	  /* UseAdaptiveSizePolicy: 1, 0 or UNKNOWN */
	int64_t full_after_young; /* the same: this update has PARALLEL_FULL_AFTER_YOUNG */
	bool never_tenure;
	int64_t survivor_ratio;
	int64_t paces;	       /* ShenandoahPacing: 1, 0 or UNKNOWN */
	int64_t unseen_events; /* an EVENT_BIT() for each kind that this source cannot see */
};

static inline const struct collector_traits *traits_of(const struct jvm_identity *jvm)
{
	return &collector_traits[jvm->collector];
}

/* UseAdaptiveSizePolicy is on, and the collector heeds it. */
static inline bool size_policy_is_on(const struct jvm_identity *jvm)
{
	return traits_of(jvm)->has_size_policy && jvm->adaptive;
}

static inline bool source_sees(const struct jvm_identity *jvm, enum event_kind kind)
{
	return !(jvm->unseen_events & EVENT_BIT(kind));
}

/* Otherwise it polls, and sees only the latest collection of each kind. */
static inline bool source_sees_each_collection(const struct jvm_identity *jvm)
{
	return jvm->origin != ORIGIN_COUNTERS;
}

/* Otherwise a cycle's `before` is the occupancy after its marking phase. */
static inline bool source_sees_cycle_start(const struct jvm_identity *jvm)
{
	return jvm->origin != ORIGIN_LOG || !traits_of(jvm)->logs_after_marking;
}

/* The observations come from the model's own rules, and not from a JVM. */
static inline bool source_is_simulated(const struct jvm_identity *jvm)
{
	return jvm->origin == ORIGIN_SCENARIO;
}

/* It attached to a running JVM, perhaps in the middle of a safepoint. */
static inline bool source_attaches(const struct jvm_identity *jvm)
{
	return jvm->origin != ORIGIN_LOG && !source_is_simulated(jvm);
}

/* Every number starts unknown. */
void jvm_identity_init(struct jvm_identity *jvm);

/* As in JSON. NULL stands for unknown or none. */
extern const char *const origin_names[];
extern const char *const gc_kind_names[];
