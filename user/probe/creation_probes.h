/* SPDX-License-Identifier: MIT */
/*
 * Attaches the probes on thread starts and class definitions to one JVM. Each has a token bucket
 * for its hits, and is detached while that is empty.
 */
#pragma once

#include "bpf/creation_probes.h"
#include "user/probe/probe_set.h"

/* For each of the two: a first burst, and then a rate. */
#define CREATION_HITS_AT_FIRST 10000
#define CREATION_HITS_PER_SECOND 2000

/* A time in which a probe was attached, and the gap that follows it. */
struct probed_window {
	int64_t attached_ns;
	int64_t detached_ns; /* 0 while it is attached */
};

/* Set the first three, and the rest to zero. */
struct creation_probes {
	void (*take)(void *context, const struct jgc_creation_event *event,
		     const struct jgc_stack *stack);
	/* After a gap: the events since `since_ns` each stand for `factor` times as many. */
	void (*extrapolate)(void *context, enum jgc_creation_kind kind, int64_t since_ns,
			    double factor);
	void *context;
	struct program program;
	struct jgc_creation_config config;
	struct site_list list;
	struct probe_set sets[JGC_CREATION_KINDS]; /* with a count of 0 if libjvm has no symbol */
	struct probed_window windows[JGC_CREATION_KINDS];
	int64_t unprobed_ns[JGC_CREATION_KINDS];
};

/* `java_id` is as in the config. Close it even when this fails. */
int creation_probes_open(struct creation_probes *probes, const struct jvm *jvm, int64_t java_id,
			 enum attach_method attach_method, struct fault *fault);
void creation_probes_close(struct creation_probes *probes);

/* Call every few tens of milliseconds. The last drain detaches the probes for good. */
void creation_probes_drain(struct creation_probes *probes, bool is_last);
