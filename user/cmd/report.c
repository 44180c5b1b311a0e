// SPDX-License-Identifier: MIT
#include "user/base/system.h"
#include "user/cmd/follow.h"
#include "user/cmd/record.h"
#include "user/jvm/host.h"
#include "user/store/history.h"
#include "user/view/article.h"
#include "user/view/html.h"

struct reporting {
	struct report *report;
	FILE *html; /* or NULL */
	struct page page;
	bool json;
	int64_t runs;
};

static void take(void *context, const struct observation *observation)
{
	struct reporting *state = context;
	struct report *report = state->report;

	report_take(report, observation);
	if (observation->type != OBSERVED_END)
		return;
	if (state->html && !state->runs)
		html_begin(state->html, explain_jvm(&report->analysis.jvm).text);
	if (state->html)
		article_write(report, state->html);
	if (state->runs++ && !state->json)
		page_line(&state->page, TONE_PLAIN, "");
	if (state->json)
		report_json(report, state->page.out);
	else
		report_print(report, &state->page);
}

static bool is_asked_for(const void *context, const struct observation *jvm)
{
	const struct options *options = context;
	struct process process;
	struct process_stat stat;
	struct fault ignored;

	if (options->pod)
		return host_is_pod(&jvm->jvm.place, options->pod);
	if (jvm->jvm.pid != parse_count(options->operands[0]))
		return false;

	/* A process that is younger than the history only has the same pid. */
	bool is_another = !process_open(&process, (pid_t)jvm->jvm.pid, &ignored) &&
			  !process_stat(&process, &stat) &&
			  clock_ns(CLOCK_REALTIME) - stat.age_ns > jvm->time_ns + SECOND;

	process_close(&process);
	return !is_another;
}

/* What the daemon has kept, unless an option asks for the time to come. */
static bool find_history(char *path, size_t size, const struct options *options)
{
	bool names_jvm = options->pod ? !options->operand_count
				      : options->operand_count == 1 &&
						known(parse_count(options->operands[0]));

	return names_jvm && !options->launch && !known(options->duration_ns) && !options->alloc &&
	       !options->stacks && !options->promoted &&
	       history_find(path, size, options->dir ?: USUAL_FOLDER, is_asked_for, options);
}

static int run(const struct options *options, FILE *out, struct fault *fault)
{
	bool is_html = html_is_wanted(options->output);
	struct reporting state = { report_create(is_html), is_html ? out : NULL,
				   page_for(is_html ? stdout : out), options->json };
	bool done = false;
	struct follower follower = {
		source_open, { take, &state }, out, &done, record_request(options)
	};

	if (!state.report)
		return fail(fault, ENOMEM, "out of memory");

	char history[PATH_MAX];
	char *operands[] = { history, NULL };
	int status = 0;

	if (find_history(history, sizeof(history), options)) {
		follower.request.operands = operands;
		follower.request.operand_count = 1;
	} else {
		status = options_source(options, &follower.request.pid, fault);
	}
	if (!status && options->dir && follower.request.pid && !known(options->duration_ns))
		status = fail(fault, ENOENT, "%s holds no history of JVM %d", options->dir,
			      follower.request.pid);

	if (!status && follower.request.pid && !known(options->duration_ns))
		fprintf(stderr, "Watching JVM %d: the report comes when it ends, or at Ctrl-C.\n",
			follower.request.pid);
	if (!status)
		status = follow(&follower, options, fault);
	if (is_html && state.runs)
		html_end(out);
	report_free(state.report);
	return status;
}

const struct command report_command = {
	.name = "report",
	.purpose = "say what happened and why, as text or as one HTML page",
	.operands = "SOURCE",
	.details = SOURCE_HELP "With -o FILE.html it also writes a page with charts.\n"
			       "For a JVM that `serve` watches or has watched, it reads that "
			       "history, unless --duration is given.\n\n"
			       "Examples:\n"
			       "  jgctop report shop.jgc\n"
			       "  jgctop report --from 02:50 --to 03:10 -o night.html gc.log*\n"
			       "  sudo jgctop report --duration 5m --promoted 4242\n",
	.options = TAKES(JSON) | TAKES(OUTPUT) | TAKES(FORCE) | TAKES(ALLOC) | TAKES(STACKS) |
		   TAKES(PROMOTED) | TAKES(INTERVAL) | TAKES(DIR) | TAKES(DURATION) |
		   TAKES(SOURCE) | TAKES(ATTACH) | TAKES_SOURCE,
	.run = run,
};
