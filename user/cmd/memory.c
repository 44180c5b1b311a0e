// SPDX-License-Identifier: MIT
/* jgctop memory: where resident memory is, what grows, and from which code. */
#include "model/text.h"
#include "user/cmd/driver.h"
#include "user/collect/owner_search.h"
#include "user/output/html/memory_html.h"
#include "user/output/html/profile_output.h"
#include "user/output/memory_json.h"

#define READINGS 32
#define SHORTEST_INTERVAL_NS (300 * MILLISECOND)
/* A heap this small is traced in about a second. */
#define SMALL_HEAP (256 * MB)

enum holders_mode {
	HOLDERS_DEFAULT,
	HOLDERS_AUTO,
	HOLDERS_ALWAYS,
	HOLDERS_NEVER,
};

struct memory_options {
	struct common_options common;
	enum holders_mode holders;
	bool folded;
	bool all;
};

#define AT(member) offsetof(struct memory_options, member)

struct memory_run {
	const struct memory_options *options;
	bool shows_progress;
	const char *missing;
	struct jvm_identity jvm;
	struct ending ending;
	struct memory_trends trends;
	struct memory_sites sites;
	struct native_holders holders;
	struct fault no_holders;
};

static void show_progress(const struct memory_run *state)
{
	const struct memory_trends *trends = &state->trends;

	fprintf(stderr, "\r%s of %s: %s resident (%s). Ctrl-C ends early.\033[K",
		DURATION(round_down(period_length_ns(trends->period), SECOND)),
		DURATION(state->options->common.duration_ns), BYTES(trends->last.resident),
		label_growth(trends->last.resident - trends->first.resident).text);
}

static void take(void *context, const struct observation *observation)
{
	struct memory_run *state = context;

	if (observation->type == OBSERVED_JVM) {
		state->jvm = observation->jvm;
	} else if (observation->type == OBSERVED_CALL) {
		memory_sites_take(&state->sites, &observation->call);
	} else if (observation->type == OBSERVED_END) {
		state->ending = observation->end;
		if (state->shows_progress)
			fputs("\r\033[K", stderr);
	} else if (observation->type == OBSERVED_MEMORY && !observation->is_prelude) {
		memory_trends_add(&state->trends, instant_of(observation), &observation->memory);
		state->missing = NULL;
		if (state->shows_progress)
			show_progress(state);
	}
}

/* A trace takes time in proportion to the heap, and can explain no more than malloc has in use. */
static bool is_worth_tracing(const struct memory_trends *trends)
{
	const struct memory_parts *last = &trends->last;

	return last->heap_used < SMALL_HEAP ||
	       last->parts[PART_MALLOC_USED] >= last->heap_used / 4 ||
	       memory_trends_keeps_rising(trends, PART_MALLOC_USED, 2 * MB) ||
	       memory_trends_keeps_rising(trends, GAUGE_DIRECT, 2 * MB) ||
	       percentage(last->owners.direct.bytes, last->owners.direct.limit) >= 50;
}

static bool find_holders(struct memory_run *state)
{
	enum holders_mode mode = state->options->holders;
	pid_t pid = state->options->common.source.pid;
	struct workspace_request workspace = { .shows_progress = page_for(stderr).is_terminal };
	struct fault *why = &state->no_holders;
	struct jvm *jvm = NULL;

	/* Where the JVM's memory may not be read, the reading's remark has said so. */
	if (!pid || mode == HOLDERS_NEVER || state->ending.kind != ENDING_RUNNING ||
	    state->jvm.origin != ORIGIN_MEMORY)
		return false;
	if (mode != HOLDERS_ALWAYS && !is_worth_tracing(&state->trends)) {
		TEXT_COPY(why->text, "malloc has little in use beside so large a heap; "
				     "--holders always traces it all the same");
		return false;
	}

	int error = jvm_open(&jvm, pid, DEPTH_PERFDATA, why)
			    ?: owner_search_run(&state->holders, jvm, &workspace, why);

	jvm_close(jvm);
	if (!error)
		why->text[0] = 0;
	return !error;
}

static void print_folded(const struct page *page, const struct memory_report *report)
{
	struct page errors = { stderr, .columns = LINE_BYTES };
	struct call_tree tree = { 0 };

	profile_prepare(&tree, FORM_FOLDED, PROFILE_NATIVE);
	memory_sites_merge(report->evidence.sites, &tree);
	profile_print(page, &tree, FORM_FOLDED, PROFILE_NATIVE, NULL, SIZE_MAX);
	memory_text_coverage(&errors, report);
	if (!tree.nodes)
		page_note(&errors, TONE_PLAIN, NULL, "%s",
			  profile_summarize(&tree, PROFILE_NATIVE).text);
	call_tree_free(&tree);
}

static void print_report(struct memory_run *state)
{
	const struct memory_options *options = state->options;
	const struct common_options *common = &options->common;
	struct profile_output output = profile_output_for(common->out, common->output, common->json,
							  options->folded, options->all);
	bool has_ended =
		state->ending.kind > ENDING_RUNNING && state->ending.kind != ENDING_CUT_OFF;
	struct memory_report report = { &state->jvm,
					{ &state->trends, &state->sites },
					has_ended ? &state->ending : NULL,
					state->no_holders.text,
					options->all,
					common->source.pid && !has_ended };

	if (output.form == FORM_FOLDED) {
		print_folded(&output.page, &report);
		return;
	}
	if (output.form == FORM_TEXT)
		memory_text_print_parts(&output.page, &report);
	else if (output.form == FORM_JSON)
		memory_json_print_parts(common->out, &report);
	if (fflush(common->out))
		return;
	report.evidence.holders = find_holders(state) ? &state->holders : NULL;
	if (output.form == FORM_TEXT) {
		memory_text_print_causes(&output.page, &report);
	} else if (output.form == FORM_PAGE) {
		memory_html_print(common->out, &report);
	} else {
		memory_json_print_causes(common->out, &report);
		page_note(&(struct page){ stderr, .columns = LINE_BYTES }, TONE_PLAIN, "Not traced",
			  "%s", report.no_holders);
	}
}

static int check_usage(struct memory_options *options, struct fault *fault)
{
	struct common_options *common = &options->common;
	struct source_request *source = &common->source;

	if (source->launch || source->operand_count + !!common->pod != 1)
		return fail(fault, EUSAGE, "give a pid or a recording");

	int error = options_source(common, fault);

	if (error)
		return error;
	if (!source->pid && known(common->duration_ns))
		return fail(fault, EUSAGE,
			    "--duration needs a running JVM; --from and --to cut a recording");
	if (source->pid && (source->from || source->to))
		return fail(fault, EUSAGE, "--from and --to need a recording");
	if (options->folded && !known(common->duration_ns))
		return fail(fault, EUSAGE, "--folded needs a running JVM and --duration");
	return 0;
}

static int run(void *parsed, struct fault *fault)
{
	struct memory_options *options = parsed;
	struct common_options *common = &options->common;
	int error = check_usage(options, fault);

	if (error)
		return error;

	struct memory_run *state = calloc(1, sizeof(*state));

	if (!state)
		return fail(fault, ENOMEM, "out of memory");
	state->options = options;
	state->missing = "parts of resident memory: `jgctop record` and `jgctop serve` record them";
	if (known(common->duration_ns)) {
		state->shows_progress = page_for(stderr).is_terminal;
		common->source.site_coverage = &state->sites.coverage;
		common->source.sample_ns =
			min64(max64(common->duration_ns / READINGS, SHORTEST_INTERVAL_NS), SECOND);
	}
	error = run_source(
		&(struct driver){ { take, state },
				  .missing = &state->missing,
				  .open = common->source.pid ? memory_source_open : NULL },
		common, fault);
	if (!error && !state->trends.readings)
		error = fail(fault, ESRCH, "JVM %d has ended", common->source.pid);
	if (!error && !memory_sites_rank(&state->sites, &state->trends))
		error = fail(fault, ENOMEM, "out of memory");
	if (!error)
		print_report(state);
	memory_sites_free(&state->sites);
	free(state);
	return error;
}

const struct command memory_command = {
	.name = "memory",
	.purpose = "show where resident memory is, what grows, and from which code",
	.operands = "PID | RECORDING",
	.details = "It ends with an answer: a leak and where, fragmentation, too many threads or\n"
		   "classes, or a heap that does not fit the container. One reading cannot show a "
		   "leak:\n"
		   "--duration shows which parts grow, and the stacks that allocate what stays.\n"
		   "-o FILE.html draws those as a flame graph.\n\n"
		   "Examples:\n"
		   "  sudo jgctop memory 4242\n"
		   "  sudo jgctop memory --duration 2m 4242\n"
		   "  sudo jgctop memory --duration 2m -o native.html 4242\n"
		   "  jgctop memory --from -1h history.jgc\n",
	OPTION_TABLE(struct memory_options, OPTION_JSON, OPTION_FOLDED(AT(folded)),
		     OPTION("duration", ARG_SECONDS, COMMON(duration_ns), "TIME",
			    "watch for this long, and show growth"),
		     OPTION("holders", ARG_CHOICE, AT(holders), "auto|always|never",
			    "trace the heap for who holds native memory"),
		     OPTION_ALL(AT(all)), OPTIONS_FROM_TO_POD, OPTIONS_OUTPUT, OPTION_ATTACH),
	.columns = part_columns,
	.run = run,
};
