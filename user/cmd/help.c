// SPDX-License-Identifier: MIT
#include "user/cmd/help.h"

#include <stdlib.h>
#include <string.h>

#define PURPOSE "watch the memory of running HotSpot JVMs"

static const struct command *const commands[] = {
	&top_command,
	&watch_command,
	&stat_command,
	&ps_command,
	&info_command,
	&alloc_command,
	&promoted_command,
	&heap_command,
	&memory_command,
	&stacks_command,
	&record_command,
	&dumps_command,
	&report_command,
	&simulate_command,
	&tune_command,
	&serve_command,
	NULL,
};

static void help_overview(FILE *out)
{
	fputs("jgctop: " PURPOSE
	      ".\n\nUsage: jgctop [PID]\n       jgctop COMMAND [OPTIONS] ...\n\nCommands:\n",
	      out);
	for (const struct command *const *command = commands; *command; command++)
		fprintf(out, "  %-9s  %s\n", (*command)->name, (*command)->purpose);
	fputs("\n`jgctop COMMAND --help` says more; `jgctop --version` gives the version.\n"
	      "The exit status is 0 when done, 1 on failure, and 2 for wrong usage.\n",
	      out);
}

static void help_command(FILE *out, const struct command *command)
{
	fprintf(out, "Usage: jgctop %s [OPTIONS] %s\n\n%c%s.\n", command->name, command->operands,
		command->purpose[0] - 'a' + 'A', command->purpose + 1);
	fputs("\nOptions:\n", out);
	for (const struct option_row *row = command->options; row->name; row++) {
		char name[64];

		snprintf(name, sizeof(name), "%c%c%c --%s %s", row->letter ? '-' : ' ',
			 row->letter ?: ' ', row->letter ? ',' : ' ', row->name, row->value ?: "");
		fprintf(out, "  %-33s  %s\n", name, row->help);
	}
	if (command->columns) {
		fputs("\nColumns:\n", out);
		for (const struct field *field = command->columns; field_exists(field); field++)
			if (field->title)
				fprintf(out, "  %-9s  %s\n", field->title, field->help);
	}
	fprintf(out, "\n%s", command->details);
}

/* The help's own lines, as roff: an indented pair of columns becomes a tagged paragraph. */
static void put_roff(FILE *out, char *text)
{
	for (char *line; (line = strsep(&text, "\n"));) {
		char *start = line + strspn(line, " ");
		char *gap = start > line ? strstr(start, "  ") : NULL;

		fputs(gap ? ".TP\n\\&" : start > line ? ".br\n\\&  " : *line ? "\\&" : ".PP", out);
		for (char *at = start; *at; at++) {
			if (at == gap)
				fputs("\n\\&", out);
			at += at == gap ? strspn(at, " ") : 0;
			fputs(*at == '-' ? "\\-" : *at == '\\' ? "\\e" : (char[]){ *at, 0 }, out);
		}
		fputs("\n", out);
	}
}

static void put_section(FILE *out, const struct command *command)
{
	char *text = NULL;
	size_t size;
	FILE *help = open_memstream(&text, &size);

	if (!help)
		return;
	if (command)
		help_command(help, command);
	else
		help_overview(help);
	if (!fclose(help))
		put_roff(out, text);
	free(text);
}

static void help_manual(FILE *out)
{
	fputs(".TH JGCTOP 1 \"\" \"jgctop " VERSION "\"\n.ad l\n.SH NAME\njgctop \\- " PURPOSE
	      "\n.SH DESCRIPTION\n",
	      out);
	put_section(out, NULL);
	fputs(".SH COMMANDS\n", out);
	for (const struct command *const *command = commands; *command; command++) {
		fprintf(out, ".SS %s\n", (*command)->name);
		put_section(out, *command);
	}
}

static void help_completion(FILE *out)
{
	fputs("_jgctop() {\n\tlocal word=${COMP_WORDS[COMP_CWORD]} words\n"
	      "\tcase ${COMP_WORDS[1]}:$COMP_CWORD in\n\t*:1) words='",
	      out);
	for (const struct command *const *command = commands; *command; command++)
		fprintf(out, "%s ", (*command)->name);
	fputs("--help --version' ;;\n", out);
	for (const struct command *const *command = commands; *command; command++) {
		fprintf(out, "\t%s:*) words='", (*command)->name);
		for (const struct option_row *row = (*command)->options; row->name; row++)
			fprintf(out, "--%s ", row->name);
		fputs("' ;;\n", out);
	}
	fputs("\tesac\n"
	      "\t[[ ${COMP_WORDS[1]} == stat ]] && words+=\" $(\"$1\" stat -options)\"\n"
	      "\t[[ $word == [0-9]* ]] && words=$(\"$1\" ps | awk 'NR > 1 { print $1 }')\n"
	      "\t[[ $COMP_CWORD == 1 || $word == [-0-9]* ]] && mapfile -t COMPREPLY < <(compgen -W "
	      "\"$words\" -- \"$word\")\n"
	      "}\ncomplete -o default -F _jgctop jgctop\n",
	      out);
}

const struct command *command_named(const char *name)
{
	const struct command *const *command = commands;

	while (*command && strcmp(name, (*command)->name) != 0)
		command++;
	return *command;
}

void help_topic(FILE *out, const char *topic)
{
	const struct command *command = command_named(topic);

	if (command)
		help_command(out, command);
	else if (!strcmp(topic, "man"))
		help_manual(out);
	else if (!strcmp(topic, "bash"))
		help_completion(out);
	else
		help_overview(out);
}
