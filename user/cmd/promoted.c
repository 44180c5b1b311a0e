// SPDX-License-Identifier: MIT
/* jgctop promoted: what young collections promote. */
#include "user/cmd/driver.h"
#include "user/cmd/promoted_by_holder.h"
#include "user/collect/promotion_histogram.h"
#include "user/output/class_tables.h"
#include "user/output/gc_lines.h"

#define MOST_ROWS 20

enum by {
	BY_DEFAULT,
	BY_CLASS,
	BY_HOLDER,
};

struct promoted_options {
	struct common_options common;
	enum by by;
	bool summary;
	bool all;
};

#define AT(member) offsetof(struct promoted_options, member)

struct promoted {
	const struct promoted_options *options;
	struct class_tables_view view;
	struct gc_lines lines;
	struct analysis analysis;
	struct class_totals classes;
	/* A histogram may arrive after later collections, so it is matched by uptime. */
	struct numbered {
		int64_t uptime_ns;
		int64_t seq;
	} collections[2 * PROMOTION_HISTOGRAM_MOST_PENDING];
	size_t collection_count;
	int64_t readings;
	const char *missing;
	bool done;
};

static int64_t seq_of(const struct promoted *state, const struct observation *reading)
{
	for (size_t i = 0; i < COUNT(state->collections) && i < state->collection_count; i++)
		if (state->collections[i].uptime_ns == reading->uptime_ns)
			return state->collections[i].seq;
	return UNKNOWN;
}

static void take(void *context, const struct observation *observation)
{
	struct promoted *state = context;
	const struct common_options *common = &state->options->common;
	enum observation_type type = observation->type;
	bool is_reading =
		type == OBSERVED_READING && reading_is_of_promotion(&observation->reading);

	if (state->done &&
	    (is_reading || (type == OBSERVED_SHARE && observation->share.kind == SHARE_PROMOTED)))
		return;
	analysis_take(&state->analysis, observation);
	class_totals_take(&state->classes, observation);
	if (type == OBSERVED_GC && gc_copies_young(&observation->gc))
		state->collections[state->collection_count++ % COUNT(state->collections)] =
			(struct numbered){ observation->uptime_ns, state->analysis.gc_result.seq };
	if (type == OBSERVED_JVM || type == OBSERVED_LOSS)
		gc_lines_take(&state->lines, observation, &state->analysis);
	if (is_reading && !state->options->summary)
		class_tables_print_reading(&state->view, &state->classes, observation,
					   seq_of(state, observation));
	if (is_reading)
		state->done = ++state->readings == common->count;
	if (type == OBSERVED_END && !state->readings && !common->source.pid &&
	    !common->source.launch) {
		state->missing = "promoted classes: record with --promoted";
	} else if (type == OBSERVED_END) {
		class_tables_print_promotion(&state->view, &state->classes, observation,
					     &state->analysis.jvm);
		class_totals_free(&state->classes);
	}
}

static int run(void *parsed, struct fault *fault)
{
	struct promoted_options *options = parsed;
	struct common_options *common = &options->common;
	struct promoted state = {
		.options = options,
		.view = { page_for(common->out), common->json,
			  options->all ? SIZE_MAX : MOST_ROWS },
		.lines = { .page = page_for(common->out), .json = common->json },
	};

	if (options->by == BY_HOLDER)
		return promoted_by_holder(common, &state.view, options->summary, fault);
	common->source.promoted = true;
	common->source.alloc = ALLOC_THREADS;

	int status = options_source(common, fault)
			     ?: run_source(&(struct driver){ { take, &state },
							     &state.done,
							     &state.missing },
					   common, fault);

	class_totals_free(&state.classes);
	return status;
}

const struct command promoted_command = {
	.name = "promoted",
	.purpose = "show what is promoted, by class or by the holder that keeps it",
	.operands = "PID | RECORDING | -- java ARGS...",
	.details =
		"--by holder traces the heap now and then, as `heap` does. A leak still holds "
		"what\n"
		"it was given (HELD), and grows by as much (GROWTH). A cache that turns over does\n"
		"not grow.\n\n"
		"Examples:\n"
		"  sudo jgctop promoted 4242\n"
		"  sudo jgctop promoted --summary --count 20 4242\n"
		"  sudo jgctop promoted --by holder --duration 5m 4242\n",
	OPTION_TABLE(struct promoted_options, OPTION_JSON,
		     OPTION("by", ARG_CHOICE, AT(by), "class|holder", "what to group by"),
		     OPTION_ALL(AT(all)), OPTION_SUMMARY(AT(summary)), OPTIONS_FROM_TO_POD,
		     OPTION_DURATION, OPTION_COUNT("collections"), OPTIONS_OUTPUT, OPTION_ATTACH),
	.columns = promoted_fields,
	.run = run,
};
