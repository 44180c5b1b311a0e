// SPDX-License-Identifier: MIT
/* One thread polls where each collection promotes to. The other traces, at low priority. */
#include "user/collect/live_set_worker.h"

#include <pthread.h>
#include <unistd.h>

#include "model/text.h"
#include "user/heap/layout.h"
#include "user/linux/host_workspace.h"
#include "user/linux/subprocess.h"
#include "user/tracer/live_sizes.h"
#include "user/tracer/old_arrivals.h"
#include "user/tracer/old_history.h"
#include "user/tracer/pause_moves.h"
#include "user/tracer/tracer.h"
#include "user/util/privilege.h"
#include "user/util/system.h"
#include "user/util/units.h"

/* The time from one trace's start to the next is at least so many times the CPU time between. */
#define WALL_FOR_CPU 4
/* Until it has used this much, half as many times: a short run should have several traces. */
#define EARLY_CPU_NS (2 * SECOND)
/* And at least this part of the time watched, up to a limit. */
#define WATCHED_FOR_GAP 10
#define LONGEST_GAP_NS (30 * SECOND)
/* A trace that is due waits for a collection for this part of the time watched, within limits. */
#define WATCHED_FOR_PATIENCE 4
#define LEAST_PATIENCE_NS (250 * MILLISECOND)
#define MOST_PATIENCE_NS (10 * SECOND)
/* The time between two polls is this part of the time waited, within limits. */
#define WAITED_FOR_POLL 16
#define SHORTEST_POLL_NS (4 * MILLISECOND)
#define LONGEST_POLL_NS (50 * MILLISECOND)

struct live_set_worker {
	struct jvm *traced; /* each thread reads through a JVM of its own */
	struct jvm *polled;
	struct pause_moves pauses;
	struct old_history *history; /* NULL for an old gen with free lists, which has these two: */
	struct old_arrivals arrivals;
	int64_t old_pauses; /* before the last trace that `arrivals` took */
	pthread_t poller;
	bool is_polling;
	_Atomic bool is_done;
	int64_t started_ns;
	int64_t reported_cpu_ns;
};

static void await_next_poll(int64_t since_ns)
{
	int64_t share_ns = (clock_ns(CLOCK_MONOTONIC) - since_ns) / WAITED_FOR_POLL;

	usleep(min64(max64(share_ns, SHORTEST_POLL_NS), LONGEST_POLL_NS) / MICROSECOND);
}

static void *poll_history(void *context)
{
	struct live_set_worker *worker = context;

	for (int64_t gained_ns = worker->started_ns; !worker->is_done; await_next_poll(gained_ns))
		if (old_history_poll(worker->history))
			gained_ns = clock_ns(CLOCK_MONOTONIC);
	return NULL;
}

static struct heap_epoch read_epoch(const struct live_set_worker *worker)
{
	return worker->pauses.moves.epoch(&worker->pauses.moves, worker->traced->memory);
}

/* Just after a collection, young gen is at its smallest and the next is furthest away. */
static void await_collection(const struct live_set_worker *worker)
{
	int64_t since_ns = clock_ns(CLOCK_MONOTONIC);
	int64_t share_ns = (since_ns - worker->started_ns) / WATCHED_FOR_PATIENCE;
	int64_t until_ns = since_ns + min64(max64(share_ns, LEAST_PATIENCE_NS), MOST_PATIENCE_NS);
	struct heap_epoch first = read_epoch(worker);

	while (!first.is_moving && read_epoch(worker).moves == first.moves &&
	       clock_ns(CLOCK_MONOTONIC) < until_ns)
		await_next_poll(since_ns);
}

static int open_worker(struct live_set_worker *worker, pid_t pid, struct fault *fault)
{
	int error = jvm_open_started(&worker->traced, pid, DEPTH_SYMBOLS, fault);

	if (error)
		return error;
	if (worker->traced->depth == DEPTH_PERFDATA)
		return fail(fault, EPERM, "no permission to read the JVM's memory");
	pause_moves_init(&worker->pauses, worker->traced);
	if (traits_of(&worker->traced->identity)->has_free_lists)
		return 0;
	error = jvm_open_started(&worker->polled, pid, DEPTH_SYMBOLS, fault)
			?: old_history_open(&worker->history, worker->polled, fault);
	if (error)
		return error;
	error = pthread_create(&worker->poller, NULL, poll_history, worker);
	worker->is_polling = !error;
	return error ? fail(fault, error, "cannot start a thread: %s", strerror(error)) : 0;
}

static void close_worker(struct live_set_worker *worker)
{
	worker->is_done = true;
	if (worker->is_polling)
		pthread_join(worker->poller, NULL);
	old_history_close(worker->history);
	old_arrivals_free(&worker->arrivals);
	jvm_close(worker->polled);
	jvm_close(worker->traced);
}

static int sum_with_history(struct live_set_worker *worker, const struct graph *graph,
			    struct live_set *set, struct fault *fault)
{
	const struct jvm *jvm = worker->traced;
	struct heap_division division = { 0 };
	struct old_past past = { 0 };

	if (traits_of(&jvm->identity)->shares_regions)
		division.region = jvm->identity.region;
	else
		division.young = heap_layout_young_range(jvm);
	old_history_poll(worker->history);

	int error = old_history_copy(worker->history, graph->epoch, &past)
			    ?: live_sizes_sum(set, graph, division, &past);

	old_past_free(&past);
	if (error == -EAGAIN)
		return fail(fault, EAGAIN, "collections came too often to be told apart");
	return error;
}

static int64_t count_old_pauses(const struct live_set_worker *worker)
{
	return read_epoch(worker).old_moves + pause_moves_cycle_pauses(&worker->pauses);
}

/* `old_pauses` was counted before the trace. */
static int sum_with_arrivals(struct live_set_worker *worker, const struct graph *graph,
			     struct live_set *set, int64_t old_pauses)
{
	struct heap_division division = { .young = heap_layout_young_range(worker->traced) };

	if (count_old_pauses(worker) != worker->old_pauses)
		old_arrivals_free(&worker->arrivals);
	worker->old_pauses = old_pauses;
	old_arrivals_take(&worker->arrivals, graph, division.young);

	int error = live_sizes_sum(set, graph, division, &worker->arrivals.past);

	for (int i = 0; i < PROMOTED_COHORTS; i++)
		set->cohorts[i].promoted = UNKNOWN;
	return error;
}

static int measure(struct live_set_worker *worker, struct graph *graph, struct live_set *set,
		   struct fault *fault)
{
	int64_t old_pauses = count_old_pauses(worker);
	int64_t old_moves = read_epoch(worker).old_moves;
	int error = tracer_read(graph, worker->traced, NULL, fault);

	if (error)
		return error;
	if (graph->reading.quality == HEAP_PARTIAL)
		return fail(fault, EAGAIN, "%s", graph->reading.why);
	/* It cuts short the checks that drop what died during the trace, and it gives a live size.
	 */
	if (worker->history && read_epoch(worker).old_moves != old_moves)
		return fail(fault, EAGAIN, "a full collection ran during the trace");
	*set = (struct live_set){ graph->epoch_ns, graph->reading.duration_ns };
	return worker->history ? sum_with_history(worker, graph, set, fault)
			       : sum_with_arrivals(worker, graph, set, old_pauses);
}

static void trace(struct live_set_worker *worker, struct live_set *set)
{
	struct workspace_request request = { .workers = 1 };
	struct workspace *workspace;
	struct graph graph = { 0 };
	struct fault fault = { "" };
	int error = host_workspace_open(&workspace, &request, &fault);

	if (!error) {
		error = graph_init(&graph, workspace) ?: measure(worker, &graph, set, &fault);
		error = host_workspace_finish(workspace, error, &fault);
	}
	graph_free(&graph);
	host_workspace_close(workspace);
	if (error)
		live_set_fail(set, fault.text, clock_ns(CLOCK_MONOTONIC));
	if (worker->history)
		old_history_trim(worker->history);
}

static void send_set(struct live_set_worker *worker, struct live_set *set)
{
	set->cpu_ns = clock_ns(CLOCK_PROCESS_CPUTIME_ID) - worker->reported_cpu_ns;
	worker->reported_cpu_ns += set->cpu_ns;
	subprocess_send(SUBPROCESS_SOCKET, set, sizeof(*set));
}

static int64_t interval_after(const struct live_set_worker *worker, const struct live_set *set,
			      int64_t start_ns)
{
	int64_t gap_ns = min64((start_ns - worker->started_ns) / WATCHED_FOR_GAP, LONGEST_GAP_NS);
	int64_t paid_ns = set->cpu_ns * WALL_FOR_CPU;

	return max64(gap_ns, worker->reported_cpu_ns < EARLY_CPU_NS ? paid_ns / 2 : paid_ns);
}

static void trace_until_end(struct live_set_worker *worker)
{
	const struct process *process = &worker->traced->process;

	for (int64_t start_ns = worker->started_ns;; start_ns = clock_ns(CLOCK_MONOTONIC)) {
		struct live_set set = { 0 };

		trace(worker, &set);
		if (set.is_partial && (process_ended(process) || process_is_exiting(process)))
			return;
		send_set(worker, &set);

		struct timespec due =
			timespec_of(start_ns + interval_after(worker, &set, start_ns));

		clock_nanosleep(CLOCK_MONOTONIC, TIMER_ABSTIME, &due, NULL);
		await_collection(worker);
	}
}

int live_set_worker_run(char *const *operands, struct fault *fault)
{
	struct live_set_worker worker = { .started_ns = clock_ns(CLOCK_MONOTONIC) };
	int error = subprocess_enter("jgctop-trace", fault);

	if (error)
		return error;
	if (!operands[0])
		return fail(fault, EUSAGE, "give a pid");
	privilege_keep_only(CAPABILITIES_TO_READ);
	if (open_worker(&worker, (pid_t)parse_count(operands[0]), fault)) {
		struct live_set set;

		live_set_fail(&set, fault->text, clock_ns(CLOCK_MONOTONIC));
		send_set(&worker, &set);
	} else {
		trace_until_end(&worker);
	}
	close_worker(&worker);
	return 0;
}
