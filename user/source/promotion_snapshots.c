// SPDX-License-Identifier: MIT
#include "user/source/promotion_snapshots.h"

#include <pthread.h>

#include "model/graph/summarize.h"
#include "user/linux/host_workspace.h"
#include "user/source/heap_source.h"
#include "user/tracer/old_history.h"
#include "user/util/system.h"

struct promotion_snapshots {
	struct heap_source polled; /* each thread reads through a JVM of its own */
	struct heap_source traced;
	struct old_history *history;
	int64_t previous_epoch;
	int64_t due_ns;
	bool has_gained; /* since the last snapshot began */
	bool is_hurried;
	bool was_partial;

	/* The thread's, while it runs */
	pthread_t thread;
	bool is_running;
	int64_t started_cpu_ns;
	struct promotion_snapshot snapshot;
	int64_t epoch;
	int error;
	struct fault fault;
};

int promotion_snapshots_open(struct promotion_snapshots **opened, pid_t pid, struct fault *fault)
{
	struct promotion_snapshots *snapshots = calloc(1, sizeof(*snapshots));

	if (!snapshots)
		return fail(fault, ENOMEM, "out of memory");
	snapshots->is_hurried = true;

	int error = heap_source_open(&snapshots->polled, NULL, pid, NULL, NULL, fault)
		?: old_history_open(&snapshots->history, snapshots->polled.jvm, fault)
		?: heap_source_open(&snapshots->traced, NULL, pid, NULL, NULL, fault);

	if (error)
		promotion_snapshots_close(snapshots);
	else
		*opened = snapshots;
	return error;
}

void promotion_snapshots_close(struct promotion_snapshots *snapshots)
{
	if (!snapshots)
		return;
	if (snapshots->is_running)
		pthread_join(snapshots->thread, NULL);
	heap_summary_free(&snapshots->snapshot.summary);
	old_history_close(snapshots->history);
	heap_source_close(&snapshots->polled);
	heap_source_close(&snapshots->traced);
	free(snapshots);
}

static int summarize(struct promotion_snapshots *snapshots, struct graph *graph)
{
	struct promotion_snapshot *snapshot = &snapshots->snapshot;
	struct selection selection;
	uint8_t *tenures = NULL;
	int error = selection_init(&selection, graph, NULL);

	if (!error && !WORKSPACE_ALLOCATE(graph->workspace, tenures, graph->node_count + 1))
		error = -ENOMEM;
	selection.tenures = tenures;
	error = error
			?: old_history_mark(snapshots->history, graph, snapshots->previous_epoch,
					    tenures, &snapshot->window);
	error = error ?: graph_summarize_selection(&selection, &snapshot->summary);
	snapshot->summary.time_ns = snapshots->traced.identity.time_ns;
	snapshots->epoch = graph->epoch;
	snapshot->summary.uptime_ns = snapshots->traced.identity.uptime_ns;
	WORKSPACE_RELEASE(graph->workspace, tenures, graph->node_count + 1);
	selection_free(&selection);
	return error;
}

/* The workspace lowers this thread's priority alone, so the polls stay on time. */
static void *take_snapshot(void *context)
{
	struct promotion_snapshots *snapshots = context;
	struct heap_source *source = &snapshots->traced;
	struct fault *fault = &snapshots->fault;
	struct graph graph = { 0 };
	int error = host_workspace_open(&source->workspace, &(struct workspace_request){ 0 }, fault)
			    ?: heap_source_read(source, &graph, NULL, fault);

	snapshots->error = error
				   ?: host_workspace_finish(source->workspace,
							    summarize(snapshots, &graph), fault);
	graph_free(&graph);
	host_workspace_close(source->workspace);
	return NULL;
}

static int begin_snapshot(struct promotion_snapshots *snapshots, struct fault *fault)
{
	heap_summary_free(&snapshots->snapshot.summary);
	snapshots->started_cpu_ns = clock_ns(CLOCK_PROCESS_CPUTIME_ID);
	snapshots->has_gained = snapshots->is_hurried = false;

	int error = pthread_create(&snapshots->thread, NULL, take_snapshot, snapshots);

	snapshots->is_running = !error;
	return error ? fail(fault, ENOMEM, "cannot start a thread: %s", strerror(error)) : 0;
}

static int end_snapshot(struct promotion_snapshots *snapshots, struct fault *fault)
{
	int64_t cpu_ns = clock_ns(CLOCK_PROCESS_CPUTIME_ID) - snapshots->started_cpu_ns;
	int error = snapshots->error;
	bool is_partial =
		!error && snapshots->snapshot.summary.totals.reading.quality == HEAP_PARTIAL;

	snapshots->is_running = false;
	snapshots->due_ns =
		clock_ns(CLOCK_MONOTONIC) + cpu_ns * (100 - PROMOTION_SNAPSHOTS_BUDGET_PERCENT) /
						    PROMOTION_SNAPSHOTS_BUDGET_PERCENT;
	*fault = snapshots->fault;
	/* What a partial snapshot lacks would count as dropped, so it is the last resort. */
	if ((is_partial &&
	     (!snapshots->was_partial || process_ended(&snapshots->polled.jvm->process))) ||
	    error == -ECANCELED || error == -ESRCH || error == -ETIMEDOUT)
		error = -EAGAIN;
	snapshots->was_partial = is_partial;
	snapshots->has_gained |= error != 0;
	if (error)
		return error;
	snapshots->previous_epoch = snapshots->epoch;
	old_history_forget(snapshots->history, snapshots->epoch);
	return 1;
}

int promotion_snapshots_poll(struct promotion_snapshots *snapshots,
			     const struct promotion_snapshot **taken, struct fault *fault)
{
	bool has_gained = old_history_poll(snapshots->history);

	snapshots->has_gained |= has_gained;
	*taken = &snapshots->snapshot;
	if (snapshots->is_running)
		return pthread_tryjoin_np(snapshots->thread, NULL) ? 0
								   : end_snapshot(snapshots, fault);
	/* Just after a collection, a trace has most time, and least of the promotion has died. */
	if (snapshots->is_hurried || (has_gained && clock_ns(CLOCK_MONOTONIC) >= snapshots->due_ns))
		return begin_snapshot(snapshots, fault);
	return 0;
}

void promotion_snapshots_hurry(struct promotion_snapshots *snapshots)
{
	snapshots->has_gained |= old_history_poll(snapshots->history);
	snapshots->is_hurried |= snapshots->has_gained && !snapshots->is_running;
}

bool promotion_snapshots_is_busy(const struct promotion_snapshots *snapshots)
{
	return snapshots->is_running || snapshots->is_hurried;
}

int64_t promotion_snapshots_unread(const struct promotion_snapshots *snapshots)
{
	return old_history_promoted(snapshots->history);
}
