// SPDX-License-Identifier: MIT
#include <stdlib.h>

#include "user/cmd/follow.h"
#include "user/output/jvm_info_text.h"
#include "user/source/jvm_inspect.h"

static int run(const struct options *options, FILE *out, struct fault *fault)
{
	struct dossier dossier = { 0 };
	struct page page = page_for(out);
	pid_t pid;
	int error = options->launch ? options_only_pid(options, &pid, fault)
				    : options_source(options, &pid, fault);
	struct source_request request = follow_request(options);

	if (!error)
		error = pid ? inspect(&dossier, pid, options->reveal, fault)
			    : inspect_file(&dossier, &request, fault);
	if (!error && options->json)
		dossier_json(out, &dossier);
	else if (!error)
		dossier_print(&page, &dossier, options->all || !page.is_terminal);
	free(dossier.settings);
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
