// SPDX-License-Identifier: MIT
#include "user/cmd/options.h"

#include <errno.h>
#include <getopt.h>
#include <stddef.h>
#include <string.h>

#include "model/policy/settings.h"
#include "user/hotspot/jvm_discovery.h"
#include "user/util/units.h"

/* getopt_long's value for an option is its letter, or its id past this. */
#define FIRST_ID 256

enum kind {
	SWITCH,
	STRING,
	STRINGS,
	NUMBER,	 /* above zero */
	SECONDS, /* a duration above zero; a bare number is in seconds */
	MILLISECONDS,
	SIZE,
	CHOICE, /* one of the words in `value`; stored counting from 1 */
};

#define AT(member) offsetof(struct options, member)

static const struct option_row {
	const char *name;
	char letter;
	enum kind kind;
	size_t offset;
	const char *value;
	const char *help;
} rows[OPTION_IDS] = {
	[OPTION_JSON] = { "json", 0, SWITCH, AT(json), NULL, "print JSON Lines" },
	[OPTION_CSV] = { "csv", 0, SWITCH, AT(csv), NULL, "print comma-separated values" },
	[OPTION_BATCH] = { "batch", 'b', SWITCH, AT(batch), NULL, "print, and use no screen" },
	[OPTION_FOLD] = { "fold", 0, SWITCH, AT(fold), NULL, "add up pools of like-named threads" },
	[OPTION_FOLDED] = { "folded", 0, SWITCH, AT(folded), NULL,
			    "print folded stacks, for other tools" },
	[OPTION_TID] = { "tid", 0, STRING, AT(tid), "TID", "only this thread, in decimal or hex" },
	[OPTION_HERTZ] = { "hertz", 0, NUMBER, AT(hertz), "N",
			   "samples for each second of CPU time (99)" },
	[OPTION_STACKS] = { "stacks", 0, SWITCH, AT(stacks), NULL,
			    "also profile the CPU and, with --alloc, allocation sites" },
	[OPTION_BY] = { "by", 0, CHOICE, AT(by), "class|thread|stack", "what to add up by" },
	[OPTION_SAMPLE] = { "sample", 0, SWITCH, AT(sample), NULL,
			    "sample, even where every object could be counted" },
	[OPTION_ALL] = { "all", 0, SWITCH, AT(all), NULL,
			 "list every row, and not only those that stand out" },
	[OPTION_REVEAL] = { "reveal", 0, SWITCH, AT(reveal), NULL,
			    "show arguments and strings, which may hold secrets" },
	[OPTION_LISTEN] = { "listen", 0, STRING, AT(listen), "ADDR:PORT",
			    "serve the metrics here" },
	[OPTION_MICROMETER] = { "micrometer", 0, SWITCH, AT(micrometer), NULL,
				"give Micrometer's metrics their jvm_ names" },
	[OPTION_MATCH] = { "match", 0, STRINGS, AT(matches), "TEXT",
			   "only JVMs with this in their command line; repeatable" },
	[OPTION_EXCLUDE] = { "exclude", 0, STRINGS, AT(excludes), "TEXT",
			     "none with this; repeatable" },
	[OPTION_WITH] = { "with", 0, STRING, AT(with), "FLAGS", "the heap flags to try" },
	[OPTION_GOAL] = { "goal", 0, CHOICE, AT(goal), "throughput|pause",
			  "the least total pause, or the shortest worst one" },
	[OPTION_MAX_HEAP] = { "max-heap", 0, SIZE, AT(max_heap), "SIZE",
			      "the heap to search within (the run's own)" },
	[OPTION_MIN_AGE] = { "min-age", 0, SECONDS, AT(min_age_ns), "TIME",
			     "leave a JVM alone until it is this old" },
	[OPTION_DRY_RUN] = { "dry-run", 0, SWITCH, AT(dry_run), NULL,
			     "list the JVMs that would be watched, and end" },
	[OPTION_ALLOC] = { "alloc", 0, SWITCH, AT(alloc), NULL, "also sample who allocates" },
	[OPTION_PROMOTED] = { "promoted", 0, SWITCH, AT(promoted), NULL,
			      "also read which classes are promoted" },
	[OPTION_MAX_SIZE] = { "max-size", 0, SIZE, AT(max_size), "SIZE",
			      "keep no more than this, as in 20M" },
	[OPTION_MAX_AGE] = { "max-age", 0, SECONDS, AT(max_age_ns), "TIME",
			     "keep about this much of the past, as in 6h" },
	[OPTION_MAX_DUMPS] = { "max-dumps", 0, NUMBER, AT(max_dumps), "N",
			       "keep so many dumps of an application (10)" },
	[OPTION_LONG_PAUSE] = { "long-pause", 0, MILLISECONDS, AT(long_pause_ns), "TIME",
				"dump around pauses this long (1s)" },
	[OPTION_DIR] = { "dir", 0, STRING, AT(dir), "DIR", "the folder of dumps and histories" },
	[OPTION_FROM] = { "from", 0, STRING, AT(from), "TIME",
			  "start a file here: 03:12, a date, -10m, or uptime 20s" },
	[OPTION_TO] = { "to", 0, STRING, AT(to), "TIME", "end it here" },
	[OPTION_POD] = { "pod", 0, STRING, AT(pod), "NAMESPACE/NAME",
			 "in place of a pid; /CONTAINER may follow" },
	[OPTION_INTERVAL] = { "interval", 0, SECONDS, AT(interval_ns), "TIME",
			      "between samples, as in 250ms or 5s" },
	[OPTION_SUMMARY] = { "summary", 0, SWITCH, AT(summary), NULL, "print only the summary" },
	[OPTION_EXPLAIN] = { "explain", 0, SWITCH, AT(explain), NULL,
			     "name the rule behind each move" },
	[OPTION_MIN_PAUSE] = { "min-pause", 0, MILLISECONDS, AT(min_pause_ns), "TIME",
			       "hide shorter pauses, as in 50ms; failures always show" },
	[OPTION_DURATION] = { "duration", 0, SECONDS, AT(duration_ns), "TIME",
			      "stop after this long, as in 30s or 5m" },
	[OPTION_COUNT] = { "count", 0, NUMBER, AT(count), "N",
			   "stop after N collections or refreshes" },
	[OPTION_OUTPUT] = { "output", 'o', STRING, AT(output), "FILE", "write to FILE" },
	[OPTION_FORCE] = { "force", 0, SWITCH, AT(force), NULL, "overwrite FILE if it holds data" },
	[OPTION_SOURCE] = { "source", 0, CHOICE, AT(source_kind), "usdt|uprobe|counters",
			    "insist on one way in, instead of the best there is" },
	[OPTION_ATTACH] = { "attach", 0, CHOICE, AT(attach_method), "link|perf",
			    "insist on one uprobe_multi link, or on perf uprobes" },
	[OPTION_HELP] = { "help", 'h', SWITCH, AT(help), NULL, "show this help" },
};

static int64_t parse_choice(const char *text, const char *words)
{
	for (int64_t number = 1; *words; number++) {
		size_t length = strcspn(words, "|");

		if (strlen(text) == length && !strncmp(text, words, length))
			return number;
		words += length + (words[length] == '|');
	}
	return UNKNOWN;
}

static int store(struct options *options, const struct option_row *row, const char *text,
		 struct fault *fault)
{
	void *to = (char *)options + row->offset;
	const char *expected = "a time such as 250ms, 30s or 5m";
	int64_t number = UNKNOWN;

	switch (row->kind) {
	case SWITCH:
		*(bool *)to = true;
		return 0;
	case STRING:
		*(const char **)to = text;
		return 0;
	case STRINGS:
		for (const char **slot = to; slot < (const char **)to + MOST_REPEATS; slot++) {
			if (!*slot) {
				*slot = text;
				return 0;
			}
		}
		return fail(fault, E2BIG, "--%s may be given %d times at most", row->name,
			    MOST_REPEATS);
	case NUMBER:
		number = parse_count(text);
		expected = "a whole number above 0";
		break;
	case SECONDS:
	case MILLISECONDS:
		number = parse_duration(text, row->kind == SECONDS ? SECOND : MILLISECOND);
		break;
	case SIZE:
		number = settings_parse_size(text);
		expected = "a size such as 512K, 20M or 1G";
		break;
	case CHOICE:
		number = parse_choice(text, row->value);
		expected = row->value;
		break;
	}
	if (number < (row->kind == MILLISECONDS || row->offset == AT(min_age_ns) ? 0 : 1))
		return fail(fault, EINVAL, "--%s takes %s, not '%s'", row->name, expected, text);
	*(int64_t *)to = number;
	return 0;
}

static bool is_operand(const char *word, uint64_t taken)
{
	if (word[0] != '-' || !word[1])
		return true;
	return taken & OWN_SHORT_OPTIONS && word[1] != '-' && strcmp(word, "-o") != 0;
}

int options_parse(struct options *options, int argc, char **argv, uint64_t taken,
		  struct fault *fault)
{
	struct option longs[OPTION_IDS + 1] = { 0 };
	char shorts[2 * OPTION_IDS + 3] = "+:";
	int count = 0;
	int own = 1;
	int kept = 0;

	*options = (struct options){ .duration_ns = UNKNOWN, .count = UNKNOWN };
	while (own < argc && strcmp(argv[own], "--") != 0)
		own++;
	if (own < argc)
		options->launch = argv + own + 1;
	for (int id = 0; id < OPTION_IDS; id++) {
		const struct option_row *row = &rows[id];

		if (!((taken | TAKES(HELP)) & 1ULL << id))
			continue;
		longs[count++] =
			(struct option){ row->name, row->kind != SWITCH, NULL, FIRST_ID + id };
		if (row->letter)
			sprintf(strchr(shorts, 0), "%c%s", row->letter,
				row->kind == SWITCH ? "" : ":");
	}
	while (optind < own) {
		/* Operands are gathered at the front, over words that have been dealt with. */
		if (is_operand(argv[optind], taken)) {
			argv[kept++] = argv[optind++];
			continue;
		}

		int found = getopt_long(own, argv, shorts, longs, NULL);
		const struct option_row *row = rows + (found >= FIRST_ID ? found - FIRST_ID : 0);

		if (found == ':')
			return fail(fault, EINVAL, "%s needs a value", argv[optind - 1]);
		if (found == '?' && optopt && optopt < FIRST_ID)
			return fail(fault, EINVAL, "unknown option -%c", optopt);
		if (found == '?')
			return fail(fault, EINVAL, "unknown option %s", argv[optind - 1]);
		while (found < FIRST_ID && row->letter != found)
			row++;

		int error = store(options, row, optarg, fault);

		if (error)
			return error;
	}
	argv[kept] = NULL;
	options->operands = argv;
	options->operand_count = kept;
	return 0;
}

void options_help(FILE *out, uint64_t taken)
{
	fputs("\nOptions:\n", out);
	for (int id = 0; id < OPTION_IDS; id++) {
		const struct option_row *row = &rows[id];
		char name[64];

		if (!((taken | TAKES(HELP)) & 1ULL << id))
			continue;
		snprintf(name, sizeof(name), "%c%c%c --%s %s", row->letter ? '-' : ' ',
			 row->letter ? row->letter : ' ', row->letter ? ',' : ' ', row->name,
			 row->value ? row->value : "");
		fprintf(out, "  %-33s  %s\n", name, row->help);
	}
}

void options_list(FILE *out, uint64_t taken)
{
	for (int id = 0; id < OPTION_IDS; id++)
		if ((taken | TAKES(HELP)) & 1ULL << id)
			fprintf(out, "--%s ", rows[id].name);
}

int options_pid(const struct options *options, const char *operand, pid_t *pid, struct fault *fault)
{
	if (options->pod && !strchr(options->pod, '/'))
		return fail(fault, EUSAGE, "--pod takes NAMESPACE/NAME, not '%s'", options->pod);
	if (options->pod)
		return jvm_discovery_find_pod(options->pod, pid, fault);

	int64_t number = parse_count(operand);

	*pid = (pid_t)number;
	return number > 0 && number <= INT32_MAX
		       ? 0
		       : fail(fault, EUSAGE, "'%s' is not a pid", operand);
}

int options_only_pid(const struct options *options, pid_t *pid, struct fault *fault)
{
	if (options->operand_count != !options->pod || options->launch)
		return fail(fault, EUSAGE, "give one pid, or --pod; `jgctop ps` lists the JVMs");
	return options_pid(options, options->operands[0], pid, fault);
}

int options_source(const struct options *options, pid_t *pid, struct fault *fault)
{
	*pid = 0;
	if (!!options->launch + !!options->pod + !!options->operand_count != 1 ||
	    (options->launch && !*options->launch))
		return fail(fault, EUSAGE, "give one pid, a file, or -- and a java command");
	for (int i = 0; i < options->operand_count; i++)
		if (known(parse_count(options->operands[i])) && options->operand_count > 1)
			return fail(fault, EUSAGE,
				    "give one pid alone; for a file of that name, write ./%s",
				    options->operands[i]);
	return options->pod || (options->operand_count && known(parse_count(options->operands[0])))
		       ? options_only_pid(options, pid, fault)
		       : 0;
}
