// SPDX-License-Identifier: MIT
/* jgctop watch: a line for each collection. */
#include "user/cmd/watch.h"

#include "user/output/gc_fields.h"
#include "user/output/gc_lines.h"

#define AT(member) offsetof(struct watch_options, member)

struct watch {
	struct analysis analysis;
	struct gc_lines lines;
	int64_t count;
	bool done;
};

static void take(void *context, const struct observation *observation)
{
	struct watch *state = context;

	if (state->done && observation->type != OBSERVED_END)
		return;
	analysis_take(&state->analysis, observation);
	gc_lines_take(&state->lines, observation, &state->analysis);
	if (observation->type == OBSERVED_GC && known(state->count) && !observation->is_prelude &&
	    !state->lines.is_folded)
		state->done = !--state->count;
}

/* A stall is shown even if its cycle does not end. */
static int tick(void *context, __attribute__((unused)) struct fault *fault)
{
	struct gc_lines *lines = &((struct watch *)context)->lines;

	stall_lines_tick(&lines->stalls, &lines->page);
	return 0;
}

int watch_print(source_opener *open, struct watch_options *options, struct fault *fault)
{
	struct common_options *common = &options->common;
	struct watch state = {
		.lines = {
			.page = page_for(common->out),
			.json = common->json,
			.summary_only = options->summary,
			.explain = common->source.explain,
			.min_pause_ns = options->min_pause_ns,
		},
		.count = common->count,
	};

	common->source.lookahead = common->source.lookahead ?: LOOKAHEAD_AUTO;
	common->source.poll_ns = common->interval_ns;
	common->source.with_flags = true;
	return run_source(&(struct driver){ { take, &state },
					    &state.done,
					    .open = open,
					    .tick_ns = STALL_LINES_DELAY_NS,
					    .tick = tick },
			  common, fault);
}

static int run(void *parsed, struct fault *fault)
{
	return options_source(parsed, fault) ?: watch_print(source_open, parsed, fault);
}

const struct command watch_command = {
	.name = "watch",
	.purpose = "print each collection, observed beside predicted, then a summary",
	.operands = "PID | RECORDING | LOG... | -- java ARGS...",
	.details =
		"LOG is a GC log (plain or gzip), the files or folder of a rotated set, or - for\n"
		"standard input.\n\n"
		"Examples:\n"
		"  sudo jgctop watch 4242\n"
		"  sudo jgctop watch --min-pause 50ms --duration 10m 4242\n"
		"  sudo jgctop watch --json -o run.jsonl -- java -Xmx1g -jar app.jar\n"
		"  jgctop watch --summary gc.log*\n"
		"  tail -n +1 -F gc.log | jgctop watch -\n",
	OPTION_TABLE(struct watch_options, OPTION_JSON, OPTION_SUMMARY(AT(summary)), OPTION_EXPLAIN,
		     OPTION("min-pause", ARG_MS_OR_ZERO, AT(min_pause_ns), "TIME",
			    "hide shorter pauses, as in 50ms; failures always show"),
		     OPTIONS_FROM_TO_POD, OPTION_INTERVAL, OPTION_DURATION,
		     OPTION_COUNT("collections"), OPTIONS_OUTPUT, OPTION_LOOKAHEAD, OPTION_SOURCE,
		     OPTION_ATTACH),
	.columns = gc_fields,
	.run = run,
};
