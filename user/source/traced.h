/* SPDX-License-Identifier: MIT */
/* One JVM with probes attached, whose events become observations. */
#pragma once

#include "user/probe/probes.h"
#include "user/timeline/aggregator.h"

struct traced {
	struct jvm *jvm;
	struct attachment *attachment;
	int64_t attached_ns;
	struct aggregator aggregator;
};

/* Takes over the JVM, unless it fails. Nothing is sent before traced_start(). */
int traced_attach(struct traced *traced, struct probes *probes, struct jvm *jvm, enum way way,
		  struct sink sink, struct fault *fault);
void traced_start(struct traced *traced);

/* Sends the last observations and the end. */
void traced_detach(struct traced *traced);
