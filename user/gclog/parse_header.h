/* SPDX-License-Identifier: MIT */
/* Parses what a JVM logs when it starts: its version, flags, collector and heap size. */
#pragma once

#include "user/gclog/jvm_run.h"

/* Whether a line, without its decorators, is one that a JVM writes when it starts. */
bool header_is_opening(const char *line);
/* Whether it is such a line and begins a new run, since this run is past it. */
bool header_opens_run(const struct run *run, const char *line);
/* Returns whether it was a line of a header. */
bool header_take(struct run *run, const char *line);
