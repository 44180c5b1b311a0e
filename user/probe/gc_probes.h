/* SPDX-License-Identifier: MIT */
/* The loaded BPF program and its ring, for one JVM at a time. */
#pragma once

#include "user/probe/gc_sites.h"
#include "user/probe/program.h"

struct probes;

struct listener {
	/* The event is ours to change, and gone after the call. */
	void (*take)(void *context, struct jgc_event *event);
	void *context;
};

/* Zero stands for the usual. */
struct probe_plan {
	enum route route;
	int64_t ring_bytes; /* a power of two */
	int64_t drain_ns;
};

int probes_open(struct probes **opened, const struct probe_plan *wish, struct fault *fault);
void probes_close(struct probes *probes);
const char *probes_route_name(const struct probes *probes);

/* Readable when it is time for probes_drain(). */
int probes_fd(const struct probes *probes);

/* Hands each waiting event to the listener. */
void probes_drain(struct probes *probes);

/* To one JVM. If it fails, it may be tried again. */
int probes_attach(struct probes *probes, const struct jvm *jvm, const struct plan *plan,
		  struct listener listener, struct fault *fault);

/* Asks for drains at least this often, for the next second. */
void probes_drain_within(struct probes *probes, int64_t interval_ns);

/* Sets the plan's JGC_EXCEPTION site, for one class as objects' headers have it. */
int probes_add_exceptions(struct probes *probes, const struct jvm *jvm, uint64_t class,
			  struct fault *fault);
void probes_remove_exceptions(struct probes *probes);

/* One of the attached probes' links. */
int probes_link_fd(const struct probes *probes);

/* What the probes have seen so far that may explain the JVM's end. */
struct jgc_fatal probes_fatal(const struct probes *probes);

/* Hands out the last events. `last` gets the time and the final loss totals. */
void probes_detach(struct probes *probes, struct jgc_event *last);
