// SPDX-License-Identifier: MIT
#include <errno.h>
#include <stdlib.h>

#include "user/collect/jvm_list.h"
#include "user/output/gc_lines.h"
#include "user/output/json.h"
#include "user/output/jvm_list_text.h"
#include "user/output/tui/console.h"
#include "user/output/tui/dashboard.h"
#include "user/output/tui/list.h"
#include "user/util/system.h"
#include "user/util/watchdog.h"

#define BATCH_COLLECTIONS 5

struct top_batch {
	const struct options *options;
	struct gc_lines lines;
	struct top_state top;
	struct thread_rows pools;
	struct list threads;
	int64_t refreshes;
	bool done;
};

static void print_refresh(struct top_batch *batch)
{
	const struct page *page = &batch->lines.page;
	const struct observation *sample = &batch->top.sample;
	const struct thread_rows *rows = &batch->top.threads;

	if (batch->options->fold) {
		top_state_fold(rows, &batch->pools);
		rows = &batch->pools;
	}
	list_arrange(&batch->threads, rows->rows, rows->count, sizeof(*rows->rows));
	for (size_t i = 0; batch->lines.json && i < batch->threads.count; i++)
		json_record(page->out, "thread", sample->time_ns, sample->uptime_ns, thread_fields,
			    (struct row){ { batch->threads.rows[i] } });
	if (batch->lines.json)
		return;
	page_note(page, TONE_QUIET, NULL, "%s, up %s", label_clock(sample->time_ns).text,
		  DURATION(sample->uptime_ns));
	dashboard_draw(page, &batch->top,
		       (int)max64(min64(batch->top.collections, BATCH_COLLECTIONS), 1));
	list_draw(&batch->threads, page, 0);
	page_line(page, TONE_PLAIN, "");
}

static void take(void *context, const struct observation *observation)
{
	struct top_batch *batch = context;
	bool is_sample = observation->type == OBSERVED_SAMPLE;

	top_state_take(&batch->top, observation);
	/* The first sample only starts the first interval. */
	if (is_sample && (batch->done || !known(observation->sample.interval_ns)))
		return;
	if (batch->lines.json)
		gc_lines_take(&batch->lines, observation, &batch->top.analysis);
	if (is_sample) {
		print_refresh(batch);
		batch->done = ++batch->refreshes == batch->options->count;
	}
}

static int print_jvm(const struct options *options, FILE *out, pid_t pid, struct fault *fault)
{
	struct top_batch batch = {
		.options = options,
		.lines = { .page = page_for(out), .json = options->json, .samples = true },
	};
	struct follower follower = {
		source_open, { take, &batch }, out, &batch.done, console_request(options)
	};

	follower.request.pid = pid;
	list_init(&batch.threads, thread_fields, "CPU%");

	int status = follow(&follower, options, fault);

	if (!status && !batch.refreshes && !pid && !options->launch)
		status = fail(fault, ENODATA,
			      "%s holds no samples there: `jgctop watch` shows its collections",
			      options->operands[0]);
	list_free(&batch.threads);
	free(batch.pools.rows);
	top_state_free(&batch.top);
	return status;
}

static int print_host(const struct options *options, FILE *out, struct fault *fault)
{
	bool repeats = options->batch || options->interval_ns || known(options->duration_ns);
	int64_t count = known_or(options->count, repeats ? INT64_MAX : 1);
	int64_t deadline_ns = known_sum(clock_ns(CLOCK_MONOTONIC), options->duration_ns);
	struct pollfd fds[] = { { follow_signals(false), POLLIN, 0 },
				{ ticker_open(options->interval_ns ?: SECOND), POLLIN, 0 } };
	struct page page = page_for(out);
	struct jvm_list jvm_list = { 0 };
	int error;

	watchdog_start();
	while (!(error = jvm_list_refresh(&jvm_list, fault))) {
		jvm_summaries_print(&page, options->json, jvm_list.rows, jvm_list.count);
		if (!--count || fflush(out) || follow_wait(fds, COUNT(fds), deadline_ns) <= 0 ||
		    fds[0].revents)
			break;
		ticker_clear(fds[1].fd);
		if (!options->json)
			page_line(&page, TONE_PLAIN, "");
	}
	jvm_list_free(&jvm_list);
	close_fd(&fds[0].fd);
	close_fd(&fds[1].fd);
	return error;
}

static int run(const struct options *options, FILE *out, struct fault *fault)
{
	pid_t pid = 0;
	bool has_source = options->operand_count || options->pod || options->launch;
	int error = has_source ? options_source(options, &pid, fault) : 0;

	if (error)
		return error;
	if ((pid || !has_source) && console_is_wanted(options, out))
		return console_run(options, pid, PANE_THREADS, fault);
	return has_source ? print_jvm(options, out, pid, fault) : print_host(options, out, fault);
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
	.options = TAKES(JSON) | TAKES(BATCH) | TAKES(FOLD) | TAKES_SOURCE | TAKES(INTERVAL) |
		   TAKES(DURATION) | TAKES(COUNT) | TAKES(OUTPUT) | TAKES(FORCE) | TAKES(SOURCE) |
		   TAKES(ATTACH),
	.columns = thread_fields,
	.run = run,
};
