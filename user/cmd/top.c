// SPDX-License-Identifier: MIT
/* jgctop top: the host's JVMs or one of them, on a screen or in batch mode. */
#include "user/cmd/driver.h"
#include "user/collect/jvm_list.h"
#include "user/output/gc_lines.h"
#include "user/output/json.h"
#include "user/output/jvm_list_text.h"
#include "user/output/memory_json.h"
#include "user/output/sample_fields.h"
#include "user/output/tui/console.h"
#include "user/output/tui/dashboard.h"
#include "user/output/tui/panes.h"
#include "user/util/event_loop.h"

#define BATCH_COLLECTIONS 5

struct top_options {
	struct common_options common;
	bool batch;
	bool fold;
};

#define AT(member) offsetof(struct top_options, member)

struct top_batch {
	const struct top_options *options;
	struct gc_lines lines;
	struct top_state top;
	struct panes panes;
	int64_t refreshes;
	const char *missing;
	bool done;
};

static void print_refresh(struct top_batch *batch)
{
	const struct page *page = &batch->lines.page;
	const struct observation *sample = &batch->top.sample;
	struct list *threads = &batch->panes.lists[PANE_THREADS];

	panes_arrange_threads(&batch->panes, &batch->top.threads, batch->options->fold);
	for (size_t i = 0; batch->lines.json && i < threads->count; i++)
		JSON_RECORD_AT(page->out, "thread", sample, thread_fields, threads->items[i]);
	if (batch->lines.json)
		return;
	page_note(page, TONE_QUIET, NULL, "%s, up %s", label_clock(sample->time_ns).text,
		  DURATION(sample->uptime_ns));
	dashboard_draw(page, &batch->top,
		       (int)max64(min64(batch->top.collections, BATCH_COLLECTIONS), 1));
	list_draw(threads, page, 0);
	page_line(page, TONE_PLAIN, "");
}

static void take(void *context, const struct observation *observation)
{
	struct top_batch *batch = context;
	bool is_sample = observation->type == OBSERVED_SAMPLE;

	top_state_take(&batch->top, observation);

	const struct memory_parts *memory = top_state_memory(&batch->top);

	/* The first sample only starts the first interval. */
	if (is_sample && (batch->done || !known(observation->sample.interval_ns)))
		return;
	if (batch->lines.json && is_sample && memory)
		JSON_RECORD_AT(batch->lines.page.out, "memory", observation, memory_fields, memory);
	if (batch->lines.json)
		gc_lines_take(&batch->lines, observation, &batch->top.analysis);
	if (is_sample) {
		print_refresh(batch);
		batch->missing = NULL;
		batch->done = ++batch->refreshes == batch->options->common.count;
	}
}

static int print_jvm(struct top_options *options, struct fault *fault)
{
	struct common_options *common = &options->common;
	struct top_batch batch = {
		.options = options,
		.lines = { .page = page_for(common->out), .json = common->json, .samples = true },
		.missing = "samples there: `jgctop watch` shows its collections",
	};

	panes_init(&batch.panes);

	int status = run_source(&(struct driver){ { take, &batch }, &batch.done, &batch.missing },
				common, fault);

	panes_free(&batch.panes);
	top_state_free(&batch.top);
	return status;
}

static int print_host(const struct common_options *options, bool batch, struct fault *fault)
{
	int64_t count = options_rounds(options, batch);
	struct page page = page_for(options->out);
	struct jvm_list jvm_list = { 0 };
	struct event_loop loop;
	int more = event_loop_open(&loop, false, fault) ?: 1;

	event_loop_start(&loop, options->source.sample_ns, options->duration_ns);
	while (more > 0 && !(more = jvm_list_refresh(&jvm_list, fault))) {
		jvm_list_print(&page, options->json, jvm_list.rows, jvm_list.count);
		more = --count && !fflush(options->out) ? event_loop_wait(&loop, -1, fault) : 0;
		if (more > 0 && !options->json)
			page_line(&page, TONE_PLAIN, "");
	}
	jvm_list_free(&jvm_list);
	event_loop_close(&loop);
	return more;
}

static int run(void *parsed, struct fault *fault)
{
	struct top_options *options = parsed;
	struct common_options *common = &options->common;
	struct console_options screen = { common->duration_ns, common->count, PANE_THREADS,
					  ALLOC_BEST, .fold = options->fold };
	bool has_source = common->source.operand_count || common->pod || common->source.launch;
	int error = has_source ? options_source(common, fault) : 0;

	if (error)
		return error;
	common->source.lookahead = common->source.lookahead ?: LOOKAHEAD_AUTO;
	common->source = console_request(common->source, common->interval_ns);
	if ((common->source.pid || !has_source) && !options->batch && options_allow_screen(common))
		return console_run(&screen, common->source, fault);
	return has_source ? print_jvm(options, fault) : print_host(common, options->batch, fault);
}

const struct command top_command = {
	.name = "top",
	.purpose = "show the host's JVMs, or one JVM's heap, forecast and threads, live",
	.operands = "[PID | RECORDING]",
	.details = "The word top may be left out. On the screen, ? lists the keys.\n\n"
		   "Examples:\n"
		   "  sudo jgctop\n"
		   "  sudo jgctop 4242\n"
		   "  jgctop top --batch --count 1 --fold 4242\n",
	OPTION_TABLE(struct top_options, OPTION_JSON, OPTION_BATCH(AT(batch)),
		     OPTION("fold", ARG_NONE, AT(fold), NULL, "show each thread pool as one row"),
		     OPTIONS_FROM_TO_POD, OPTION_INTERVAL, OPTION_DURATION,
		     OPTION_COUNT("refreshes"), OPTIONS_OUTPUT, OPTION_LOOKAHEAD, OPTION_SOURCE,
		     OPTION_ATTACH),
	.columns = thread_fields,
	.run = run,
};
