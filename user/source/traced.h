/* SPDX-License-Identifier: MIT */
/* One JVM with probes attached, whose events become observations. */
#pragma once

#include "user/jvm/survivors.h"
#include "user/probe/probes.h"
#include "user/timeline/aggregator.h"

struct traced {
	struct jvm *jvm;
	struct attachment *attachment;
	struct sink sink;
	int64_t attached_ns;
	struct survivors *survivors;
	int64_t collections; /* the JVM's own count, at the latest end */
	int64_t last_young_ns;
	struct aggregator aggregator;
};

/* Takes over the JVM, unless it fails. Nothing is sent before traced_start(). */
int traced_attach(struct traced *traced, struct probes *probes, struct jvm *jvm, enum way way,
		  struct sink sink, struct fault *fault);
void traced_start(struct traced *traced);

/* Sends the last observations and the end. */
void traced_detach(struct traced *traced);
