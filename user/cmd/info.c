// SPDX-License-Identifier: MIT
/* jgctop info: a JVM's flags and sizes. */
#include <stdlib.h>

#include "user/cmd/command.h"
#include "user/cmd/jvm_operand.h"
#include "user/collect/jvm_inspect.h"
#include "user/output/jvm_info_text.h"
#include "user/util/text.h"

struct info_options {
	struct common_options common;
	bool all;
	bool reveal;
};

#define AT(member) offsetof(struct info_options, member)

static void take(void *context, const struct observation *observation)
{
	struct jvm_info *info = context;

	if (observation->type == OBSERVED_JVM) {
		info->jvm = *observation;
		info->setting_count = 0;
		info->occupancy =
			(struct occupancy){ unknown_spaces, unknown_spaces, unknown_spaces };
		info->limits = no_limits;
		TEXT_COPY(info->command, observation->jvm.main);
	} else if (observation->type == OBSERVED_FLAG &&
		   info->setting_count < MOST_RECORDED_FLAGS) {
		info->settings[info->setting_count++] = observation->flag;
	} else if (observation->type == OBSERVED_SAMPLE) {
		info->occupancy = observation->sample.occupancy;
		info->limits = observation->sample.limits;
	} else if (observation->type == OBSERVED_GC && known(observation->gc.after.heap)) {
		info->occupancy.used = observation->gc.after;
		info->occupancy.capacity = observation->gc.capacity;
	}
	info->jvm.time_ns = observation->time_ns;
	info->jvm.uptime_ns = observation->uptime_ns;
}

/* What a recording or a log knows at its end. */
static int inspect_file(struct jvm_info *info, const struct source_request *request,
			struct fault *fault)
{
	info->settings = calloc(MOST_RECORDED_FLAGS, sizeof(struct setting));
	if (!info->settings)
		return fail(fault, ENOMEM, "out of memory");

	int error = source_read_all(source_open, request, (struct sink){ take, info }, fault);

	jvm_inspect_sort_flags(info);
	return error;
}

static int inspect_jvm(struct jvm_info *info, const struct info_options *options,
		       struct fault *fault)
{
	struct jvm *jvm;
	int error = jvm_operand_open(&jvm, &options->common.source, DEPTH_SYMBOLS, fault)
			    ?: jvm_inspect(info, jvm, options->reveal, fault);

	jvm_close(jvm);
	return error;
}

static int run(void *parsed, struct fault *fault)
{
	struct info_options *options = parsed;
	struct common_options *common = &options->common;
	const struct source_request *source = &common->source;
	struct jvm_info info = { 0 };
	struct page page = page_for(common->out);
	int error = source->launch ? fail(fault, EUSAGE,
					  "give one pid, or --pod; `jgctop ps` lists the JVMs")
				   : options_source(common, fault);

	if (!error)
		error = jvm_operand_is(source) ? inspect_jvm(&info, options, fault)
					       : inspect_file(&info, source, fault);
	if (!error && common->json)
		jvm_info_json(common->out, &info);
	else if (!error)
		jvm_info_print(&page, &info, options->all || !page.is_terminal);
	free(info.settings);
	return error;
}

const struct command info_command = {
	.name = "info",
	.purpose = "show a JVM's flags and sizes, and what jgctop can see of it",
	.operands = "PID | CORE | RECORDING",
	.details = "Examples:\n"
		   "  jgctop info 4242\n"
		   "  jgctop info 4242 | grep Tenuring\n",
	OPTION_TABLE(struct info_options, OPTION_JSON, OPTION_ALL(AT(all)),
		     OPTION_REVEAL(AT(reveal)), OPTION_JDK, OPTIONS_FROM_TO_POD, OPTIONS_OUTPUT),
	.run = run,
};
