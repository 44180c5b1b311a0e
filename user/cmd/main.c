// SPDX-License-Identifier: MIT
#include <limits.h>
#include <locale.h>
#include <nss.h>
#include <string.h>
#include <sys/stat.h>

#include "user/cmd/help.h"
#include "user/util/output_file.h"
#include "user/util/text.h"
#define EXIT_FAILED 1
#define EXIT_USAGE 2

static bool overwrites_an_operand(const struct options *options)
{
	struct stat output;
	struct stat operand;

	for (int i = 0; options->output && i < options->operand_count; i++)
		if (!stat(options->output, &output) && !stat(options->operands[i], &operand) &&
		    output.st_ino == operand.st_ino && output.st_dev == operand.st_dev)
			return true;
	return false;
}

static int run(const struct command *command, int argc, char **argv, struct fault *fault)
{
	struct options options;
	struct output_file file = { .stream = stdout };

	if (options_parse(&options, argc, argv, command->options, fault))
		return -EUSAGE;
	/* jstat's ways of asking */
	if (options.help || (options.operand_count == 1 && (!strcmp(options.operands[0], "-help") ||
							    !strcmp(options.operands[0], "-?") ||
							    !strcmp(options.operands[0], "-h")))) {
		help_command(stdout, command);
		return 0;
	}

	if (overwrites_an_operand(&options))
		return fail(fault, EINVAL, "%s is also to be read: write to another file",
			    options.output);

	int status =
		options.output ? output_file_open(&file, options.output, options.force, fault) : 0;

	if (status)
		return status;
	options.file = &file;
	status = command->run(&options, file.stream, fault);

	bool unwritten = ferror(file.stream);

	if ((fclose(file.stream) || unwritten) && status >= 0)
		status = fail(fault, EIO, "cannot write %s: %s",
			      options.output ? options.output : "the output", strerror(errno));
	if (options.output)
		output_file_close(&file, status < 0);
	return status;
}

static const struct command *command_named(const char *name)
{
	const struct command *const *command = commands;

	while (*command && strcmp(name, (*command)->name) != 0)
		command++;
	return *command;
}

static void help(const char *topic)
{
	const struct command *command = command_named(topic);

	if (command)
		help_command(stdout, command);
	else if (!strcmp(topic, "man"))
		help_manual(stdout);
	else if (!strcmp(topic, "bash"))
		help_completion(stdout);
	else
		help_overview(stdout);
}

static int dispatch(int argc, char **argv, struct fault *fault, const char **topic)
{
	if (!strcmp(basename(argv[0]), "jstat")) {
		*topic = stat_command.name;
		return run(&stat_command, argc, argv, fault);
	}
	if (argc < 2)
		return run(&top_command, argc, argv, fault);
	if (!strcmp(argv[1], "--help") || !strcmp(argv[1], "-h") || !strcmp(argv[1], "help")) {
		help(argv[2] ?: "");
		return 0;
	}
	if (!strcmp(argv[1], "--version")) {
		puts("jgctop " VERSION);
		return 0;
	}

	const struct command *command = command_named(argv[1]);

	if (command) {
		*topic = argv[1];
		return run(command, argc - 1, argv + 1, fault);
	}
	if (argv[1][0] == '-' || known(parse_count(argv[1]))) {
		*topic = top_command.name;
		return run(&top_command, argc, argv, fault);
	}
	return fail(fault, EUSAGE, "unknown command '%s'", argv[1]);
}

int main(int argc, char **argv)
{
	struct fault fault = { "" };
	char message[sizeof(fault.text)];
	const char *topic = "";

	/* Only for telling characters apart: numbers and dates never follow a locale. */
	setlocale(LC_CTYPE, "C.UTF-8");
#ifdef STATIC
	/* Any other source of users is a library of the host's, which a static program cannot load.
	 */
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
	return EXIT_FAILED;
}
