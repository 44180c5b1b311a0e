/* SPDX-License-Identifier: MIT */
/*
 * Turns the GC probes' events into observations: pairs each GCMemoryManager's begin with its end,
 * and groups collections by safepoint. gc_decode.c fills in their numbers. No I/O and no clock.
 */
#pragma once

#include "user/collect/gc_decode.h"
#include "user/collect/open_stalls.h"

/* The JVM runs at most four collections in one safepoint. */
#define HELD_COLLECTIONS 6

/* A memory manager's begin, waiting for its end. */
struct manager_state {
	bool seen; /* any begin or end, ever */
	bool open;
	bool outlived_safepoint;
	bool has_pause;
	int64_t peak; /* of the heap's use at the safepoints since */
	struct jgc_heap_event begin;
	struct young_events young;
	struct observation pause; /* sent in place of the cycle */
};

/* One safepoint may run several. */
struct vm_operation {
	char name[JGC_TEXT];
	int64_t begin_ns;
	int64_t work_begin_ns;
	int64_t work_end_ns;
	int64_t gc_ns;
	bool has_pause;
	bool has_phase;
	struct jgc_heap_event phase;
};

struct aggregator {
	struct jvm_identity jvm;
	struct sink sink;
	bool probes_failures;
	bool has_minor_cycles; /* generational ZGC: manager 0 is minor, manager 1 major */
	int64_t started_ns;    /* the zero of the JVM's uptime, on the events' clock */
	int64_t epoch_ns; /* the wall clock less the events' clock; the caller keeps it current */
	__u32 lost;
	__u32 lost_ends;
	struct manager_state managers[JGC_MANAGERS];
	int64_t partial_top;
	enum generation generation; /* of generational Shenandoah's latest cycle */
	struct open_stalls stalls;
	/* The current safepoint. Its collections are held until it ends, to come out in order. */
	int64_t safepoint_begin_ns; /* UNKNOWN while the JVM runs */
	struct safepoint safepoint;
	int64_t longest_operation_ns;
	struct vm_operation operation;
	bool collected;
	bool mode_failure;
	int held_count;
	struct observation held[HELD_COLLECTIONS];
};

void aggregator_init(struct aggregator *aggregator, const struct jvm_identity *jvm,
		     int64_t started_ns, bool probes_failures, struct sink sink);

void aggregator_take(struct aggregator *aggregator, const struct jgc_event *event);

/* Sends and frees what is held back. `last` gives the time and the final loss totals. */
void aggregator_finish(struct aggregator *aggregator, const struct jgc_event *last);
