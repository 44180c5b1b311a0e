/* SPDX-License-Identifier: MIT */
/* One JVM with probes attached, whose events become observations. */
#pragma once

#include "user/collect/aggregator.h"
#include "user/collect/direct_buffers.h"
#include "user/collect/promotion_histogram.h"
#include "user/heap/survivor_ages.h"
#include "user/linux/exit_status.h"
#include "user/probe/gc_probes.h"

struct traced {
	struct jvm *jvm;
	struct probes *probes;
	struct sink sink;

	struct walker *survivors;
	struct census *census; /* while somebody asks */
	int64_t last_young_ns;
	struct direct_buffers direct_buffers;
	/* Flags, which cannot be read once the JVM has ended */
	bool exits_on_out_of_memory;
	bool crashes_on_out_of_memory;
	struct aggregator aggregator;
};

/* Nothing is sent before the probes are drained. */
int traced_attach(struct traced *traced, struct probes *probes, struct jvm *jvm, enum way way,
		  struct sink sink, struct fault *fault);

/* When probes_fd() is readable. */
void traced_drain(struct traced *traced);

/* Of a JVM that has ended, before detaching. `code` is what is known without the probes. */
struct ending traced_ending(const struct traced *traced, struct exit_code code);

/* Sends the last observations. */
void traced_detach(struct traced *traced);
