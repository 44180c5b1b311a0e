// SPDX-License-Identifier: MIT
#include "user/cmd/follow.h"
#include "user/cmd/profiling.h"
#include "user/collect/thread_dump.h"
#include "user/output/gc_lines.h"
#include "user/output/json.h"
#include "user/output/stack_text.h"

#define MOST_HERTZ 2000

struct profiling {
	const struct options *options;
	struct gc_lines lines;
	struct analysis analysis;
	struct call_tree tree;
	bool has_samples;
};

static void take(void *context, const struct observation *observation)
{
	struct profiling *state = context;

	analysis_take(&state->analysis, observation);
	if (observation->type == OBSERVED_JVM) {
		profile_prepare(&state->tree, profiling_form(state->options), PROFILE_CPU);
		if (profiling_form(state->options) <= FORM_JSON)
			gc_lines_take(&state->lines, observation, &state->analysis);
	}
	if (observation->type == OBSERVED_CALL && observation->call.profile == PROFILE_CPU) {
		call_tree_take(&state->tree, &observation->call);
		state->has_samples = true;
	}
	if (observation->type == OBSERVED_END)
		profiling_print(state->options, state->lines.page.out, &state->tree, PROFILE_CPU,
				&state->analysis.jvm, observation);
}

static int print_profile(struct profiling *state, pid_t pid, int64_t tid, struct fault *fault)
{
	const struct options *options = state->options;
	bool done = false;
	struct follower follower = {
		source_open, { take, state }, state->lines.page.out, &done, follow_request(options)
	};

	follower.request.pid = pid;
	follower.request.profile_hertz = options->hertz ?: PROFILE_HERTZ;
	follower.request.profile_tid = tid;
	/* Collections are not shown, so no probe need slow them. */
	follower.request.source_kind = SOURCE_COUNTERS;
	follower.request.poll_ns = SECOND;

	int status = follow(&follower, options, fault);

	if (!status && !pid && !options->launch && !state->has_samples)
		return fail(fault, ENODATA, "%s holds no stacks: record with --stacks",
			    options->operands[0]);
	return status;
}

static void print_thread_dump(struct profiling *state, const struct thread_dump *dump)
{
	const struct page *page = &state->lines.page;
	enum profile_form form = profiling_form(state->options);

	profile_prepare(&state->tree, form, PROFILE_CPU);
	state->tree.is_snapshot = true;
	for (const struct trace *trace = dump->traces;
	     form != FORM_TEXT && trace < dump->traces + dump->count; trace++) {
		struct node *node = form == FORM_JSON ? NULL : call_tree_add(&state->tree, trace);

		if (node)
			node->samples++;
		if (form == FORM_JSON)
			json_record(page->out, "stack", dump->jvm.time_ns, dump->jvm.uptime_ns,
				    stack_fields, (struct row){ { trace } });
	}
	if (form == FORM_TEXT)
		stack_text_print_grouped(page, dump->traces, dump->count);
	if (form >= FORM_FOLDED)
		profiling_print(state->options, page->out, &state->tree, PROFILE_CPU,
				&dump->jvm.jvm, &dump->jvm);
	page_note(&(struct page){ stderr, .columns = LINE_BYTES }, TONE_PLAIN, NULL, "%s%s",
		  dump->unsampled.text[0] ? "jgctop: running threads may be cut short: " : "",
		  dump->unsampled.text);
}

static int take_thread_dump(struct profiling *state, pid_t pid, int64_t tid, struct fault *fault)
{
	struct thread_dump dump = { 0 };
	struct jvm *jvm;
	int error = jvm_open_started(&jvm, pid, DEPTH_TABLES, fault)
			    ?: thread_dump_take(&dump, jvm, tid, fault);

	if (!error)
		print_thread_dump(state, &dump);
	thread_dump_free(&dump);
	jvm_close(jvm);
	return error;
}

static int run(const struct options *options, FILE *out, struct fault *fault)
{
	struct profiling state = { options, { .page = page_for(out), .json = options->json } };
	int64_t tid = options->tid ? parse_id(options->tid) : 0;
	pid_t pid;
	int error = options_source(options, &pid, fault);

	if (!error && options->tid && (tid <= 0 || !pid))
		return fail(fault, EUSAGE,
			    "--tid takes a thread of a running JVM, such as 4250 or 0x109a");
	if (!error && options->hertz > MOST_HERTZ)
		return fail(fault, EUSAGE, "--hertz may be %d at most", MOST_HERTZ);
	if (!error)
		error = (pid && !known(options->duration_ns) ? take_thread_dump : print_profile)(
			&state, pid, tid, fault);
	call_tree_free(&state.tree);
	return error;
}

const struct command stacks_command = {
	.name = "stacks",
	.purpose = "show which Java methods the threads are in, now or over a time",
	.operands = "PID | RECORDING | -- java ARGS...",
	.details = "With --duration it is a CPU profile. -o FILE.html draws a flame graph.\n\n"
		   "Examples:\n"
		   "  sudo jgctop stacks --tid 0x109a 4242\n"
		   "  sudo jgctop stacks --duration 30s -o cpu.html 4242\n",
	.options = TAKES(JSON) | TAKES(FOLDED) | TAKES(TID) | TAKES(HERTZ) | TAKES(ALL) |
		   TAKES(DURATION) | TAKES(OUTPUT) | TAKES(FORCE) | TAKES_SOURCE,
	.run = run,
};
