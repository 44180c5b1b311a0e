// SPDX-License-Identifier: MIT
/* jgctop heap: what is live in the heap, and who holds it. */
#include "model/analysis/heap_growth.h"
#include "user/cmd/command.h"
#include "user/hprof/hprof.h"
#include "user/linux/host_workspace.h"
#include "user/output/heap_json.h"
#include "user/output/html/heap_html.h"
#include "user/output/html/html.h"
#include "user/source/heap_source.h"
#include "user/store/recorder.h"
#include "user/util/event_loop.h"
#include "user/util/text.h"

struct heap_options {
	struct common_options common;
	struct workspace_request workspace;
	const char *class;
	bool all;
	bool reveal;
};

#define AT(member) offsetof(struct heap_options, member)

struct snapshot {
	struct observation jvm;
	struct heap_summary summary;
};

struct heap {
	struct heap_options *options;
	struct workspace *workspace;
	struct event_loop loop;
	/* The first and the latest */
	struct snapshot snapshots[2];
	int count;
	struct snapshot next;
};

static void keep_next(struct heap *state)
{
	struct snapshot *kept = &state->snapshots[state->count > 0];

	heap_summary_free(&kept->summary);
	*kept = state->next;
	state->next.summary = (struct heap_summary){ 0 };
	state->count++;
}

/* An operand is a pid if it can be, as in every command. */
static int open_source(struct heap *state, struct heap_source *source, const char *operand,
		       struct fault *fault)
{
	struct common_options *common = &state->options->common;
	bool is_live = !operand || known(parse_count(operand));

	return (is_live ? options_pid(common, operand, fault) : 0)
		       ?: heap_source_open(source, state->workspace, common->source.pid,
					   is_live ? NULL : operand, common->source.jdk, fault);
}

static bool is_recording(const char *operand)
{
	return operand && !known(parse_count(operand)) && recorded_is(operand);
}

static void take_recorded(void *context, const struct observation *observation)
{
	struct heap *state = context;

	if (observation->type == OBSERVED_JVM)
		state->next.jvm = *observation;
	if (heap_summary_take(&state->next.summary, observation))
		keep_next(state);
}

static int read_recording(struct heap *state, char *path, struct fault *fault)
{
	struct source_request request = { .operands = (char *[]){ path, NULL }, 1 };
	int before = state->count;

	if (state->options->class)
		return fail(fault, EINVAL, "--class needs the objects, and %s holds only a summary",
			    path);

	int error = source_read_all(recorded_open, &request, (struct sink){ take_recorded, state },
				    fault);

	heap_summary_free(&state->next.summary);
	if (!error && state->count == before)
		return fail(fault, ENODATA,
			    "%s holds no heap snapshot: `jgctop heap -o FILE.jgc PID` records one",
			    path);
	return error;
}

static int take_snapshot(struct heap *state, struct heap_source *source, struct fault *fault)
{
	int error =
		heap_source_summarize(source, state->options->class, &state->next.summary, fault);

	state->next.jvm = source->identity;
	if (!error)
		keep_next(state);
	return error;
}

static bool end_waiting(void *context, int number, bool from_terminal)
{
	(void)context, (void)number, (void)from_terminal;
	return false;
}

/* Ctrl-C takes the second snapshot early. If that fails, the first is still worth showing. */
static void take_second_snapshot(struct heap *state, struct heap_source *source)
{
	struct event_loop *loop = &state->loop;
	int64_t duration_ns = state->options->common.duration_ns;
	struct page errors = { stderr, .columns = LINE_BYTES };
	struct fault fault;
	int more;

	if (state->options->workspace.shows_progress)
		page_note(&errors, TONE_PLAIN, NULL,
			  "The second snapshot follows in %s, or at Ctrl-C.",
			  DURATION(duration_ns));
	loop->on_signal = end_waiting;
	event_loop_start(loop, 0, duration_ns);
	do
		more = event_loop_wait(loop, source->jvm->process.pidfd, &fault);
	while (more > 0 && !loop->is_readable);
	if (more > 0)
		more = fail(&fault, ESRCH, "JVM %s has ended", source->jvm->name);
	if (more || take_snapshot(state, source, &fault))
		page_note(&errors, TONE_PLAIN, NULL, "jgctop: only the first snapshot is shown: %s",
			  fault.text);
}

static int read_operand(struct heap *state, char *operand, struct fault *fault)
{
	struct heap_source source = { 0 };

	if (is_recording(operand))
		return read_recording(state, operand, fault);

	int error =
		open_source(state, &source, operand, fault) ?: take_snapshot(state, &source, fault);

	if (!error && known(state->options->common.duration_ns))
		take_second_snapshot(state, &source);
	heap_source_close(&source);
	return error;
}

static void record(void *recorder, const struct observation *observation)
{
	recorder_take(recorder, observation);
}

static int write_recording(struct heap *state, struct fault *fault)
{
	struct output_file *file = &state->options->common.file;
	struct recorder_options plan = { file->folder, file->name, .dumps.folder = -1 };
	struct recorder *recorder;
	int error = recorder_open(&recorder, output_file_begin(file), &plan, fault);

	if (error)
		return error;
	for (int i = 0; i < min64(state->count, 2); i++) {
		const struct snapshot *snapshot = &state->snapshots[i];
		struct observation stamp = { OBSERVED_END, snapshot->summary.time_ns,
					     snapshot->summary.uptime_ns,
					     .end = { ENDING_RUNNING, UNKNOWN } };

		recorder_take(recorder, &snapshot->jvm);
		heap_summary_send(&snapshot->summary, stamp, (struct sink){ record, recorder });
		recorder_take(recorder, &stamp);
	}
	return recorder_close(recorder, fault);
}

/* A name that matches nothing is likely mistyped, or lacks its package. */
static int check_class(const struct heap_summary *summary, const char *class, struct fault *fault)
{
	const char *similar = NULL;

	for (size_t i = 0; class && i < summary->classes.count; i++) {
		const char *name = summary->classes.items[i].name;

		if (!strcmp(name, class))
			return 0;
		if (!similar && strcasestr(name, class))
			similar = name;
	}
	return class ? fail(fault, ENOENT, "the heap has no object of class %s%s%s%s", class,
			    similar ? "; did you mean " : "", similar ?: "", similar ? "?" : "")
		     : 0;
}

static int print_summary(struct heap *state, struct fault *fault)
{
	const struct heap_options *options = state->options;
	const struct common_options *common = &options->common;
	struct snapshot *latest = &state->snapshots[state->count > 1];
	struct heap_report report = { &latest->jvm.jvm, &latest->summary,
				      state->count > 1 ? &state->snapshots[0].summary : NULL,
				      options->class, options->all };
	struct page page = page_for(common->out);
	int error = check_class(report.summary, report.class, fault);

	if (error)
		return error;
	if (report.earlier)
		heap_growth_rank(&latest->summary, report.earlier);
	if (html_is_wanted(common->output))
		heap_html_print(common->out, &report);
	else if (common->json)
		heap_json_print(common->out, &report);
	else
		heap_text_print(&page, &report);
	return 0;
}

static int summarize(struct heap *state, struct fault *fault)
{
	const struct common_options *common = &state->options->common;
	char *const *operands = common->source.operands;
	int error = read_operand(state, operands[0], fault);

	if (!error && common->source.operand_count == 2)
		error = read_operand(state, operands[1], fault);
	if (error)
		return error;
	return has_extension(common->output, ".jgc") ? write_recording(state, fault)
						     : print_summary(state, fault);
}

static int write_dump(struct heap *state, struct fault *fault)
{
	const struct heap_options *options = state->options;
	struct heap_source source = { 0 };
	struct graph graph = { 0 };
	struct object_values kept = { .fd = -1 };
	struct object_values *values = options->reveal ? &kept : NULL;
	int error = open_source(state, &source, options->common.source.operands[0], fault);

	if (!error && values)
		error = object_values_open(values, host_workspace_folder(&options->workspace),
					   fault);
	error = error ?: heap_source_read(&source, &graph, values, fault)
		?: host_workspace_finish(state->workspace,
					 hprof_write(options->common.out, &graph, values,
						     source.identity.time_ns, fault),
					 fault);
	if (!error && graph.reading.quality == HEAP_PARTIAL)
		page_note(&(struct page){ stderr, .columns = LINE_BYTES }, TONE_PLAIN, NULL,
			  "jgctop: the dump is partial: %s", graph.reading.why);
	object_values_close(&kept);
	graph_free(&graph);
	heap_source_close(&source);
	return error;
}

static int check_usage(const struct heap_options *options, struct fault *fault)
{
	const struct common_options *common = &options->common;
	const char *first = common->source.operands[0];
	int sources = common->source.operand_count + !!common->pod;
	bool has_duration = known(common->duration_ns);
	bool is_dump = has_extension(common->output, ".hprof");

	if (common->source.launch || !sources || sources > (common->pod ? 1 : 2))
		return fail(
			fault, EUSAGE,
			"give a pid, a core file, an HPROF file or a recording, or two of them");
	if (has_duration && (sources > 1 || (first && !known(parse_count(first)))))
		return fail(fault, EUSAGE, "--duration needs one running JVM");
	if (is_dump && (has_duration || sources > 1 || is_recording(first)))
		return fail(fault, EUSAGE,
			    "an HPROF file is written from one pid, core file or HPROF file");
	if (options->class && (is_dump || has_extension(common->output, ".jgc")))
		return fail(fault, EUSAGE, "--class is for text, JSON and pages");
	if (options->reveal && !is_dump)
		return fail(fault, EUSAGE, "--reveal is for -o FILE.hprof");
	return 0;
}

static int run(void *parsed, struct fault *fault)
{
	struct heap_options *options = parsed;
	struct heap state = { options };
	int error = check_usage(options, fault);

	if (error)
		return error;
	options->workspace.shows_progress = page_for(stderr).is_terminal;
	error = event_loop_open(&state.loop, false, fault)
			?: host_workspace_open(&state.workspace, &options->workspace, fault);
	if (!error)
		error = has_extension(options->common.output, ".hprof") ? write_dump(&state, fault)
									: summarize(&state, fault);
	for (size_t i = 0; i < COUNT(state.snapshots); i++)
		heap_summary_free(&state.snapshots[i].summary);
	heap_summary_free(&state.next.summary);
	host_workspace_close(state.workspace);
	event_loop_close(&state.loop);
	return error;
}

const struct command heap_command = {
	.name = "heap",
	.purpose = "show what is live in the heap and who holds it, without a safepoint",
	.operands = "SOURCE [SOURCE2]",
	.details = "SOURCE is a pid, a core file, an HPROF file (plain or gzip) or a recording. "
		   "With two\n"
		   "of them, or with --duration, holders are ranked by growth.\n"
		   "-o FILE.html draws the dominator tree. -o FILE.hprof writes a heap dump "
		   "without its\n"
		   "values. -o FILE.jgc records the summary, for a later run to compare with.\n\n"
		   "Examples:\n"
		   "  sudo jgctop heap 4242\n"
		   "  sudo jgctop heap --duration 5m 4242\n"
		   "  jgctop heap --class shop.Order java_pid4242.hprof\n"
		   "  jgctop heap --jdk /opt/jdk-17 -o heap.html core.4242\n",
	OPTION_TABLE(struct heap_options, OPTION_JSON,
		     OPTION("class", ARG_TEXT, AT(class), "NAME", "show who holds this class"),
		     OPTION_ALL(AT(all)),
		     OPTION("duration", ARG_SECONDS, COMMON(duration_ns), "TIME",
			    "read again after this long, and show growth"),
		     OPTION("reveal", ARG_NONE, AT(reveal), NULL,
			    "keep values in the heap dump; they may be secret"),
		     OPTION_JDK, OPTION_POD, OPTIONS_OUTPUT,
		     OPTION("max-memory", ARG_SIZE, AT(workspace.memory_bytes), "SIZE",
			    "use temporary files beyond this (half of what is spare)"),
		     OPTION("tmpdir", ARG_TEXT, AT(workspace.folder), "DIR",
			    "for temporary files ($TMPDIR, or /var/tmp)")),
	.columns = heap_class_fields,
	.run = run,
};
