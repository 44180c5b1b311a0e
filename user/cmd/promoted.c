// SPDX-License-Identifier: MIT
#include "user/cmd/audit.h"
#include "user/output/class_tables.h"

static int run(const struct options *options, FILE *out, struct fault *fault)
{
	pid_t pid;

	return options_source(options, &pid, fault) ?: audit(options, pid, true, out, fault);
}

const struct command promoted_command = {
	.name = "promoted",
	.purpose = "show which classes are promoted, for each collection and in total",
	.operands = "PID | RECORDING | -- java ARGS...",
	.details = "Examples:\n"
		   "  sudo jgctop promoted 4242\n"
		   "  sudo jgctop promoted --summary --count 20 4242\n",
	.options = TAKES(JSON) | TAKES(SUMMARY) | TAKES(ALL) | TAKES_SOURCE | TAKES(DURATION) |
		   TAKES(COUNT) | TAKES(OUTPUT) | TAKES(FORCE) | TAKES(ATTACH),
	.columns = promoted_fields,
	.run = run,
};
