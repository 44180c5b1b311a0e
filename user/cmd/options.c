// SPDX-License-Identifier: MIT
#include "user/cmd/options.h"

#include <getopt.h>
#include <string.h>

#include "model/policy/settings.h"
#include "user/hotspot/jvm_discovery.h"
#include "user/output/table.h"
#include "user/util/units.h"

/* getopt_long's value for an option is its letter, or its row's index plus this. */
#define FIRST_ROW 256
#define MOST_ROWS 32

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

static int store(struct common_options *options, const struct option_row *row, const char *text,
		 struct fault *fault)
{
	void *to = (char *)options + row->offset;
	const char *expected = "a time such as 250ms, 30s or 5m";
	int64_t number = UNKNOWN;

	switch (row->argument) {
	case ARG_NONE:
		*(bool *)to = true;
		return 0;
	case ARG_TEXT:
		*(const char **)to = text;
		return 0;
	case ARG_TEXTS:
		for (const char **slot = to; slot < (const char **)to + MOST_REPEATS; slot++) {
			if (!*slot) {
				*slot = text;
				return 0;
			}
		}
		return fail(fault, E2BIG, "--%s may be given %d times at most", row->name,
			    MOST_REPEATS);
	case ARG_COUNT:
		number = parse_count(text);
		expected = "a whole number above 0";
		break;
	case ARG_SECONDS:
	case ARG_SECONDS_OR_ZERO:
	case ARG_MS_OR_ZERO:
		number = parse_duration(text,
					row->argument == ARG_MS_OR_ZERO ? MILLISECOND : SECOND);
		break;
	case ARG_SIZE:
		number = settings_parse_size(text);
		expected = "a size such as 512K, 20M or 1G";
		break;
	case ARG_CHOICE:
		number = parse_choice(text, row->value);
		expected = row->value;
		break;
	}
	if (number <
	    (row->argument == ARG_MS_OR_ZERO || row->argument == ARG_SECONDS_OR_ZERO ? 0 : 1))
		return fail(fault, EINVAL, "--%s takes %s, not '%s'", row->name, expected, text);
	if (row->argument == ARG_CHOICE)
		*(int *)to = (int)number;
	else
		*(int64_t *)to = number;
	return 0;
}

static bool is_operand(const char *word, bool jstat_style)
{
	if (word[0] != '-' || !word[1])
		return true;
	return jstat_style && word[1] != '-' && strcmp(word, "-o") != 0;
}

int options_parse(struct common_options *options, const struct option_row *rows, bool jstat_style,
		  int argc, char **argv, struct fault *fault)
{
	struct option longs[MOST_ROWS + 1] = { 0 };
	char shorts[2 * MOST_ROWS + 3] = "+:";
	int own = 1;
	int kept = 0;

	options->duration_ns = options->count = UNKNOWN;
	while (own < argc && strcmp(argv[own], "--") != 0)
		own++;
	if (own < argc)
		options->source.launch = argv + own + 1;
	for (int i = 0; i < MOST_ROWS && rows[i].name; i++) {
		bool has_value = rows[i].argument != ARG_NONE;

		longs[i] = (struct option){ rows[i].name, has_value, NULL, FIRST_ROW + i };
		if (rows[i].letter)
			sprintf(strchr(shorts, 0), "%c%s", rows[i].letter, has_value ? ":" : "");
	}
	while (optind < own) {
		/* Operands are gathered at the front, in place of words that have been parsed. */
		if (is_operand(argv[optind], jstat_style)) {
			argv[kept++] = argv[optind++];
			continue;
		}

		int found = getopt_long(own, argv, shorts, longs, NULL);
		const struct option_row *row = rows + (found >= FIRST_ROW ? found - FIRST_ROW : 0);

		if (found == ':')
			return fail(fault, EINVAL, "%s needs a value", argv[optind - 1]);
		if (found == '?' && optopt && optopt < FIRST_ROW)
			return fail(fault, EINVAL, "unknown option -%c", optopt);
		if (found == '?')
			return fail(fault, EINVAL, "unknown option %s", argv[optind - 1]);
		while (found < FIRST_ROW && row->letter != found)
			row++;

		int error = store(options, row, optarg, fault);

		if (error)
			return error;
	}
	argv[kept] = NULL;
	options->source.operands = argv;
	options->source.operand_count = kept;
	return 0;
}

int options_pid(struct common_options *options, const char *operand, struct fault *fault)
{
	if (options->pod && !strchr(options->pod, '/'))
		return fail(fault, EUSAGE, "--pod takes NAMESPACE/NAME, not '%s'", options->pod);
	if (options->pod)
		return jvm_discovery_find_pod(options->pod, &options->source.pid, fault);

	int64_t number = parse_count(operand);

	options->source.pid = (pid_t)number;
	return number > 0 && number <= INT32_MAX
		       ? 0
		       : fail(fault, EUSAGE, "'%s' is not a pid", operand);
}

int options_source(struct common_options *options, struct fault *fault)
{
	const struct source_request *source = &options->source;

	if (!!source->launch + !!options->pod + !!source->operand_count != 1 ||
	    (source->launch && !*source->launch))
		return fail(fault, EUSAGE, "give one pid, a file, or -- and a java command");
	for (int i = 0; i < source->operand_count; i++)
		if (known(parse_count(source->operands[i])) && source->operand_count > 1)
			return fail(fault, EUSAGE,
				    "give one pid alone; for a file of that name, write ./%s",
				    source->operands[i]);
	return options->pod || (source->operand_count && known(parse_count(source->operands[0])))
		       ? options_pid(options, source->operands[0], fault)
		       : 0;
}

int64_t options_rounds(const struct common_options *options, bool repeats)
{
	repeats |= options->interval_ns || known(options->duration_ns);
	return known_or(options->count, repeats ? INT64_MAX : 1);
}

bool options_allow_screen(const struct common_options *options)
{
	return !options->json && !options->output && page_for(stdout).is_terminal;
}
