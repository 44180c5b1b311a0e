/* SPDX-License-Identifier: MIT */
/*
 * Attributes each thread's allocated bytes to classes. The total is exact, from the JVM's own
 * count. The proportions come from scans of its TLABs and from its samples.
 */
#pragma once

#include "model/analysis/sample_weights.h"
#include "user/collect/tlab_scan.h"
#include "user/probe/alloc_probes.h"
#include "user/threads/threads.h"

struct alloc_thread {
	UT_hash_handle hh;
	pid_t inner_tid;
	int64_t tid;
	uint64_t address; /* of its JavaThread */
	bool is_busy;
	int64_t listed;	      /* in which refresh of the threads */
	int64_t allocated;    /* its own count, as last seen */
	int64_t sent;	      /* how much of that has been sent under its name */
	int64_t unattributed; /* sent bytes that have no class yet */
	int64_t sampled_at;   /* its count at its last sample */
	int64_t gaps; /* the probes' count at that time; UNKNOWN if it is older than they are */
	struct sample_weights weights;
	/* By class, site and size */
	struct class_sum *samples; /* of this interval */
	struct class_sum *mix;	   /* the latest that cover most of an interval, and all since */
	struct thread_tlab tlab;
	char name[THREAD_NAME_BYTES];
};

/* Set the first two, and the rest to zero. */
struct alloc_threads {
	const struct alloc_probes *probes;
	struct threads *java;
	struct alloc_thread *table;
	struct pool *pools;
	int64_t attributed_at_refresh;
	bool has_nameless;
	/* This interval's attributed bytes */
	struct class_sum *by_size; /* and class: the estimate */
	struct class_sum *by_site; /* and both of those: what the samples alone say */
};

/* Adds the thread if it is new. NULL without memory. */
struct alloc_thread *alloc_threads_get(struct alloc_threads *threads, pid_t inner_tid);

/* Reads the names and the counts of allocated bytes. */
void alloc_threads_refresh(struct alloc_threads *threads);

/* `between`: what the thread has allocated since its previous sample, this object aside. */
void alloc_threads_add_sample(const struct alloc_threads *threads, struct alloc_thread *thread,
			      const struct jgc_alloc_event *event, struct class_key key,
			      const char *class, int64_t between);

/* Sends each thread's new bytes, and adds them to the reading's. */
void alloc_threads_send(struct alloc_threads *threads, struct observation *reading,
			struct sink sink);

/* Adds the sent bytes to `by_size` and `by_site`, unless every object was counted. */
void alloc_threads_attribute(struct alloc_threads *threads, bool were_counted, bool is_last);
void alloc_threads_forget_samples(struct alloc_threads *threads);
void alloc_threads_free(struct alloc_threads *threads);
