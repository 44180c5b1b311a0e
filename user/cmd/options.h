/* SPDX-License-Identifier: MIT */
/* The option parser, and the options that several commands share. */
#pragma once

#include <stddef.h>
#include <stdio.h>

#include "user/source/source.h"
#include "user/util/output_file.h"

#define MOST_REPEATS 64

/* An option's argument, and the type that it is stored as. Numbers are above 0, unless stated. */
enum argument {
	ARG_NONE,   /* bool */
	ARG_TEXT,   /* const char * */
	ARG_TEXTS,  /* MOST_REPEATS + 1 of those, ended by NULL */
	ARG_CHOICE, /* an enum: which of the words in `value`, counting from 1 */
	ARG_COUNT,  /* int64_t, as are the rest */
	ARG_SIZE,
	ARG_SECONDS, /* a duration in ns; a bare number is in seconds */
	ARG_SECONDS_OR_ZERO,
	ARG_MS_OR_ZERO,
};

/* A row of a command's table, which feeds the parser, --help, the manual page and completion. */
struct option_row {
	const char *name;
	enum argument argument;
	size_t offset; /* in the command's own struct */
	const char *value;
	const char *help;
	char letter;
};

/* The first member of each command's struct. An option that was not given is 0, unless stated. */
struct common_options {
	struct source_request source;
	const char *pod;
	const char *dir;
	int64_t interval_ns;
	int64_t duration_ns; /* UNKNOWN: no limit */
	int64_t count;	     /* the same */
	bool json;
	bool help;
	bool force;
	const char *output;
	struct output_file file; /* the one that `output` names */
	FILE *out;		 /* its stream, or stdout */
};

/* clang-format off */
/* In a struct command: the struct that its options are parsed into, and their rows. */
#define OPTION_TABLE(type, ...) .options_size = sizeof(type), \
	.options = (const struct option_row[]){ __VA_ARGS__, OPTION_HELP, { 0 } }
#define OPTION(...) { __VA_ARGS__ }
#define COMMON(member) offsetof(struct common_options, member)

#define OPTION_HELP { "help", ARG_NONE, COMMON(help), NULL, "show this help", 'h' }
#define OPTION_JSON { "json", ARG_NONE, COMMON(json), NULL, "print JSON Lines" }
#define OPTION_BATCH(at) { "batch", ARG_NONE, at, NULL, "print text, not a full screen", 'b' }
#define OPTION_FOLDED(at) { "folded", ARG_NONE, at, NULL, "print folded (collapsed) stacks" }
#define OPTION_ALL(at) { "all", ARG_NONE, at, NULL, "list every row, not only the main ones" }
#define OPTION_SUMMARY(at) { "summary", ARG_NONE, at, NULL, "print only the summary" }
#define OPTION_REVEAL(at) \
	{ "reveal", ARG_NONE, at, NULL, "show arguments and strings, which may hold secrets" }
#define OPTION_EXPLAIN \
	{ "explain", ARG_NONE, COMMON(source.explain), NULL, "name the HotSpot rule behind each step" }
#define OPTION_DIR { "dir", ARG_TEXT, COMMON(dir), "DIR", "the directory of dumps and histories" }
#define OPTION_POD \
	{ "pod", ARG_TEXT, COMMON(pod), "NAMESPACE/NAME", "in place of a pid; /CONTAINER may follow" }
#define OPTION_JDK \
	{ "jdk", ARG_TEXT, COMMON(source.jdk), "DIR", "the JDK that a core file's JVM ran on" }
#define OPTION_INTERVAL \
	{ "interval", ARG_SECONDS, COMMON(interval_ns), "TIME", "between samples, as in 250ms or 5s" }
#define OPTION_DURATION \
	{ "duration", ARG_SECONDS, COMMON(duration_ns), "TIME", "stop after this long, as in 30s or 5m" }
#define OPTION_COUNT(what) { "count", ARG_COUNT, COMMON(count), "N", "stop after N " what }
#define OPTION_SOURCE \
	{ "source", ARG_CHOICE, COMMON(source.source_kind), "usdt|uprobe|counters", \
	  "force USDT probes, uprobes, or polling of hsperfdata" }
#define OPTION_LOOKAHEAD \
	{ "lookahead", ARG_CHOICE, COMMON(source.lookahead), "auto|always|never", \
	  "trace young gen before a GC; auto: if it could fail" }
#define OPTION_ATTACH \
	{ "attach", ARG_CHOICE, COMMON(source.attach_method), "link|perf", \
	  "force one uprobe_multi link, or perf uprobes" }
#define OPTIONS_FROM_TO_POD \
	{ "from", ARG_TEXT, COMMON(source.from), "TIME", \
	  "read a file from 03:12, a date, -10m, or uptime 20s" }, \
	{ "to", ARG_TEXT, COMMON(source.to), "TIME", "read it up to this time" }, OPTION_POD
#define OPTIONS_OUTPUT \
	{ "output", ARG_TEXT, COMMON(output), "FILE", "write to FILE", 'o' }, \
	{ "force", ARG_NONE, COMMON(force), NULL, "overwrite FILE if it holds data" }
/* clang-format on */

#define SOURCE_HELP "SOURCE is a pid, a recording, a GC log, or -- and a java command.\n"

/* argv[0] is the command's name. `jstat_style` leaves words with one dash, but -o, as operands. */
int options_parse(struct common_options *options, const struct option_row *rows, bool jstat_style,
		  int argc, char **argv, struct fault *fault);

/* Sets source.pid to the JVM that --pod names, or else `operand`. */
int options_pid(struct common_options *options, const char *operand, struct fault *fault);

/* The same for any SOURCE. The pid stays 0 for files, and for a command to start. */
int options_source(struct common_options *options, struct fault *fault);

/* How often to print: --count; else without limit if `repeats` or an option asks; else once. */
int64_t options_rounds(const struct common_options *options, bool repeats);

/* Whether the output is a terminal, and is not to be JSON. */
bool options_allow_screen(const struct common_options *options);
