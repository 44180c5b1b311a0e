// SPDX-License-Identifier: MIT
/* Finds the command, parses its options, opens its output, and reports its error. */
#include <limits.h>
#include <locale.h>
#include <nss.h>
#include <stdlib.h>
#include <string.h>
#include <sys/stat.h>

#include "user/cmd/help.h"
#include "user/collect/live_set_worker.h"
#include "user/collect/look_worker.h"
#include "user/collect/owner_search.h"
#include "user/util/text.h"

#define EXIT_USAGE 2

static bool overwrites_an_operand(const struct common_options *options)
{
	struct stat output;
	struct stat operand;

	for (int i = 0; options->output && i < options->source.operand_count; i++)
		if (!stat(options->output, &output) &&
		    !stat(options->source.operands[i], &operand) &&
		    output.st_ino == operand.st_ino && output.st_dev == operand.st_dev)
			return true;
	return false;
}

static int run_parsed(const struct command *command, struct common_options *options,
		      struct fault *fault)
{
	const char *only = options->source.operand_count == 1 ? options->source.operands[0] : "";
	const char *path = options->output;

	/* jstat's spellings of --help count too. */
	if (options->help || !strcmp(only, "-help") || !strcmp(only, "-?") || !strcmp(only, "-h")) {
		help_topic(stdout, command->name);
		return 0;
	}
	if (overwrites_an_operand(options))
		return fail(fault, EINVAL, "%s is also to be read: write to another file", path);

	int status = path ? output_file_open(&options->file, path, options->force, fault) : 0;

	if (status)
		return status;
	options->out = path ? options->file.stream : stdout;
	status = command->run(options, fault);

	bool unwritten = ferror(options->out);

	if ((fclose(options->out) || unwritten) && status >= 0)
		status = fail(fault, EIO, "cannot write %s: %s", path ?: "the output",
			      strerror(errno));
	if (path)
		output_file_close(&options->file, status < 0);
	return status;
}

static int run(const struct command *command, int argc, char **argv, struct fault *fault)
{
	struct common_options *options = calloc(1, command->options_size);

	if (!options)
		return fail(fault, ENOMEM, "out of memory");

	int status =
		options_parse(options, command->options, command->jstat_style, argc, argv, fault)
			? -EUSAGE
			: run_parsed(command, options, fault);

	free(options);
	return status;
}

static int dispatch(int argc, char **argv, struct fault *fault, const char **topic)
{
	bool is_jstat = !strcmp(basename(argv[0]), "jstat");
	const char *word = argc < 2 ? "-" : argv[1];
	const struct command *command = is_jstat ? &stat_command : command_named(word);
	bool is_named = command && !is_jstat;

	if (!command && (!strcmp(word, "--help") || !strcmp(word, "-h") || !strcmp(word, "help"))) {
		help_topic(stdout, argv[2] ?: "");
		return 0;
	}
	if (!command && !strcmp(word, "--version")) {
		puts("jgctop " VERSION);
		return 0;
	}
	if (!command && !strcmp(word, LOOK_WORKER_COMMAND))
		return look_worker_run(argv + 2, fault);
	if (!command && !strcmp(word, LIVE_SET_WORKER_COMMAND))
		return live_set_worker_run(argv + 2, fault);
	if (!command && !strcmp(word, OWNER_SEARCH_COMMAND))
		return owner_search_work(fault);
	if (!command && *word != '-' && !known(parse_count(word)))
		return fail(fault, EUSAGE, "unknown command '%s'", word);
	command = command ?: &top_command;
	*topic = command->name;
	return run(command, argc - is_named, argv + is_named, fault);
}

int main(int argc, char **argv)
{
	struct fault fault = { "" };
	char message[sizeof(fault.text)];
	const char *topic = "";

	/* Only for character classes and widths: numbers and dates never follow a locale. */
	setlocale(LC_CTYPE, "C.UTF-8");
#ifdef STATIC
	/* Any other NSS module is a shared library, which a static program cannot load. */
	__nss_configure_lookup("passwd", "files");
	__nss_configure_lookup("group", "files");
	__nss_configure_lookup("initgroups", "files");
#endif

	int status = dispatch(argc, argv, &fault, &topic);

	if (status >= 0)
		return status;
	text_inert(message, sizeof(message), fault.text, INT_MAX);
	if (status == -EUSAGE) {
		fprintf(stderr, "jgctop: %s; see `jgctop %s%s--help`\n", message, topic,
			*topic ? " " : "");
		return EXIT_USAGE;
	}
	fprintf(stderr, "jgctop: %s\n", message);
	return EXIT_FAILURE;
}
