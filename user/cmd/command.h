/* SPDX-License-Identifier: MIT */
/* What each command tells main() about itself. */
#pragma once

#include "user/cmd/options.h"
#include "user/output/field.h"

struct command {
	const char *name;
	const char *purpose;
	const char *operands;
	const char *details; /* and examples */
	const struct option_row *options;
	size_t options_size;
	bool jstat_style;
	const struct field *columns;
	/* Gets its options. Returns an exit status, or a negative errno value. */
	int (*run)(void *parsed, struct fault *fault);
};

extern const struct command top_command, watch_command, stat_command, ps_command, info_command,
	alloc_command, promoted_command, heap_command, memory_command, stacks_command,
	record_command, dumps_command, report_command, simulate_command, tune_command,
	serve_command;
