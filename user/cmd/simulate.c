// SPDX-License-Identifier: MIT
#include "user/cmd/chronicle.h"
#include "user/source/scenario.h"

static int run(const struct options *options, FILE *out, struct fault *fault)
{
	if (options->operand_count != 1 || options->launch)
		return fail(fault, EUSAGE, "give one scenario file, or - for standard input");
	return chronicle(scenario_open, 0, options, out, fault);
}

const struct command simulate_command = {
	.name = "simulate",
	.purpose = "play a scenario on the reference heap, and print what watch would",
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
	.options = TAKES(JSON) | TAKES(SUMMARY) | TAKES(EXPLAIN) | TAKES(COUNT) | TAKES(DURATION) |
		   TAKES(OUTPUT) | TAKES(FORCE),
	.run = run,
};
