// SPDX-License-Identifier: MIT
/* One thread polls where each collection promotes to. The other traces, at low priority. */
#include "user/collect/live_set_worker.h"

#include <pthread.h>
#include <unistd.h>

#include "model/text.h"
#include "user/linux/host_workspace.h"
#include "user/linux/subprocess.h"
#include "user/tracer/live_sizes.h"
#include "user/tracer/pause_moves.h"
#include "user/tracer/tracer.h"
#include "user/util/privilege.h"
#include "user/util/system.h"
#include "user/util/units.h"

/* The time from one trace's start to the next is at least so many times the CPU time between. */
#define WALL_FOR_CPU 4
/* And at least this part of the time watched, up to a limit. */
#define WATCHED_FOR_GAP 10
#define LONGEST_GAP_NS (30 * SECOND)
/* A trace that is due waits so long for a collection to follow. */
#define PATIENCE_NS (10 * SECOND)
#define POLL_US 4000
#define PAUSE_POLL_US 500

struct live_set_worker {
	struct jvm *traced; /* each thread reads through a JVM of its own */
	struct jvm *polled;
	struct pause_moves pauses;
	struct old_history *history; /* or NULL */
	pthread_t poller;
	bool is_polling;
	_Atomic bool is_done;
	int64_t started_ns;
	int64_t reported_cpu_ns;
};

static void *poll_history(void *context)
{
	struct live_set_worker *worker = context;

	while (!worker->is_done) {
		old_history_poll(worker->history);
		usleep(POLL_US);
	}
	return NULL;
}

static struct heap_epoch read_epoch(const struct live_set_worker *worker)
{
	return worker->pauses.moves.epoch(&worker->pauses.moves, worker->traced->memory);
}

/* Just after a collection, young gen is at its smallest and the next is furthest away. */
static void await_collection(const struct live_set_worker *worker, int64_t patience_ns)
{
	int64_t until_ns = clock_ns(CLOCK_MONOTONIC) + patience_ns;
	struct heap_epoch first = read_epoch(worker);

	while (!first.is_moving && read_epoch(worker).moves == first.moves &&
	       clock_ns(CLOCK_MONOTONIC) < until_ns)
		usleep(POLL_US);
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
	jvm_close(worker->polled);
	jvm_close(worker->traced);
}

static int measure(struct live_set_worker *worker, struct graph *graph, struct live_set *set,
		   struct fault *fault)
{
	int error = tracer_read(graph, worker->traced, NULL, fault);

	if (error)
		return error;
	if (graph->reading.quality == HEAP_PARTIAL)
		return fail(fault, EAGAIN, "%s", graph->reading.why);
	set->traced_ns = graph->epoch_ns;
	if (worker->history)
		old_history_poll(worker->history);
	error = live_sizes_sum(set, graph, worker->traced, worker->history);
	return error == -EAGAIN
		       ? fail(fault, EAGAIN, "collections of old came too often to be followed")
		       : error;
}

static void trace(struct live_set_worker *worker, struct live_set *set)
{
	struct workspace_request request = { .workers = 1 };
	struct workspace *workspace;
	struct graph graph = { 0 };
	struct fault fault = { "" };
	int64_t start_ns = clock_ns(CLOCK_MONOTONIC);
	int error = host_workspace_open(&workspace, &request, &fault);

	*set = (struct live_set){ 0 };
	if (!error) {
		error = graph_init(&graph, workspace) ?: measure(worker, &graph, set, &fault);
		error = host_workspace_finish(workspace, error, &fault);
	}
	graph_free(&graph);
	host_workspace_close(workspace);
	if (error)
		live_set_fail(set, fault.text, clock_ns(CLOCK_MONOTONIC));
	set->duration_ns = set->traced_ns - start_ns;
}

static void send_set(struct live_set_worker *worker, struct live_set *set)
{
	set->cpu_ns = clock_ns(CLOCK_PROCESS_CPUTIME_ID) - worker->reported_cpu_ns;
	worker->reported_cpu_ns += set->cpu_ns;
	subprocess_send(SUBPROCESS_SOCKET, set, sizeof(*set));
}

static void trace_until_end(struct live_set_worker *worker)
{
	const struct process *process = &worker->traced->process;

	for (int64_t start_ns = worker->started_ns;; start_ns = clock_ns(CLOCK_MONOTONIC)) {
		struct live_set set;

		trace(worker, &set);
		if (set.is_partial && (process_ended(process) || process_is_exiting(process)))
			return;
		send_set(worker, &set);

		int64_t gap_ns =
			min64((start_ns - worker->started_ns) / WATCHED_FOR_GAP, LONGEST_GAP_NS);
		struct timespec due =
			timespec_of(start_ns + max64(gap_ns, set.cpu_ns * WALL_FOR_CPU));

		clock_nanosleep(CLOCK_MONOTONIC, TIMER_ABSTIME, &due, NULL);
		await_collection(worker, PATIENCE_NS);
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
