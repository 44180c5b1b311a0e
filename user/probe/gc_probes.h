/* SPDX-License-Identifier: MIT */
/* The loaded BPF program and its ring, for one JVM at a time. */
#pragma once

#include "user/probe/gc_sites.h"
#include "user/probe/program.h"

struct gc_probes;

struct listener {
	/* The event is ours to change, and gone after the call. */
	void (*take)(void *context, struct jgc_event *event);
	void *context;
};

/* Zero stands for the usual. */
struct probe_plan {
	enum attach_method attach_method;
	int64_t ring_bytes; /* a power of two */
	int64_t drain_ns;
};

int gc_probes_open(struct gc_probes **opened, const struct probe_plan *options,
		   struct fault *fault);
void gc_probes_close(struct gc_probes *probes);
const char *gc_probes_attach_name(const struct gc_probes *probes);

/* Readable when it is time for gc_probes_drain(). */
int gc_probes_fd(const struct gc_probes *probes);

/* Hands each waiting event to the listener. */
void gc_probes_drain(struct gc_probes *probes);

/* To one JVM. If it fails, it may be tried again. */
int gc_probes_attach(struct gc_probes *probes, const struct jvm *jvm, const struct gc_sites *sites,
		     struct listener listener, struct fault *fault);

/* Asks for drains at least this often, for the next second. */
void gc_probes_drain_within(struct gc_probes *probes, int64_t interval_ns);

/* Sets the plan's JGC_EXCEPTION site, for one class as objects' headers have it. */
int gc_probes_add_exceptions(struct gc_probes *probes, const struct jvm *jvm, uint64_t class,
			     struct fault *fault);
void gc_probes_remove_exceptions(struct gc_probes *probes);

/* One of the attached probes' links. */
int gc_probes_link_fd(const struct gc_probes *probes);

/* What the probes have seen so far that may explain the JVM's end. */
struct jgc_fatal gc_probes_fatal(const struct gc_probes *probes);

/* Hands out the last events. `last` gets the time and the final loss totals. */
void gc_probes_detach(struct gc_probes *probes, struct jgc_event *last);
