/* SPDX-License-Identifier: MIT */
/* Parses the lines that both log formats share: ages, heap layout, free lists, safepoints. */
#pragma once

#include "user/gclog/jvm_run.h"

/* Returns whether the line was one of them. It goes into `record`. */
bool details_take(struct run *run, struct gc_record *record, const char *line);

/* The same, for the line that ends a safepoint, which the caller must date. */
bool details_is_safepoint(const char *line);
void details_take_safepoint(struct run *run, struct stamp stamp, const char *line);
