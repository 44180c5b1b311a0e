// SPDX-License-Identifier: MIT
/* jgctop stat: jstat, without starting a JVM. */
#include <string.h>

#include "user/cmd/command.h"
#include "user/cmd/jvm_operand.h"
#include "user/collect/jstat_reader.h"
#include "user/output/jstat.h"
#include "user/util/event_loop.h"
#include "user/util/text.h"

#define FILE_SCHEME "file:"

struct stat_options {
	struct common_options common;
	bool csv;
	/* From the operands */
	struct jstat jstat;
	int64_t heading_every; /* 0: once */
	const char *target;
};

#define AT(member) offsetof(struct stat_options, member)

static int parse_heading(struct stat_options *options, const char *text, struct fault *fault)
{
	options->heading_every = parse_count(text);
	return !known(options->heading_every)
		       ? fail(fault, EUSAGE, "-h takes a number of rows, not '%s'", text)
		       : 0;
}

/* -OPTION [-t] [-hN] TARGET [INTERVAL [COUNT]]. jstat's -J options are ignored. */
static int parse(struct stat_options *options, struct fault *fault)
{
	struct common_options *common = &options->common;
	char *const *word = common->source.operands;
	int error = 0;

	for (; !error && *word && **word == '-'; word++) {
		if (!strcmp(*word, "-t"))
			options->jstat.timestamp = true;
		else if (!strcmp(*word, "-h") && word[1])
			error = parse_heading(options, *++word, fault);
		else if (text_starts(*word, "-h"))
			error = parse_heading(options, *word + 2, fault);
		else if (jstat_find(*word))
			options->jstat.view = jstat_find(*word);
		else if (!text_starts(*word, "-J"))
			error = fail(fault, EUSAGE, "unknown option %s: -options lists them",
				     *word);
	}
	if (error)
		return error;
	if (!options->jstat.view || (!*word && !common->pod))
		return fail(fault, EUSAGE,
			    "give one of jstat's options, such as -gcutil, and a pid");
	options->target = common->pod ? NULL : *word++;
	if (*word) {
		common->interval_ns = parse_duration(*word, MILLISECOND);
		if (common->interval_ns <= 0)
			return fail(fault, EUSAGE,
				    "'%s' is not an interval: write 250, 250ms or 1s", *word);
		word++;
	}
	if (*word) {
		common->count = parse_count(*word);
		if (common->count <= 0 || word[1])
			return fail(fault, EUSAGE, "end with a count above 0, not '%s'", *word);
	}
	return 0;
}

static int open_jvm(struct jstat_reader *reader, const struct source_request *source,
		    struct fault *fault)
{
	struct jvm *jvm;

	return jvm_operand_open(&jvm, source, DEPTH_PERFDATA, fault)
		       ?: jstat_reader_open_jvm(reader, jvm, fault);
}

static int open_core(struct jstat_reader *reader, const struct source_request *source,
		     const struct common_options *options, struct fault *fault)
{
	if (options_rounds(options, false) != 1)
		return fail(fault, EUSAGE,
			    "a core file shows one moment: give no interval or count");

	int error = open_jvm(reader, source, fault);

	if (!error && !reader->jvm->perfdata.count)
		fprintf(stderr,
			"jgctop: %s lacks the JVM's counters, so only sizes are known: they were "
			"turned off, or /proc/PID/coredump_filter was not 0x3f, as on JDK 8\n",
			source->operands[0]);
	return error;
}

static int open_target(struct jstat_reader *reader, const char *target,
		       struct common_options *options, struct fault *fault)
{
	char *const words[] = { (char *)target, NULL };
	struct source_request file = { .operands = words,
				       .operand_count = 1,
				       .jdk = options->source.jdk };
	char local[32];

	if (target && text_starts(target, FILE_SCHEME)) {
		target += strlen(FILE_SCHEME);
		target += text_starts(target, "//localhost/") ? strlen("//localhost")
			  : text_starts(target, "//")	      ? 2
							      : 0;
		return jstat_reader_open_file(reader, target, fault);
	}
	if (target && !known(parse_count(target)) && jvm_operand_is(&file))
		return open_core(reader, &file, options, fault);
	if (target && text_starts(target, "local:"))
		target += strlen("local:");
	TEXT_COPY(local, target ? target + strspn(target, "/") : "");
	if (text_ends(local, "@localhost"))
		*strchr(local, '@') = 0;
	if (strchr(local, '@'))
		return fail(fault, EUSAGE, "'%s' is on another host: run jgctop there", target);
	return options_pid(options, target ? local : NULL, fault)
		       ?: open_jvm(reader, &options->source, fault);
}

static int print_rows(const struct stat_options *options, struct jstat_reader *reader,
		      struct fault *fault)
{
	const struct common_options *common = &options->common;
	int64_t count = options_rounds(common, false);
	int64_t every = options->jstat.format == JSTAT_CSV ? 0 : options->heading_every;
	struct event_loop loop = event_loop_until(-1, UNKNOWN);
	int more = count == 1 ? 1 : event_loop_open(&loop, false, fault) ?: 1;

	if (count != 1)
		event_loop_start(&loop, common->interval_ns ?: SECOND, common->duration_ns);
	for (int64_t row = 0; more > 0 && jstat_reader_refresh(reader);) {
		if (every ? row % every == 0 : !row)
			jstat_heading(&options->jstat, reader->jdk);
		jstat_row(&options->jstat,
			  &(struct jstat_input){ jstat_reader_number, jstat_reader_text, reader,
						 reader->jdk, reader->time_ns, reader->uptime_ns });
		if (++row == count || fflush(common->out))
			break;
		more = event_loop_wait(&loop, reader->jvm ? reader->jvm->process.pidfd : -1, fault);
	}
	event_loop_close(&loop);
	return more < 0 ? more : 0;
}

static int run(void *parsed, struct fault *fault)
{
	struct stat_options *options = parsed;
	struct common_options *common = &options->common;
	struct jstat_reader reader = { .saved.file = -1 };

	if (common->source.operand_count == 1 && !strcmp(common->source.operands[0], "-options")) {
		jstat_list(common->out);
		return 0;
	}
	options->jstat = (struct jstat){ common->out, common->json   ? JSTAT_JSON
						      : options->csv ? JSTAT_CSV
								     : JSTAT_TABLE };

	int error = parse(options, fault) ?: open_target(&reader, options->target, common, fault) ?: print_rows(options, &reader, fault);

	jstat_reader_close(&reader);
	return error;
}

const struct command stat_command = {
	.name = "stat",
	.purpose = "print what jstat prints, without starting a JVM",
	.operands = "-OPTION [-t] [-hN] PID|CORE|file:PATH [INTERVAL [COUNT]]",
	.details =
		"-options lists jstat's twelve options. -t adds the uptime, and -hN repeats the\n"
		"heading every N rows. INTERVAL is 250, 250ms or 1s. Linked under the name jstat,\n"
		"jgctop is this command.\n\n"
		"Examples:\n"
		"  jgctop stat -gcutil -t 4242 1s\n"
		"  jgctop stat --csv -gc 4242 250 40\n",
	OPTION_TABLE(struct stat_options, OPTION_JSON,
		     OPTION("csv", ARG_NONE, AT(csv), NULL, "print comma-separated values"),
		     OPTION_POD, OPTION_JDK, OPTION_INTERVAL, OPTION_DURATION, OPTION_COUNT("rows"),
		     OPTIONS_OUTPUT),
	.jstat_style = true,
	.run = run,
};
