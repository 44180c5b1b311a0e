/* SPDX-License-Identifier: MIT */
/* One table of options feeds both the parser and --help. */
#pragma once

#include <errno.h>
#include <stdio.h>

#include "user/source/source.h"

enum option_id {
	OPTION_JSON,
	OPTION_CSV,
	OPTION_BATCH,
	OPTION_FOLD,
	OPTION_FOLDED,
	OPTION_TID,
	OPTION_HERTZ,
	OPTION_STACKS,
	OPTION_BY,
	OPTION_SAMPLE,
	OPTION_ALL,
	OPTION_REVEAL,
	OPTION_SUMMARY,
	OPTION_EXPLAIN,
	OPTION_WITH,
	OPTION_GOAL,
	OPTION_MAX_HEAP,
	OPTION_MIN_PAUSE,
	OPTION_LISTEN,
	OPTION_MICROMETER,
	OPTION_MATCH,
	OPTION_EXCLUDE,
	OPTION_MIN_AGE,
	OPTION_DRY_RUN,
	OPTION_ALLOC,
	OPTION_PROMOTED,
	OPTION_MAX_SIZE,
	OPTION_MAX_AGE,
	OPTION_MAX_DUMPS,
	OPTION_LONG_PAUSE,
	OPTION_DIR,
	OPTION_FROM,
	OPTION_TO,
	OPTION_POD,
	OPTION_INTERVAL,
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

#define TAKES_SOURCE (TAKES(POD) | TAKES(FROM) | TAKES(TO))
#define SOURCE_HELP "SOURCE is a pid, a recording, a GC log, or -- and a java command.\n"

/* Words that start with one dash are left to the command, as operands. */
#define OWN_SHORT_OPTIONS (1ULL << 63)

#define MOST_REPEATS 64

enum by {
	BY_CLASS = 1,
	BY_THREAD,
	BY_STACK,
};

struct options {
	bool json;
	bool csv;
	bool batch;
	bool fold;
	bool sample;
	bool all;
	bool reveal;
	bool summary;
	bool explain;
	bool force;
	bool help;
	int64_t min_pause_ns;
	bool micrometer;
	bool dry_run;
	const char *listen;
	const char *matches[MOST_REPEATS + 1]; /* a NULL follows them */
	const char *excludes[MOST_REPEATS + 1];
	int64_t min_age_ns;
	bool alloc;
	bool promoted;
	/* These are 0 unless given. */
	int64_t max_size;
	int64_t max_age_ns;
	int64_t max_dumps;
	int64_t long_pause_ns;
	const char *dir;
	const char *from;
	const char *to;
	const char *pod;
	int64_t interval_ns; /* 0: the command's own */
	int64_t duration_ns; /* UNKNOWN: no limit */
	int64_t count;	     /* the same */
	const char *output;
	struct output_file *file; /* that it names */
	bool folded;
	bool stacks;
	const char *tid;
	int64_t hertz;
	const char *with;
	int64_t goal;
	int64_t max_heap;
	int64_t by;
	int64_t source_kind;
	int64_t attach_method;
	char *const *operands; /* a NULL follows them */
	int operand_count;
	char *const *launch; /* what follows "--", or NULL */
};

/* argv[0] is the command's name. `taken` has a TAKES() bit for each option that it has. */
int options_parse(struct options *options, int argc, char **argv, uint64_t taken,
		  struct fault *fault);
void options_help(FILE *out, uint64_t taken);

/* Their names alone, on one line. */
void options_list(FILE *out, uint64_t taken);

/* The JVM that --pod names, or else that `operand` does. */
int options_pid(const struct options *options, const char *operand, pid_t *pid,
		struct fault *fault);

/* The same, for a command that takes nothing else. */
int options_only_pid(const struct options *options, pid_t *pid, struct fault *fault);

/* For a command that takes any SOURCE. Leaves `pid` 0 for files, or a command to start. */
int options_source(const struct options *options, pid_t *pid, struct fault *fault);
