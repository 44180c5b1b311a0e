// SPDX-License-Identifier: MIT
/* jgctop alloc: allocation by class, thread or stack. */
#include "user/cmd/driver.h"
#include "user/output/class_tables.h"
#include "user/output/html/profile_output.h"
#include "user/output/tui/console.h"

#define MOST_ROWS 20

enum by {
	BY_DEFAULT,
	BY_CLASS,
	BY_THREAD,
	BY_STACK
};

struct alloc_options {
	struct common_options common;
	enum by by;
	bool batch;
	bool folded;
	bool sample;
	bool all;
};

#define AT(member) offsetof(struct alloc_options, member)

struct alloc {
	const struct alloc_options *options;
	struct profile_output output;
	struct analysis analysis;
	struct class_totals classes;
	struct call_tree sites;
	int64_t readings;
	const char *missing;
	bool done;
};

static void print_totals(struct alloc *state, const struct observation *end)
{
	const struct alloc_options *options = state->options;
	const struct common_options *common = &options->common;
	enum by by = options->by;
	bool by_class = by == BY_CLASS || by == BY_DEFAULT;
	bool by_thread = by == BY_THREAD || (by == BY_DEFAULT && !common->json);
	struct class_tables_view view = { state->output.page, common->json,
					  options->all ? SIZE_MAX : MOST_ROWS };

	if (!common->source.pid && !common->source.launch &&
	    (!state->readings || (by == BY_STACK && !state->sites.nodes))) {
		state->missing = by == BY_STACK ? "allocation stacks: record with --alloc --stacks"
						: "allocation samples: record with --alloc";
		return;
	}
	if (by == BY_STACK)
		profile_output_print(&state->output, &state->sites, PROFILE_ALLOCATION,
				     &state->analysis.jvm, end);
	if (state->output.takes_other_lines)
		class_tables_print_allocation(&view, &state->classes, end,
					      by_class << SHARE_CLASS | by_thread << SHARE_THREAD);
	class_totals_free(&state->classes);
}

static void take(void *context, const struct observation *observation)
{
	struct alloc *state = context;
	enum observation_type type = observation->type;

	analysis_take(&state->analysis, observation);
	class_totals_take(&state->classes, observation);
	if (type == OBSERVED_CALL && observation->call.profile == PROFILE_ALLOCATION)
		call_tree_take(&state->sites, &observation->call);
	if (type == OBSERVED_JVM)
		profile_output_heading(&state->output, observation, &state->analysis);
	if (type == OBSERVED_READING && !reading_is_of_promotion(&observation->reading))
		state->done |= ++state->readings == state->options->common.count;
	if (type == OBSERVED_END)
		print_totals(state, observation);
}

static int run(void *parsed, struct fault *fault)
{
	struct alloc_options *options = parsed;
	struct common_options *common = &options->common;
	enum by by = options->by;
	enum alloc_mode best = options->sample ? ALLOC_SAMPLED : ALLOC_BEST;
	struct alloc state = { options,
			       profile_output_for(common->out, common->output, common->json,
						  options->folded, options->all) };
	struct console_options screen = { UNKNOWN, UNKNOWN,
					  by == BY_THREAD ? PANE_THREADS : PANE_ALLOC, best,
					  .sort_by_allocation = by == BY_THREAD };
	int status = options_source(common, fault);

	if (status)
		return status;
	if ((options->folded || state.output.form == FORM_PAGE) && by != BY_STACK)
		return fail(fault, EUSAGE, "folded stacks and flame graphs need --by stack");
	if (common->source.pid && by != BY_STACK && !options->batch &&
	    options_allow_screen(common) && !known(common->duration_ns) && !known(common->count))
		return console_run(&screen, console_request(common->source, common->interval_ns),
				   fault);
	profile_prepare(&state.sites, state.output.form, PROFILE_ALLOCATION);
	common->source.alloc_ns = common->interval_ns;
	common->source.alloc = by == BY_THREAD	? ALLOC_THREADS
			       : by == BY_STACK ? ALLOC_STACKS
						: best;
	status = run_source(&(struct driver){ { take, &state }, &state.done, &state.missing },
			    common, fault);
	class_totals_free(&state.classes);
	call_tree_free(&state.sites);
	return status;
}

const struct command alloc_command = {
	.name = "alloc",
	.purpose = "show allocation by class, thread or stack",
	.operands = "PID | RECORDING | -- java ARGS...",
	.details =
		"On a terminal it refreshes. With --duration, it prints the totals at the end.\n\n"
		"Examples:\n"
		"  sudo jgctop alloc 4242\n"
		"  sudo jgctop alloc --duration 30s --by thread 4242\n"
		"  sudo jgctop alloc --duration 30s --by stack -o sites.html 4242\n",
	OPTION_TABLE(struct alloc_options, OPTION_JSON, OPTION_BATCH(AT(batch)),
		     OPTION_FOLDED(AT(folded)),
		     OPTION("by", ARG_CHOICE, AT(by), "class|thread|stack", "what to group by"),
		     OPTION("sample", ARG_NONE, AT(sample), NULL,
			    "sample, even where every object could be counted"),
		     OPTION_ALL(AT(all)), OPTIONS_FROM_TO_POD, OPTION_INTERVAL, OPTION_DURATION,
		     OPTION_COUNT("intervals"), OPTIONS_OUTPUT, OPTION_ATTACH),
	.columns = class_share_fields,
	.run = run,
};
