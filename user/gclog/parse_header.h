/* SPDX-License-Identifier: MIT */
/* What a log says of its JVM before the first collection. */
#pragma once

#include "user/gclog/jvm_run.h"

/* Whether a line, without its decorators, is one that a JVM writes when it starts. */
bool header_is_opening(const char *line);
/* The same, if it cannot belong to this run. */
bool header_opens_run(const struct run *run, const char *line);
/* Returns whether it was a line of a header. */
bool header_take(struct run *run, const char *line);
/* Adds HotSpot's defaults, and what follows from the flags. */
void header_conclude(struct run *run);
