/* SPDX-License-Identifier: MIT */
/* The flags of a run of G1, as its source names them or as its sizes and pauses show them. */
#pragma once

#include "model/tune/workload.h"

/* Adds G1's to `settings`, which has those of every collector. */
void g1_flags_read(const struct workload *workload, struct settings *settings);

/* -Xms, or what stood for it. */
int64_t g1_flags_initial_heap(const struct workload *workload);
