// SPDX-License-Identifier: MIT
#include <errno.h>

#include "user/cmd/command.h"
#include "user/collect/jvm_list.h"
#include "user/output/jvm_list_text.h"

static int run(const struct options *options, FILE *out, struct fault *fault)
{
	struct jvm_list jvm_list = { .with_arguments = options->reveal };
	struct page page = page_for(out);

	if (options->operand_count || options->launch)
		return fail(fault, EUSAGE, "ps takes no pid: `jgctop info PID` tells of one JVM");

	int error = jvm_list_refresh(&jvm_list, fault);

	if (!error)
		jvm_summaries_print(&page, options->json, jvm_list.rows, jvm_list.count);
	jvm_list_free(&jvm_list);
	return error;
}

const struct command ps_command = {
	.name = "ps",
	.purpose = "list the JVMs on this host, containers included",
	.operands = "",
	.details = "Examples:\n"
		   "  sudo jgctop ps\n"
		   "  jgctop ps --json\n",
	.options = TAKES(JSON) | TAKES(REVEAL) | TAKES(OUTPUT) | TAKES(FORCE),
	.columns = jvm_summary_fields,
	.run = run,
};
