/* SPDX-License-Identifier: MIT */
/* Collections without probes: polls the JVM's perf data many times a second. */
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

/* Also records in the JVM's identity what this source cannot see. */
void gc_perfdata_attach(struct gc_perfdata *gc_perfdata, struct jvm *jvm, struct sink sink);
void gc_perfdata_poll(struct gc_perfdata *gc_perfdata);
