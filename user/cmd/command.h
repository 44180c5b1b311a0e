/* SPDX-License-Identifier: MIT */
/* What each command tells main() about itself. */
#pragma once

#include <errno.h>

#include "user/cmd/options.h"
#include "user/output/field.h"

struct command {
	const char *name;
	const char *purpose;
	const char *operands;
	const char *details; /* and examples */
	uint64_t options;
	const struct field *columns;
	/* Returns an exit status, or a negative errno value. */
	int (*run)(const struct options *options, FILE *out, struct fault *fault);
};

extern const struct command watch_command;
extern const struct command simulate_command;
extern const struct command top_command;
extern const struct command stat_command;
extern const struct command ps_command;
extern const struct command info_command;
extern const struct command alloc_command;
extern const struct command promoted_command;
extern const struct command record_command;
extern const struct command dumps_command;
extern const struct command report_command;
extern const struct command serve_command;
extern const struct command tune_command;
extern const struct command stacks_command;
