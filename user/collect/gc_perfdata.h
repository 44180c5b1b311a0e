/* SPDX-License-Identifier: MIT */
/* One JVM without probes, whose counters are looked at many times a second. */
#pragma once

#include "user/collect/perfdata_decode.h"
#include "user/heap/layout.h"
#include "user/hotspot/memory_managers.h"

struct polled {
	struct jvm *jvm;
	struct managers managers;
	bool has_managers;
	struct heap_layout g1;
	struct polls polls;
};

/* Says in the JVM's facts what this way in cannot see. */
void polled_attach(struct polled *polled, struct jvm *jvm, struct sink sink);
void polled_poll(struct polled *polled);
