/* SPDX-License-Identifier: MIT */
/* One JVM without probes, whose counters are looked at many times a second. */
#pragma once

#include "user/collect/perfdata_decode.h"
#include "user/heap/layout.h"
#include "user/hotspot/memory_managers.h"

struct gc_perfdata {
	struct jvm *jvm;
	struct memory_managers managers;
	bool has_managers;
	struct heap_layout g1;
	struct perfdata_decode decoder;
};

/* Says in the JVM's facts what this way in cannot see. */
void gc_perfdata_attach(struct gc_perfdata *gc_perfdata, struct jvm *jvm, struct sink sink);
void gc_perfdata_poll(struct gc_perfdata *gc_perfdata);
