// SPDX-License-Identifier: MIT
/* jgctop report: what happened in a run and why. */
#include <stdlib.h>

#include "user/cmd/record.h"
#include "user/hotspot/jvm.h"
#include "user/output/html/html.h"
#include "user/output/html/report_html.h"

/* The wall clock may have been adjusted since. */
#define START_TOLERANCE_NS (5 * SECOND)

struct reporting {
	struct run_report *report;
	struct report_html *html; /* or NULL */
	FILE *html_out;
	struct page page;
	bool json;
	int64_t runs;
};

/* Whether that pid on this host is still the same JVM, judged by its start time. */
static bool runs_here(int64_t pid, const struct observation *then)
{
	struct jvm *jvm;
	struct fault ignored;

	if (pid <= 0 || pid > INT_MAX || jvm_open(&jvm, (pid_t)pid, DEPTH_PERFDATA, &ignored))
		return false;

	struct observation now = jvm_stamp(jvm, OBSERVED_JVM);

	jvm_close(jvm);
	return llabs(known_excess(now.time_ns, now.uptime_ns) -
		     known_excess(then->time_ns, then->uptime_ns)) < START_TOLERANCE_NS;
}

static void take(void *context, const struct observation *observation)
{
	struct reporting *state = context;
	struct run_report *report = state->report;
	bool is_end = observation->type == OBSERVED_END;

	if (is_end)
		report->jvm_is_running = observation->end.kind == ENDING_RUNNING &&
					 runs_here(report->state.analysis.jvm.pid, observation);
	run_report_take(report, observation);
	if (state->html && is_end && !state->runs)
		html_begin(state->html_out, explain_jvm(&report->state.analysis.jvm).text);
	if (state->html)
		report_html_take(state->html, report, observation, state->html_out);
	if (!is_end)
		return;
	if (state->runs++ && !state->json)
		page_line(&state->page, TONE_PLAIN, "");
	if (state->json)
		run_report_json(report, state->page.out);
	else
		run_report_print(report, &state->page);
}

static int run(void *parsed, struct fault *fault)
{
	struct common_options *options = parsed;
	bool is_html = html_is_wanted(options->output);
	struct reporting state = { run_report_create(), is_html ? report_html_create() : NULL,
				   options->out, page_for(is_html ? stdout : options->out),
				   options->json };
	struct driver driver = { { take, &state }, .prefers_history = true };

	record_apply_defaults(parsed);

	int status = !state.report || (is_html && !state.html)
			     ? fail(fault, ENOMEM, "out of memory")
			     : run_source(&driver, options, fault);

	if (is_html && state.runs)
		html_end(options->out);
	report_html_free(state.html);
	if (state.report)
		run_report_free(state.report);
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
	OPTION_TABLE(struct record_options, OPTION_JSON, OPTIONS_PROFILES, OPTION_DIR,
		     OPTIONS_FROM_TO_POD, OPTION_INTERVAL, OPTION_DURATION, OPTIONS_OUTPUT,
		     OPTION_LOOKAHEAD, OPTION_SOURCE, OPTION_ATTACH),
	.run = run,
};
