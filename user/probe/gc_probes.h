/* SPDX-License-Identifier: MIT */
/* Loads the GC probes, attaches them to one JVM, and passes their raw events to gc_bpf.c. */
#pragma once

#include "user/linux/exit_status.h"
#include "user/probe/gc_sites.h"
#include "user/probe/program.h"

struct gc_probes;

struct listener {
	/* The callee may change the event, which is gone after the call. */
	void (*take)(void *context, struct jgc_event *event);
	void *context;
};

/* Zero means the default. */
struct gc_probes_options {
	enum attach_method attach_method;
	int64_t ring_bytes; /* a power of two */
	int64_t drain_ns;
};

int gc_probes_open(struct gc_probes **opened, const struct gc_probes_options *options,
		   struct fault *fault);
void gc_probes_close(struct gc_probes *probes);

/* Records in the JVM's identity which kind of source this is, and what it cannot see. */
void gc_probes_describe(const struct gc_probes *probes, const struct gc_sites *sites,
			struct jvm *jvm);

/* Readable when it is time for gc_probes_drain(). */
int gc_probes_fd(const struct gc_probes *probes);

/* Passes each waiting event to the listener. */
void gc_probes_drain(struct gc_probes *probes);

/* If this fails, it may be tried again. */
int gc_probes_attach(struct gc_probes *probes, const struct jvm *jvm, const struct gc_sites *sites,
		     struct listener listener, struct fault *fault);

/* Asks for drains at least this often, for the next second. */
void gc_probes_drain_within(struct gc_probes *probes, int64_t interval_ns);

/* Attaches the JGC_EXCEPTION site, for one class, encoded as in an object's header. */
int gc_probes_add_exceptions(struct gc_probes *probes, const struct jvm *jvm, uint64_t class,
			     struct fault *fault);
void gc_probes_remove_exceptions(struct gc_probes *probes);

/* Of the attached JVM, once it has ended. See exit_probe_read(). */
struct exit_code gc_probes_exit_code(const struct gc_probes *probes);

/* What the probes have seen so far that may explain the JVM's end. */
struct jgc_fatal gc_probes_fatal(const struct gc_probes *probes);

/* Drains the last events. `last` gets the time and the final loss totals. */
void gc_probes_detach(struct gc_probes *probes, struct jgc_event *last);
