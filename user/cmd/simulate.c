// SPDX-License-Identifier: MIT
/* jgctop simulate: watch, on a simulated heap. */
#include "user/cmd/watch.h"
#include "user/source/scenario.h"

static int run(void *parsed, struct fault *fault)
{
	const struct common_options *options = parsed;

	if (options->source.operand_count != 1 || options->source.launch)
		return fail(fault, EUSAGE, "give one scenario file, or - for standard input");
	return watch_print(scenario_open, parsed, fault);
}

const struct command simulate_command = {
	.name = "simulate",
	.purpose = "run a scenario on a simulated heap, and print what watch would",
	.operands = "SCENARIO",
	.details = "A scenario:\n"
		   "  jdk 17\n"
		   "  flags -Xmx20M -Xmn10M -XX:+UseSerialGC\n"
		   "  keep cache 64 x4000    # live objects; using the name again drops them\n"
		   "  repeat 3\n"
		   "    garbage 8M           # small objects that die at once\n"
		   "  end\n"
		   "  drop cache\n"
		   "  gc                     # System.gc()\n",
	OPTION_TABLE(struct watch_options, OPTION_JSON,
		     OPTION_SUMMARY(offsetof(struct watch_options, summary)), OPTION_EXPLAIN,
		     OPTION_DURATION, OPTION_COUNT("collections"), OPTIONS_OUTPUT),
	.run = run,
};
