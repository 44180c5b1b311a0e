/* SPDX-License-Identifier: MIT */
/* Keeps a child (live_set_worker.c) tracing a JVM, and sends its live sets to the sink. */
#pragma once

#include "user/hotspot/jvm.h"

struct live_sets;

/* `wait_set` is made readable whenever live_sets_pump() has work. It starts nothing yet. */
int live_sets_open(struct live_sets **opened, const struct jvm *jvm, int *wait_set,
		   struct sink sink, struct fault *fault);
/* Sends those that are done, and drops a trace that is under way. */
void live_sets_close(struct live_sets *sets);

/* Never waits. Whenever the source is pumped, and always on the same thread. */
void live_sets_pump(struct live_sets *sets);

/* Each OBSERVED_GC. Only from these is it known how much CMS promoted. */
void live_sets_take_collection(struct live_sets *sets, const struct observation *observation);
