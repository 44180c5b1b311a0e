// SPDX-License-Identifier: MIT
#include "user/cmd/chronicle.h"
#include "user/output/gc_fields.h"

static int run(const struct options *options, FILE *out, struct fault *fault)
{
	pid_t pid;

	return options_source(options, &pid, fault)
		       ?: chronicle(source_open, pid, options, out, fault);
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
	.options = TAKES(JSON) | TAKES(SUMMARY) | TAKES(EXPLAIN) | TAKES(MIN_PAUSE) |
		   TAKES(DURATION) | TAKES(COUNT) | TAKES(OUTPUT) | TAKES(FORCE) | TAKES(SOURCE) |
		   TAKES(ATTACH) | TAKES_SOURCE | TAKES(INTERVAL),
	.columns = gc_fields,
	.run = run,
};
