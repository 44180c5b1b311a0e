// SPDX-License-Identifier: MIT
/* jgctop ps: lists the host's JVMs. */
#include "user/cmd/command.h"
#include "user/collect/jvm_list.h"
#include "user/output/jvm_list_text.h"

struct ps_options {
	struct common_options common;
	bool reveal;
};

#define AT(member) offsetof(struct ps_options, member)

static int run(void *parsed, struct fault *fault)
{
	const struct ps_options *options = parsed;
	const struct common_options *common = &options->common;
	struct jvm_list jvm_list = { .with_arguments = options->reveal };
	struct page page = page_for(common->out);

	if (common->source.operand_count || common->source.launch)
		return fail(fault, EUSAGE, "ps takes no pid: `jgctop info PID` describes one JVM");

	int error = jvm_list_refresh(&jvm_list, fault);

	if (!error)
		jvm_list_print(&page, common->json, jvm_list.rows, jvm_list.count);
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
	OPTION_TABLE(struct ps_options, OPTION_JSON, OPTION_REVEAL(AT(reveal)), OPTIONS_OUTPUT),
	.columns = jvm_summary_fields,
	.run = run,
};
