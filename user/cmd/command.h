/* SPDX-License-Identifier: MIT */
/* What each command tells main() about itself. */
#pragma once

#include <errno.h>

#include "user/cmd/options.h"
#include "user/view/field.h"

/* The errno value that stands for wrong usage, whose exit status is 2. */
#define EUSAGE EBADRQC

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
