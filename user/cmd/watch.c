// SPDX-License-Identifier: MIT
#include "user/cmd/chronicle.h"
#include "user/view/records.h"

static int run(const struct options *options, FILE *out, struct fault *fault)
{
	if (options->launch ? options->operand_count || !*options->launch
			    : options->operand_count != 1)
		return fail(fault, EUSAGE, "give one pid, or -- and a java command");
	if (!options->launch && parse_count(options->operands[0]) <= 0)
		return fail(fault, EUSAGE, "'%s' is not a pid", options->operands[0]);
	return chronicle(source_open, options, out, fault);
}

const struct command watch_command = {
	.name = "watch",
	.purpose = "print each collection, observed beside predicted, then a summary",
	.operands = "PID | -- java ARGS...",
	.details = "Examples:\n"
		   "  sudo jgctop watch 4242\n"
		   "  sudo jgctop watch --min-pause 50ms --duration 10m 4242\n"
		   "  sudo jgctop watch --json -o run.jsonl -- java -Xmx1g -jar app.jar\n",
	.options = TAKES(JSON) | TAKES(SUMMARY) | TAKES(EXPLAIN) | TAKES(MIN_PAUSE) |
		   TAKES(DURATION) | TAKES(COUNT) | TAKES(OUTPUT) | TAKES(FORCE) | TAKES(SOURCE) |
		   TAKES(ATTACH),
	.columns = gc_fields,
	.run = run,
};
