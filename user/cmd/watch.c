// SPDX-License-Identifier: MIT
#include <stdlib.h>

#include "user/base/units.h"
#include "user/cmd/follow.h"
#include "user/view/journal.h"
#include "user/view/records.h"

struct watch {
	struct analysis analysis;
	struct journal journal;
	int64_t count;
	bool done;
};

static void take(void *context, const struct observation *observation)
{
	struct watch *watch = context;

	if (watch->done && observation->type != OBSERVED_END)
		return;
	analysis_take(&watch->analysis, observation);
	journal_take(&watch->journal, observation, &watch->analysis);
	if (observation->type == OBSERVED_GC && known(watch->count))
		watch->done = !--watch->count;
}

static int run(const struct options *options, FILE *out, struct fault *fault)
{
	struct watch watch = {
		.journal = {
			.page = page_for(out),
			.json = options->json,
			.summary_only = options->summary,
			.min_pause_ns = options->min_pause_ns,
		},
		.count = options->count,
	};
	struct follower follower = { source_open, { take, &watch }, out, &watch.done };

	if (options->launch ? options->operand_count || !*options->launch
			    : options->operand_count != 1)
		return fail(fault, EUSAGE, "give one pid, or -- and a java command");
	if (!options->launch && parse_count(options->operands[0]) <= 0)
		return fail(fault, EUSAGE, "'%s' is not a pid", options->operands[0]);
	return follow(&follower, options, fault);
}

const struct command watch_command = {
	.name = "watch",
	.purpose = "print each collection, observed beside predicted, then a summary",
	.operands = "PID | -- java ARGS...",
	.details = "Examples:\n"
		   "  sudo jgctop watch 4242\n"
		   "  sudo jgctop watch --min-pause 50ms --duration 10m 4242\n"
		   "  sudo jgctop watch --json -o run.jsonl -- java -Xmx1g -jar app.jar\n",
	.options = TAKES(JSON) | TAKES(SUMMARY) | TAKES(MIN_PAUSE) | TAKES(DURATION) |
		   TAKES(COUNT) | TAKES(OUTPUT) | TAKES(FORCE) | TAKES(SOURCE) | TAKES(ATTACH),
	.columns = gc_fields,
	.run = run,
};
