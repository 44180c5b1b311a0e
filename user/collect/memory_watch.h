/* SPDX-License-Identifier: MIT */
/* Sends OBSERVED_MEMORY at MEMORY_WHOLE, when asked and at an interval. */
#pragma once

#include "user/hotspot/jvm.h"

struct memory_watch;

/* With an interval, `wait_set` becomes readable whenever memory_watch_pump() has work. */
int memory_watch_open(struct memory_watch **opened, struct jvm *jvm, int64_t interval_ns,
		      int *wait_set, struct sink sink, struct fault *fault);
void memory_watch_close(struct memory_watch *watch);

/* Sends nothing if the JVM is ending. */
void memory_watch_send(struct memory_watch *watch);
void memory_watch_pump(struct memory_watch *watch);
