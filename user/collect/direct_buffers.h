/* SPDX-License-Identifier: MIT */
/*
 * Detects the OutOfMemoryErrors of direct buffers, which Java code throws without telling the JVM.
 * At the limit, java.nio.Bits retries for half a second first. A permanent probe sees the retries,
 * and only while they last is the costly probe on exceptions attached.
 */
#pragma once

#include "user/probe/gc_probes.h"

/* Times are on the events' clock. */
struct direct_buffers {
	int64_t linger_ns;	    /* how long exceptions stay probed after a retry */
	int64_t first_retry_ns;	    /* of the present run of retries */
	int64_t deadline_ns;	    /* 0: there is no such run */
	int64_t safepoint_began_ns; /* 0 while the JVM runs */
	bool is_probed;
	bool has_failed; /* to attach the probe, in this run */
	/* The latest failure to start a thread, whose error is made in the same way. */
	uint64_t starter;
	int64_t start_failed_ns;
};

void direct_buffers_init(struct direct_buffers *direct, const struct jvm *jvm);

/* Takes every event. Returns whether it is the OutOfMemoryError of a direct buffer. */
bool direct_buffers_take(struct direct_buffers *direct, const struct jgc_event *event);

/* After a drain: attaches or detaches the probe. A failure is returned once in a run of retries. */
int direct_buffers_update(struct direct_buffers *direct, struct gc_probes *probes,
			  const struct jvm *jvm, struct fault *fault);
