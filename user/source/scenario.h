/* SPDX-License-Identifier: MIT */
/* A scenario, played on the reference heap, as a source. */
#pragma once

#include "user/scenario/scenario_parser.h"
#include "user/source/source.h"

/* The operand is a file, or "-" for standard input. */
int scenario_open(struct source **source, const struct source_request *request, struct sink sink,
		  struct fault *fault);

int scenario_open_file(struct source **source, FILE *file, const char *title, bool explain,
		       struct sink sink, struct fault *fault);
