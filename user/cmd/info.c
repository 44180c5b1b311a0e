// SPDX-License-Identifier: MIT
#include <stdlib.h>

#include "user/cmd/follow.h"
#include "user/collect/jvm_inspect.h"
#include "user/output/jvm_info_text.h"

static int run(const struct options *options, FILE *out, struct fault *fault)
{
	struct jvm_info info = { 0 };
	struct page page = page_for(out);
	pid_t pid;
	int error = options->launch ? options_only_pid(options, &pid, fault)
				    : options_source(options, &pid, fault);
	struct source_request request = follow_request(options);

	if (!error)
		error = pid ? jvm_inspect(&info, pid, options->reveal, fault)
			    : jvm_inspect_file(&info, &request, fault);
	if (!error && options->json)
		jvm_info_json(out, &info);
	else if (!error)
		jvm_info_print(&page, &info, options->all || !page.is_terminal);
	free(info.settings);
	return error;
}

const struct command info_command = {
	.name = "info",
	.purpose = "show a JVM's flags and sizes, and what jgctop can see of it",
	.operands = "PID | RECORDING",
	.details = "Examples:\n"
		   "  jgctop info 4242\n"
		   "  jgctop info 4242 | grep Tenuring\n",
	.options = TAKES(JSON) | TAKES_SOURCE | TAKES(ALL) | TAKES(REVEAL) | TAKES(OUTPUT) |
		   TAKES(FORCE),
	.run = run,
};
