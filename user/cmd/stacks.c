// SPDX-License-Identifier: MIT
/* jgctop stacks: a thread dump, or a CPU profile. */
#include "user/cmd/driver.h"
#include "user/cmd/jvm_operand.h"
#include "user/output/html/profile_output.h"
#include "user/output/json.h"
#include "user/output/stack_text.h"

#define MOST_HERTZ 2000

struct stacks_options {
	struct common_options common;
	const char *tid;
	int64_t hertz;
	bool folded;
	bool all;
};

#define AT(member) offsetof(struct stacks_options, member)

struct stacks {
	struct profile_output output;
	struct analysis analysis;
	struct call_tree tree;
	const char *missing;
};

static void take(void *context, const struct observation *observation)
{
	struct stacks *state = context;

	analysis_take(&state->analysis, observation);
	if (observation->type == OBSERVED_JVM) {
		profile_prepare(&state->tree, state->output.form, PROFILE_CPU);
		profile_output_heading(&state->output, observation, &state->analysis);
	}
	if (observation->type == OBSERVED_CALL && observation->call.profile == PROFILE_CPU) {
		call_tree_take(&state->tree, &observation->call);
		state->missing = NULL;
	}
	if (observation->type == OBSERVED_END)
		profile_output_print(&state->output, &state->tree, PROFILE_CPU,
				     &state->analysis.jvm, observation);
}

static int print_profile(struct stacks *state, struct common_options *options, struct fault *fault)
{
	struct source_request *source = &options->source;

	/* Collections are not shown, so no probe need slow them. */
	source->source_kind = SOURCE_COUNTERS;
	source->poll_ns = SECOND;
	state->missing = "stacks: record with --stacks";
	return run_source(&(struct driver){ { take, state }, .missing = &state->missing }, options,
			  fault);
}

static void print_thread_dump(struct stacks *state, const struct thread_dump *dump)
{
	const struct page *page = &state->output.page;
	enum profile_form form = state->output.form;

	profile_prepare(&state->tree, form, PROFILE_CPU);
	state->tree.is_snapshot = true;
	for (size_t i = 0; form != FORM_TEXT && i < dump->count; i++) {
		struct call_node *node;

		if (form == FORM_JSON)
			JSON_RECORD_AT(page->out, "stack", &dump->jvm, stack_fields,
				       &dump->traces[i]);
		else if ((node = call_tree_add(&state->tree, &dump->traces[i])))
			node->samples++;
	}
	if (form == FORM_TEXT)
		stack_text_print_grouped(page, dump->traces, dump->count);
	else if (form != FORM_JSON)
		profile_output_print(&state->output, &state->tree, PROFILE_CPU, &dump->jvm.jvm,
				     &dump->jvm);
	page_note(&(struct page){ stderr, .columns = LINE_BYTES }, TONE_PLAIN, NULL, "%s%s",
		  dump->unsampled.text[0] ? "jgctop: running threads may have truncated stacks: "
					  : "",
		  dump->unsampled.text);
}

static int take_thread_dump(struct stacks *state, const struct source_request *source,
			    struct fault *fault)
{
	struct thread_dump dump = { 0 };
	struct jvm *jvm;
	int error = jvm_operand_open(&jvm, source, DEPTH_VMSTRUCTS, fault)
			    ?: thread_dump_take(&dump, jvm, source->profile_tid, fault);

	if (!error)
		print_thread_dump(state, &dump);
	if (!error && jvm->left_out.text[0])
		fprintf(stderr, "jgctop: names or frames are missing: %s\n", jvm->left_out.text);
	thread_dump_free(&dump);
	jvm_close(jvm);
	return error;
}

static int run(void *parsed, struct fault *fault)
{
	struct stacks_options *options = parsed;
	struct common_options *common = &options->common;
	struct source_request *source = &common->source;
	struct stacks state = { profile_output_for(common->out, common->output, common->json,
						   options->folded, options->all) };
	int error = options_source(common, fault);

	if (error)
		return error;

	bool has_memory = jvm_operand_is(source);

	source->profile_tid = options->tid ? parse_id(options->tid) : 0;
	source->profile_hertz = options->hertz ?: PROFILE_HERTZ;
	if (options->tid && (source->profile_tid <= 0 || !has_memory))
		return fail(
			fault, EUSAGE,
			"--tid takes a thread of a running JVM or a core, such as 4250 or 0x109a");
	if (options->hertz > MOST_HERTZ)
		return fail(fault, EUSAGE, "--hertz may be %d at most", MOST_HERTZ);
	if (has_memory && !source->pid && (known(common->duration_ns) || options->hertz))
		return fail(fault, EUSAGE,
			    "a core file shows one moment, so it has no CPU profile");
	error = has_memory && !known(common->duration_ns) ? take_thread_dump(&state, source, fault)
							  : print_profile(&state, common, fault);
	call_tree_free(&state.tree);
	return error;
}

const struct command stacks_command = {
	.name = "stacks",
	.purpose = "show a thread dump without a safepoint, or a CPU profile",
	.operands = "PID | CORE | RECORDING | -- java ARGS...",
	.details = "With --duration it is a CPU profile. -o FILE.html draws a flame graph.\n\n"
		   "Examples:\n"
		   "  sudo jgctop stacks --tid 0x109a 4242\n"
		   "  sudo jgctop stacks --duration 30s -o cpu.html 4242\n",
	OPTION_TABLE(
		struct stacks_options, OPTION_JSON, OPTION_FOLDED(AT(folded)),
		OPTION("tid", ARG_TEXT, AT(tid), "TID", "only this thread, in decimal or hex"),
		OPTION("hertz", ARG_COUNT, AT(hertz), "N", "samples per second of CPU time (99)"),
		OPTION_ALL(AT(all)), OPTION_JDK, OPTIONS_FROM_TO_POD, OPTION_DURATION,
		OPTIONS_OUTPUT),
	.run = run,
};
