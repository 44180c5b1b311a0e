/* SPDX-License-Identifier: MIT */
/* The heap flags to run a JVM with, so that it has a replay's heap. */
#pragma once

#include "model/tune/what_if.h"

/* The flags that the run was given, with -Xmn for the two that HotSpot stores it as. */
struct settings heap_flags_given(const struct workload *workload);

/* The run's heap flags with `changes`, which led to `heap`. */
struct settings heap_flags_after(const struct tuner *tuner, const struct candidate_heap *heap,
				 const struct settings *changes);

/* The run's flags that `changes` replace with a flag of another name. */
struct settings heap_flags_removed(const struct tuner *tuner, const struct settings *changes);

/* For a run whose collector was the JVM's default. */
void heap_flags_name_collector(struct settings *flags, const struct tuner *tuner);
