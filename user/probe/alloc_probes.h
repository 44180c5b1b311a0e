/* SPDX-License-Identifier: MIT */
/* The allocation probes of one JVM. They take themselves out when they are hit too often. */
#pragma once

#include "bpf/alloc.h"
#include "user/probe/program.h"

/* A hit costs the JVM under 2 µs. */
#define SAMPLING_HITS_PER_SECOND 4000
/* Counting every object may cost that much for this many, and then for as many a second. */
#define COUNTED_AT_FIRST 5000000
#define COUNTED_PER_SECOND 50000

struct probe_set {
	int first; /* in the plan */
	int count;
	struct attachment attachment;
	bool is_attached;
	int64_t tokens; /* hits */
	int64_t refilled_ns;
};

struct alloc_probes {
	const struct jvm *jvm;
	struct program program;
	struct ring_buffer *ring;
	void (*take)(void *context, const struct jgc_alloc_event *event);
	void *context;
	bool with_stacks;
	struct jgc_alloc_config config;
	__u64 offsets[JGC_SITES];
	struct probe_set sampling;
	struct probe_set exits; /* of threads, for their last count; never taken out */
	struct probe_set counting;
	bool counts_by_name;
	int64_t counted; /* objects so far */
	int64_t gaps;	 /* times that the samples have had one */
	int64_t drain_ends_ns;
	bool is_stopping;
	int64_t unread; /* events that made no sense, or found no time at the end */
};

/* Set `take`, `context` and `with_stacks` first, and the rest to zero. Close them even when this
 * fails. */
int alloc_probes_open(struct alloc_probes *probes, const struct jvm *jvm,
		      enum attach_method attach_method, bool may_count, struct fault *fault);
void alloc_probes_close(struct alloc_probes *probes);

/* Plants the sampling probes. */
int alloc_probes_start(struct alloc_probes *probes, struct fault *fault);

/* Call every few tens of milliseconds. */
void alloc_probes_drain(struct alloc_probes *probes);

/* Takes the sampling probes out for good, and drains what they have left. */
void alloc_probes_stop(struct alloc_probes *probes);

/* Events and objects so far. */
int64_t alloc_probes_lost(const struct alloc_probes *probes);

/* The running totals of each class. Afterwards, counting may have stopped for good. */
void alloc_probes_each_count(struct alloc_probes *probes,
			     void (*each)(void *context, uint64_t key,
					  struct jgc_alloc_count count));
