/* SPDX-License-Identifier: MIT */
/* One JVM with probes attached, whose events become observations. */
#pragma once

#include "user/jvm/survivors.h"
#include "user/probe/probes.h"
#include "user/source/census.h"
#include "user/timeline/aggregator.h"

struct traced {
	struct jvm *jvm;
	struct probes *probes;
	struct sink sink;

	struct walker *survivors;
	struct census *census; /* while somebody asks */
	int64_t last_young_ns;
	struct aggregator aggregator;
};

/* Nothing is sent before the probes are drained. */
int traced_attach(struct traced *traced, struct probes *probes, struct jvm *jvm, enum way way,
		  struct sink sink, struct fault *fault);

/* Sends the last observations. */
void traced_detach(struct traced *traced);
