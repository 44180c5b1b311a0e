/* SPDX-License-Identifier: MIT */
/* What each source of a live JVM cannot see: `unseen_events`, and `blind_to` in words. */
#pragma once

#include "model/events/observation.h"

/* `unprobed` has an EVENT_BIT() for each kind of event that has no probe. */
void visibility_of_probes(struct jvm_identity *jvm, int64_t unprobed, bool is_stripped,
			  bool has_counters);

/* `has_managers`: the memory managers' records of their latest collections can be read. */
void visibility_of_counters(struct jvm_identity *jvm, bool has_counters, bool has_managers);

/* The unseen events of a recording that does not hold them, from its origin and `blind_to`. */
int64_t visibility_of_recording(const struct jvm_identity *jvm);
