/* SPDX-License-Identifier: MIT */
/* A scenario, run on the simulated heap, as a source. */
#pragma once

#include "user/scenario/scenario_parser.h"
#include "user/source/source.h"

/* The operand is a file, or "-" for standard input. */
source_opener scenario_open;

int scenario_open_file(struct source **source, FILE *file, const char *title, bool explain,
		       struct sink sink, struct fault *fault);
