/* SPDX-License-Identifier: MIT */
/* One table of options feeds both the parser and --help. */
#pragma once

#include <stdio.h>

#include "user/source/source.h"

enum option_id {
	OPTION_JSON,
	OPTION_SUMMARY,
	OPTION_EXPLAIN,
	OPTION_MIN_PAUSE,
	OPTION_DURATION,
	OPTION_COUNT,
	OPTION_OUTPUT,
	OPTION_FORCE,
	OPTION_SOURCE,
	OPTION_ATTACH,
	OPTION_HELP,
	OPTION_IDS,
};

#define TAKES(name) (1ULL << OPTION_##name)

struct options {
	bool json;
	bool summary;
	bool explain;
	bool force;
	bool help;
	int64_t min_pause_ns;
	int64_t duration_ns; /* UNKNOWN: no limit */
	int64_t count;	     /* the same */
	const char *output;
	int64_t way;
	int64_t route;
	char *const *operands;
	int operand_count;
	char *const *launch; /* what follows "--", or NULL */
};

/* argv[0] is the command's name. `taken` has a TAKES() bit for each option that it has. */
int options_parse(struct options *options, int argc, char **argv, uint64_t taken,
		  struct fault *fault);
void options_help(FILE *out, uint64_t taken);
