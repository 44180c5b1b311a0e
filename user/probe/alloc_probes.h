/* SPDX-License-Identifier: MIT */
/*
 * Loads the allocation probes, attaches them to one JVM, and passes their events to
 * alloc_profiler.c. A token bucket limits the rate of hits: when it is empty, they are detached.
 */
#pragma once

#include "bpf/alloc_probes.h"
#include "user/probe/probe_set.h"

/* A hit costs the JVM under 2 µs. */
#define SAMPLING_HITS_PER_SECOND 4000
/* The limit for counting every object: a first burst, and then a rate. */
#define COUNTED_AT_FIRST 5000000
#define COUNTED_PER_SECOND 50000

/* Set the first three, and the rest to zero. */
struct alloc_probes {
	void (*take)(void *context, const struct jgc_alloc_event *event);
	void *context;
	bool with_stacks;
	const struct jvm *jvm;
	struct program program;
	struct jgc_alloc_config config;
	struct site_list list;
	struct probe_set sampling;
	struct probe_set exits; /* of threads, for their last count; not rate-limited */
	struct probe_set counting;
	bool counts_by_name;
	int64_t counted; /* objects so far */
	int64_t gaps;	 /* drains in which events were lost, or the probes were detached */
	bool is_last_drain;
	int64_t unread; /* events that were implausible, or past the last drain's budget */
};

/* Close it even when this fails. */
int alloc_probes_open(struct alloc_probes *probes, const struct jvm *jvm,
		      enum attach_method attach_method, bool may_count, struct fault *fault);
void alloc_probes_close(struct alloc_probes *probes);

/* Attaches the sampling probes. */
int alloc_probes_start(struct alloc_probes *probes, struct fault *fault);

/* Call every few tens of milliseconds. The last drain detaches the sampling probes for good. */
void alloc_probes_drain(struct alloc_probes *probes, bool is_last);

/* Lost events and uncounted objects so far. */
int64_t alloc_probes_lost(const struct alloc_probes *probes);

/* The running totals of each class. Afterwards, counting may have stopped for good. */
typedef void alloc_count_fn(void *context, uint64_t key, struct jgc_alloc_count count);
void alloc_probes_each_count(struct alloc_probes *probes, alloc_count_fn *each);
