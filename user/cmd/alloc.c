// SPDX-License-Identifier: MIT
#include "user/cmd/audit.h"
#include "user/output/class_tables.h"
#include "user/output/html/html.h"
#include "user/output/tui/console.h"

static int run(const struct options *options, FILE *out, struct fault *fault)
{
	pid_t pid;
	int error = options_source(options, &pid, fault);

	if (error)
		return error;
	if ((options->folded || html_is_wanted(options->output)) && options->by != BY_STACK)
		return fail(fault, EUSAGE, "folded stacks and flame graphs need --by stack");
	if (pid && options->by != BY_STACK && console_is_wanted(options, out) &&
	    !known(options->duration_ns) && !known(options->count))
		return console_run(options, pid,
				   options->by == BY_THREAD ? PANE_THREADS : PANE_ALLOC, fault);
	return audit(options, pid, false, out, fault);
}

const struct command alloc_command = {
	.name = "alloc",
	.purpose = "show who allocates, by class, thread or stack",
	.operands = "PID | RECORDING | -- java ARGS...",
	.details = "On a terminal it refreshes. With --duration, it prints the sums at the end.\n\n"
		   "Examples:\n"
		   "  sudo jgctop alloc 4242\n"
		   "  sudo jgctop alloc --duration 30s --by thread 4242\n"
		   "  sudo jgctop alloc --duration 30s --by stack -o sites.html 4242\n",
	.options = TAKES(JSON) | TAKES(BATCH) | TAKES(BY) | TAKES(FOLDED) | TAKES(SAMPLE) |
		   TAKES(ALL) | TAKES_SOURCE | TAKES(INTERVAL) | TAKES(DURATION) | TAKES(COUNT) |
		   TAKES(OUTPUT) | TAKES(FORCE) | TAKES(ATTACH),
	.columns = class_share_fields,
	.run = run,
};
