/* SPDX-License-Identifier: MIT */
/* How full each of a JVM's spaces is now. */
#pragma once

#include "model/events/gc_counters.h"
#include "user/hotspot/jvm.h"

/* As the latest copy of the counters has it. Between collections, that can be stale. */
void occupancy_from_perfdata(struct occupancy *occupancy, const struct jvm *jvm);

/* The same, corrected from the spaces themselves as far as the JVM's memory may be read. */
void occupancy_read(struct occupancy *occupancy, const struct jvm *jvm);

/* How many classes are loaded, as its ClassLoadingMXBean counts them; or UNKNOWN. */
int64_t occupancy_classes(const struct jvm *jvm);

/* The total time of GC pauses by the perfdata counters, including one in progress. */
int64_t occupancy_gc_ns(const struct jvm *jvm);

struct gc_counter occupancy_gc_counter(const struct perfdata *perfdata, int index);
