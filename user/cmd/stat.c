// SPDX-License-Identifier: MIT
#include <errno.h>
#include <poll.h>
#include <stdlib.h>
#include <string.h>

#include "user/cmd/follow.h"
#include "user/collect/jstat_reader.h"
#include "user/output/jstat.h"
#include "user/util/system.h"
#include "user/util/text.h"
#include "user/util/watchdog.h"

#define FILE_SCHEME "file:"

struct stat_request {
	struct jstat jstat;
	int64_t heading_every; /* 0: once */
	int64_t interval_ns;
	int64_t count;
	const char *target;
};

static int parse_heading(struct stat_request *request, const char *text, struct fault *fault)
{
	request->heading_every = parse_count(text);
	return !known(request->heading_every)
		       ? fail(fault, EUSAGE, "-h takes a number of rows, not '%s'", text)
		       : 0;
}

/* -OPTION [-t] [-hN] TARGET [INTERVAL [COUNT]]. -J's are for a JVM, which we do not start. */
static int parse(struct stat_request *request, const struct options *options, struct fault *fault)
{
	char *const *word = options->operands;
	int error = 0;

	for (; !error && *word && **word == '-'; word++) {
		if (!strcmp(*word, "-t"))
			request->jstat.timestamp = true;
		else if (!strcmp(*word, "-h") && word[1])
			error = parse_heading(request, *++word, fault);
		else if (text_starts(*word, "-h"))
			error = parse_heading(request, *word + 2, fault);
		else if (jstat_find(*word))
			request->jstat.view = jstat_find(*word);
		else if (!text_starts(*word, "-J"))
			error = fail(fault, EUSAGE, "unknown option %s: -options lists them",
				     *word);
	}
	if (error)
		return error;
	if (!request->jstat.view || (!*word && !options->pod))
		return fail(fault, EUSAGE,
			    "give one of jstat's options, such as -gcutil, and a pid");
	request->target = options->pod ? NULL : *word++;
	if (*word) {
		request->interval_ns = parse_duration(*word, MILLISECOND);
		if (request->interval_ns <= 0)
			return fail(fault, EUSAGE, "'%s' is no interval: write 250, 250ms or 1s",
				    *word);
		word++;
	}
	if (*word) {
		request->count = parse_count(*word);
		if (request->count <= 0 || word[1])
			return fail(fault, EUSAGE, "end with a count above 0, not '%s'", *word);
	}
	return 0;
}

static int open_target(struct jstat_reader *reader, const char *target,
		       const struct options *options, struct fault *fault)
{
	char local[32];
	pid_t pid;

	if (target && text_starts(target, FILE_SCHEME)) {
		target += strlen(FILE_SCHEME);
		target += text_starts(target, "//localhost/") ? strlen("//localhost")
			  : text_starts(target, "//")	      ? 2
							      : 0;
		return jstat_reader_open_file(reader, target, fault);
	}
	if (target && text_starts(target, "local:"))
		target += strlen("local:");
	TEXT_COPY(local, target ? target + strspn(target, "/") : "");
	if (text_ends(local, "@localhost"))
		*strchr(local, '@') = 0;
	if (strchr(local, '@'))
		return fail(fault, EUSAGE, "'%s' is on another host: run jgctop there", target);

	int error = options_pid(options, target ? local : NULL, &pid, fault);

	return error ? error : jstat_reader_open_jvm(reader, pid, fault);
}

static void print_rows(const struct stat_request *request, struct jstat_reader *reader,
		       int64_t duration_ns)
{
	int64_t deadline_ns = known_sum(clock_ns(CLOCK_MONOTONIC), duration_ns);
	struct pollfd fds[] = {
		{ reader->jvm ? reader->jvm->process.pidfd : -1, POLLIN, 0 },
		{ -1, POLLIN, 0 },
		{ -1, POLLIN, 0 },
	};
	FILE *out = request->jstat.out;
	int64_t every = request->jstat.format == JSTAT_CSV ? 0 : request->heading_every;

	if (request->count != 1) {
		fds[1].fd = follow_signals(false);
		fds[2].fd = ticker_open(request->interval_ns);
		watchdog_start();
	}
	for (int64_t row = 0; jstat_reader_refresh(reader);) {
		if (every ? row % every == 0 : !row)
			jstat_heading(&request->jstat, reader->jdk);
		jstat_row(&request->jstat,
			  &(struct jstat_input){ jstat_reader_number, jstat_reader_text, reader,
						 reader->jdk, reader->time_ns, reader->uptime_ns });
		if (++row == request->count || fflush(out) ||
		    follow_wait(fds, COUNT(fds), deadline_ns) <= 0 || fds[1].revents)
			break;
		ticker_clear(fds[2].fd);
	}
	close_fd(&fds[1].fd);
	close_fd(&fds[2].fd);
}

static int run(const struct options *options, FILE *out, struct fault *fault)
{
	struct stat_request request = {
		.jstat = { out, options->json  ? JSTAT_JSON
				: options->csv ? JSTAT_CSV
					       : JSTAT_TABLE },
		.interval_ns = options->interval_ns,
		.count = options->count,
	};
	struct jstat_reader reader = { .saved.file = -1 };

	if (options->operand_count == 1 && !strcmp(options->operands[0], "-options")) {
		jstat_list(out);
		return 0;
	}

	int error = parse(&request, options, fault);

	if (!request.interval_ns && !known(request.count) && !known(options->duration_ns))
		request.count = 1;
	request.interval_ns = request.interval_ns ?: SECOND;
	if (!error)
		error = open_target(&reader, request.target, options, fault);
	if (!error)
		print_rows(&request, &reader, options->duration_ns);
	jstat_reader_close(&reader);
	return error;
}

const struct command stat_command = {
	.name = "stat",
	.purpose = "print what jstat prints, without starting a JVM",
	.operands = "-OPTION [-t] [-hN] PID|file:PATH [INTERVAL [COUNT]]",
	.details =
		"-options lists jstat's twelve options. -t adds the uptime, and -hN repeats the\n"
		"heading every N rows. INTERVAL is 250, 250ms or 1s. Linked under the name jstat,\n"
		"jgctop is this command.\n\n"
		"Examples:\n"
		"  jgctop stat -gcutil -t 4242 1s\n"
		"  jgctop stat --csv -gc 4242 250 40\n",
	.options = TAKES(JSON) | TAKES(CSV) | TAKES(POD) | TAKES(INTERVAL) | TAKES(DURATION) |
		   TAKES(COUNT) | TAKES(OUTPUT) | TAKES(FORCE) | OWN_SHORT_OPTIONS,
	.run = run,
};
