// SPDX-License-Identifier: MIT
#include "user/cmd/promoted_by_holder.h"

#include <unistd.h>

#include "user/cmd/driver.h"
#include "user/output/gc_lines.h"
#include "user/output/promoted_holder_table.h"
#include "user/source/promotion_snapshots.h"

/* The last snapshot is tried again this often, if it has to be dropped. */
#define LAST_RETRIES 1

struct by_holder {
	const struct common_options *common;
	const struct class_tables_view *view;
	bool only_summary;
	struct gc_lines lines;
	struct analysis analysis;
	struct promotion_snapshots *snapshots;
	struct promoted_holder_report report;
	int64_t start_ns;
	int64_t collections;
	struct observation end;
	bool done;
	int error; /* of opening */
	struct fault fault;
};

static void take(void *context, const struct observation *observation)
{
	struct by_holder *state = context;

	analysis_take(&state->analysis, observation);
	if (observation->type == OBSERVED_JVM && !state->snapshots && !state->error) {
		state->start_ns = observation->time_ns;
		state->error = promotion_snapshots_open(&state->snapshots,
							(pid_t)observation->jvm.pid, &state->fault);
		state->done = state->error;
		if (!state->error)
			gc_lines_take(&state->lines, observation, &state->analysis);
	}
	if (observation->type == OBSERVED_GC && gc_copies_young(&observation->gc))
		state->done |= ++state->collections == state->common->count;
	if (observation->type == OBSERVED_END)
		state->end = *observation;
}

static int tick(void *context, struct fault *fault)
{
	struct by_holder *state = context;
	struct promoted_holder_report *report = &state->report;
	const struct promotion_snapshot *taken;
	int result =
		state->snapshots ? promotion_snapshots_poll(state->snapshots, &taken, fault) : 0;

	report->dropped += result == -EAGAIN;
	if (result <= 0)
		return result == -EAGAIN ? 0 : result;
	if (promoted_holders_take(&report->totals, &taken->summary, &taken->window))
		return fail(fault, ENOMEM, "out of memory");
	report->partial += taken->summary.totals.reading.quality == HEAP_PARTIAL;
	report->elapsed_ns = taken->summary.time_ns - state->start_ns;
	if (!state->only_summary)
		promoted_holder_table_print_snapshot(state->view, &taken->summary, &taken->window);
	return 0;
}

/* Another signal cancels it. */
static int take_last_snapshot(struct by_holder *state, struct fault *fault)
{
	int error = 0;

	for (int retries = 0; !error && retries <= LAST_RETRIES; retries++) {
		int64_t before = state->report.totals.snapshots;

		if (state->end.end.kind == ENDING_RUNNING)
			promotion_snapshots_hurry(state->snapshots);
		while (!error && promotion_snapshots_is_busy(state->snapshots)) {
			usleep(PROMOTION_SNAPSHOTS_POLL_NS / MICROSECOND);
			error = tick(state, fault);
		}
		/* The first snapshot is only what growth is counted from. */
		if (before && state->report.totals.snapshots > before)
			break;
	}
	state->report.unread = promotion_snapshots_unread(state->snapshots);
	return error;
}

int promoted_by_holder(struct common_options *common, const struct class_tables_view *view,
		       bool only_summary, struct fault *fault)
{
	struct by_holder state = { common, view, only_summary,
				   .lines = { .page = view->page, .json = view->json } };
	struct driver driver = {
		{ take, &state }, &state.done, .tick_ns = PROMOTION_SNAPSHOTS_POLL_NS, .tick = tick
	};
	int status = options_source(common, fault);

	if (!status && !common->source.pid && !common->source.launch)
		return fail(fault, EUSAGE, "--by holder reads the heap, so it needs a running JVM");
	status = status ?: run_source(&driver, common, fault);
	if (state.error) {
		*fault = state.fault;
		status = state.error;
	}
	if (status >= 0 && state.snapshots)
		status = take_last_snapshot(&state, fault) ?: status;
	if (status >= 0 && state.snapshots)
		promoted_holder_table_print(view, &state.report, &state.end);
	promotion_snapshots_close(state.snapshots);
	free(state.report.totals.rows.items);
	return status;
}
