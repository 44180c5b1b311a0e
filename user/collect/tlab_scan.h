/* SPDX-License-Identifier: MIT */
/*
 * Finds the classes that threads allocate by scanning their TLABs before the next collection. The
 * object that triggers a refill is a biased sample: a loop can end every TLAB on the same one.
 */
#pragma once

#include "bpf/alloc_probes.h"
#include "user/collect/class_lookup.h"

struct tlab_scan;

/* What is known of a thread's allocation over some time. */
struct tlab_contents {
	struct class_sum *sampled; /* the objects that the probes saw */
	int64_t between;	   /* the bytes of all others */
	int64_t scanned;	   /* how many of those the scans represent */
	struct class_sum *found;
	int64_t reuses; /* by later intervals */
};

/* One thread's. Start it zeroed. */
struct thread_tlab {
	uint64_t cursor; /* its TLAB's top at its last event */
	uint64_t end;
	uint64_t collections; /* the JVM's count when it got that TLAB */
	int64_t seen_at; /* its count of bytes, as far as events and polls have accounted for it */
	int64_t inside;	 /* the bytes that the probes saw it allocate in TLABs */
	int64_t outside; /* and outside them */
	size_t drain;	 /* in which it last had an event */
	int64_t drain_bytes;	      /* what that drain added to `between` */
	int64_t covered;	      /* bytes, in the scan that is under way */
	struct tlab_contents current; /* since tlab_scan_attribute() */
	struct tlab_contents latest;  /* the last that was complete enough to use */
};

/* `collections_at` is where the events' count is from. NULL without that, or without memory. */
struct tlab_scan *tlab_scan_open(const struct jvm *jvm, uint64_t collections_at);
void tlab_scan_close(struct tlab_scan *scan);

/* `between`: what the thread allocated since its last event; UNKNOWN if events are missing. */
void tlab_scan_take(struct tlab_scan *scan, struct thread_tlab *thread,
		    const struct jgc_alloc_event *event, const char *class, int64_t between);

/*
 * Reads a thread's TLAB from its JavaThread, for when the probes are detached. Returns the bytes
 * that it has allocated since it was last read, or 0 if it cannot be polled.
 */
int64_t tlab_scan_poll(struct tlab_scan *scan, struct thread_tlab *thread, uint64_t address);

/* Scans what has been filled since the last call. No thread may be freed before that. */
void tlab_scan_read(struct tlab_scan *scan);

/*
 * Divides `bytes` among `classes`, by class and size, and starts a new interval. Returns the bytes
 * that the scans cannot account for, which are left to the thread's samples.
 */
int64_t tlab_scan_attribute(struct thread_tlab *thread, int64_t bytes, bool has_samples,
			    struct class_sum **classes);
void thread_tlab_free(struct thread_tlab *thread);
