// SPDX-License-Identifier: MIT
/*
 * The order of the work, and when to end it. A round lasts for one epoch. It reads what is left of
 * old, then the roots and all that they and the stale objects lead to, and then checks what it has
 * against the heap. Between two rounds the graph is of one arrangement, so the trace can end there.
 */
#include "user/tracer/tracer.h"

#include <unistd.h>

#include "model/text.h"
#include "user/heap/layout.h"
#include "user/linux/host_workspace.h"
#include "user/tracer/cut_queues.h"
#include "user/tracer/moved_blocks.h"
#include "user/tracer/root_set.h"
#include "user/util/system.h"

/* Collections of old that undo all the progress since the one before. */
#define TRIES 3
/* After the last try, further rounds that may pass until one ends as well as the best did. */
#define CLOSING_ROUNDS 8
/* Rounds that read the roots and do not reach the end. Short ones count by their time. */
#define UNFINISHED_ROUNDS 16
#define UNFINISHED_CPU_NS (4 * SECOND)
#define UNFINISHED_NS (15 * SECOND)
/* For one collection, and as much again for each gigabyte. The whole may take three times that. */
#define PATIENCE_NS (30 * SECOND)
/* Reading so many again takes longer than a check of them is worth. */
#define LARGE_YOUNG_OBJECTS 2000000
#define MOST_CHECKS 8
#define MOST_FULL_CHECKS 3
/* A check that finds less than this part of the heap new or changed is the last. */
#define SMALL_PART 500
/* The least that the answer needs: a heap of large objects needs less, but is never refused. */
#define HEAP_BYTES_FOR_A_BYTE 32

struct tracer {
	struct jvm *jvm;
	struct graph *graph;
	struct references references;
	struct heap_moves *moves;
	struct heap_access access;
	struct heap_ranges ranges;
	struct marker marker;
	struct root_set roots;
	bool is_live;

	struct heap_epoch epoch; /* of the current round */
	int64_t started_ns;
	int64_t started_cpu_ns;
	int64_t objects_offset; /* from the marker's count to what the graph has */
	bool starts_with_roots;

	/* Of collections of old */
	int tries;
	int64_t most_kept;
	int64_t last_kept;
	bool has_lost_old; /* since all was last checked */

	int unfinished_rounds;
	int closing_rounds;
	int64_t most_objects; /* at the end of a round that read the roots */

	int64_t completed_ns; /* when all was first read; or 0 */
	bool is_complete;     /* in this round, but for checks */
	int spoiled_checks;
	int full_checks;
	bool is_checked; /* all of it, at least once */
};

static int64_t now_ns(void)
{
	return clock_ns(CLOCK_MONOTONIC);
}

static int64_t patience_ns(const struct tracer *tracer)
{
	return PATIENCE_NS * (1 + min64(tracer->ranges.used_bytes / GB, 1024));
}

static int64_t objects_of(const struct tracer *tracer)
{
	return tracer->marker.counts.objects + tracer->objects_offset;
}

/* -ESRCH: the JVM has ended. -ETIMEDOUT: its collection has not. */
static int wait_for_rest(struct tracer *tracer, struct heap_epoch *epoch)
{
	struct workspace *workspace = tracer->graph->workspace;
	int64_t start_ns = now_ns();

	for (;;) {
		int64_t waited_ns = now_ns() - start_ns;

		*epoch = tracer->moves->epoch(tracer->moves, tracer->jvm->memory);
		if (!known(epoch->moves))
			return -ESRCH;
		if (!workspace->progress(workspace, "Waiting for a collection to end", 0, UNKNOWN))
			return -ECANCELED;
		if (!epoch->is_moving || !tracer->is_live)
			return 0;
		if (waited_ns > patience_ns(tracer))
			return -ETIMEDOUT;
		usleep(min64(100 + waited_ns / 16 / MICROSECOND, 2000));
	}
}

static int read_ranges(struct tracer *tracer)
{
	int error = heap_moves_read(tracer->moves, &tracer->ranges);

	block_map_flag(&tracer->marker.map, &tracer->ranges.vacated, BLOCK_VACATED);
	if (!heap_access_holds(&tracer->access))
		return -EAGAIN;
	/* Nothing is allocated in a core file. */
	if (!error && !tracer->is_live) {
		tracer->ranges.settled.count = 0;
		error = heap_ranges_add(&tracer->ranges.settled, 0, PLAUSIBLE_MAX - 1) ? 0
										       : -ENOMEM;
	}
	return error;
}

/* Within a round, for what was allocated since. */
static int extend_ranges(struct tracer *tracer)
{
	return read_ranges(tracer)
		       ?: block_map_classify(&tracer->marker.map, &tracer->ranges, false);
}

static int open_marker(struct tracer *tracer, struct fault *fault)
{
	struct graph *graph = tracer->graph;
	int error = host_workspace_expect(graph->workspace,
					  tracer->ranges.used_bytes / HEAP_BYTES_FOR_A_BYTE, fault)
			    ?: root_set_open(&tracer->roots, tracer->jvm, &tracer->references,
					     graph, fault);

	tracer->marker.parser.table = tracer->roots.classes;
	tracer->marker.parser.threads = tracer->roots.threads;
	return error;
}

static void count_try(struct tracer *tracer, int64_t objects_before, int64_t kept)
{
	int64_t gain = kept - tracer->most_kept;
	bool has_progressed = gain > 0 && gain * 4 >= objects_before - tracer->last_kept;

	/* A round that had no time to read anything is no try. */
	tracer->tries += !has_progressed && objects_before > tracer->last_kept;
	tracer->unfinished_rounds = has_progressed ? 0 : tracer->unfinished_rounds;
	tracer->most_kept = max64(tracer->most_kept, kept);
	/* If what keeps moving takes up every round, the rest gets a round of its own. */
	tracer->starts_with_roots = has_progressed || !tracer->starts_with_roots;
}

static bool is_closing(const struct tracer *tracer)
{
	int64_t elapsed_ns = now_ns() - tracer->started_ns;
	int64_t worked_ns = clock_ns(CLOCK_PROCESS_CPUTIME_ID) - tracer->started_cpu_ns;

	return tracer->tries >= TRIES || elapsed_ns > 3 * patience_ns(tracer) ||
	       (tracer->unfinished_rounds >= UNFINISHED_ROUNDS &&
		(worked_ns > UNFINISHED_CPU_NS || elapsed_ns > UNFINISHED_NS));
}

static int begin_round(struct tracer *tracer, struct heap_epoch epoch, struct fault *fault)
{
	struct marker *marker = &tracer->marker;
	bool has_old_moved = marker->round && epoch.old_moves != tracer->epoch.old_moves;
	int64_t objects = objects_of(tracer);
	struct forgotten forgotten;

	heap_access_notice_swap(&tracer->access);

	int error = read_ranges(tracer) ?: tracer->roots.threads ? 0 : open_marker(tracer, fault);

	error = error ?: moved_blocks_forget(marker, has_old_moved, &forgotten);
	if (error)
		return error;
	if (has_old_moved || forgotten.old_objects_lost * 2 > objects)
		count_try(tracer, objects, forgotten.objects);
	else
		tracer->starts_with_roots = false;
	tracer->starts_with_roots |= is_closing(tracer);
	tracer->has_lost_old |= has_old_moved || forgotten.has_lost_old;
	tracer->last_kept = forgotten.objects;
	tracer->objects_offset = forgotten.objects - marker->counts.objects;
	tracer->epoch = epoch;
	tracer->is_complete = false;
	tracer->graph->reading.used = tracer->ranges.used_bytes;
	marker->defers_young = !tracer->starts_with_roots;
	marker_queue_anew(marker, tracer->starts_with_roots ? QUEUE_SECOND : QUEUE_FIRST);
	return 0;
}

/* A target may fail because it lies in a space that has grown. */
static int mark(struct tracer *tracer)
{
	struct marker *marker = &tracer->marker;
	int64_t failures = marker->counts.failures;
	int error = marker_reread(marker) ?: marker_run(marker, ALL_QUEUES);

	for (int i = 0; !error && tracer->is_live && i < 2 && marker->counts.failures > failures;
	     i++) {
		failures = marker->counts.failures;
		error = extend_ranges(tracer) ?: marker_reread(marker) ?: marker_run(marker, ALL_QUEUES);
	}
	return error;
}

static int mark_from_roots(struct tracer *tracer, struct fault *fault)
{
	return extend_ranges(tracer) ?: root_set_read(&tracer->roots, &tracer->marker, fault)
				     ?: mark(tracer);
}

static bool has_large_young(const struct tracer *tracer)
{
	return marker_young_objects(&tracer->marker) > LARGE_YOUNG_OBJECTS;
}

static enum marker_checks checks_for(const struct tracer *tracer, bool is_hurried)
{
	bool is_busy = tracer->marker.round > 1 || tracer->marker.counts.changes;

	if (is_hurried)
		return CHECKS_WATCHED;
	return is_busy && has_large_young(tracer) ? CHECKS_OLD : CHECKS_ALL;
}

/* Checks take time that the next collection may not leave, so each one that it ends asks less. */
static int check(struct tracer *tracer, struct fault *fault)
{
	struct marker *marker = &tracer->marker;
	int64_t allowed_ns = max64(2 * SECOND, tracer->completed_ns - tracer->started_ns);
	bool is_hurried = tracer->spoiled_checks >= 4 || is_closing(tracer) ||
			  now_ns() - tracer->completed_ns > allowed_ns;
	int most = tracer->spoiled_checks >= 7 ? 0
		   : is_hurried		       ? 1
					       : MOST_CHECKS >> tracer->spoiled_checks;
	int error = 0;

	if (tracer->has_lost_old && !is_hurried && tracer->full_checks < MOST_FULL_CHECKS) {
		tracer->full_checks++;
		tracer->has_lost_old = false;
		error = marker_uncheck_all(marker);
	}
	for (int i = 0; !error && i < most; i++) {
		struct marker_counts before = marker->counts;

		error = (i ? mark_from_roots(tracer, fault) : 0) ?: root_set_watch(marker);
		if (error)
			break;
		marker_check(marker, checks_for(tracer, is_hurried));
		error = mark(tracer) ?: marker_chase(marker);
		tracer->is_checked |= !error && !is_hurried;

		int64_t changes = marker->counts.changes - before.changes;
		int64_t bytes = marker->counts.bytes - before.bytes;

		/* The first check is long, so the roots may have changed with anything else. */
		if (i ? changes * SMALL_PART <= objects_of(tracer) &&
				    bytes * SMALL_PART <= tracer->ranges.used_bytes
		      : !changes)
			break;
	}
	return error;
}

static int work_round(struct tracer *tracer, struct fault *fault)
{
	struct marker *marker = &tracer->marker;
	int error = 0;

	if (!tracer->starts_with_roots && tracer->roots.round)
		error = marker_run(marker, 1U << QUEUE_FIRST | 1U << QUEUE_CHECKS);
	if (error)
		return error;
	error = tracer->roots.round == marker->round ? mark(tracer)
						     : mark_from_roots(tracer, fault);
	if (error) {
		tracer->unfinished_rounds++;
		return error;
	}
	tracer->is_complete = true;
	tracer->completed_ns = tracer->completed_ns ?: now_ns();
	error = tracer->is_live ? check(tracer, fault) : 0;
	tracer->spoiled_checks += error == -EAGAIN;
	return error;
}

/* At the end of a round, and before anything of it is forgotten. */
static bool ends_here(struct tracer *tracer, const struct heap_epoch *next)
{
	bool has_roots = tracer->roots.round == tracer->marker.round;
	int64_t objects = objects_of(tracer);

	if (tracer->is_complete &&
	    (next->old_moves != tracer->epoch.old_moves || is_closing(tracer) ||
	     has_large_young(tracer)) &&
	    !marker_has_pending(&tracer->marker))
		return true;
	if (has_roots)
		tracer->most_objects = max64(tracer->most_objects, objects);
	if (!is_closing(tracer))
		return false;
	if (!tracer->roots.round)
		return now_ns() - tracer->started_ns > PATIENCE_NS;
	if (++tracer->closing_rounds > 8 * CLOSING_ROUNDS)
		return true;
	if (!has_roots)
		return false;
	if (tracer->closing_rounds > 2 * CLOSING_ROUNDS)
		return true;
	if (objects * 10 < tracer->most_objects * 9 || marker_has_stale(&tracer->marker))
		return false;
	/* Until what had moved is read again, no root may lead to what was kept. */
	return objects == tracer->most_objects || !tracer->marker.queues[QUEUE_FIRST].count ||
	       tracer->closing_rounds > CLOSING_ROUNDS;
}

/* -EAGAIN: it gave up. */
static int trace(struct tracer *tracer, struct fault *fault)
{
	int error = -EAGAIN;

	while (error == -EAGAIN) {
		struct heap_epoch epoch;

		error = wait_for_rest(tracer, &epoch);
		if (error)
			return error;
		if (epoch.is_compacting)
			return fail(fault, EPROTO,
				    "%s was taken while a full collection was moving objects, so "
				    "its references cannot be followed: take another",
				    tracer->jvm->name);

		bool is_new = epoch.moves != tracer->epoch.moves ||
			      epoch.old_moves != tracer->epoch.old_moves;

		if (tracer->access.epoch.moves != UNKNOWN &&
		    (!tracer->is_live ||
		     ((is_new || is_closing(tracer)) && ends_here(tracer, &epoch))))
			return -EAGAIN;
		tracer->access.epoch = epoch;
		tracer->graph->epoch_ns = now_ns();
		error = (is_new ? begin_round(tracer, epoch, fault) : read_ranges(tracer))
				?: work_round(tracer, fault);
		/* Whatever fails once the JVM has ended, or in the midst of a collection. */
		if (error && error != -ECANCELED && error != -ENOMEM && error != -ENOSPC &&
		    !heap_access_holds(&tracer->access))
			error = -EAGAIN;
	}
	return error;
}

static const char *why_unfinished(const struct tracer *tracer, int ending)
{
	if (!ending || (tracer->is_complete && !marker_has_pending(&tracer->marker)))
		return NULL;
	if (ending == -ESRCH)
		return "the JVM ended while it was being read";
	if (ending == -ETIMEDOUT)
		return "a collection began that has not ended";
	return tracer->tries >= TRIES
		       ? "collections of old kept moving objects before all were read"
		       : "collections came too often to read all that they move";
}

static const char *why_partial(const struct tracer *tracer, int ending)
{
	const char *why = why_unfinished(tracer, ending) ?: vm_roots_missing(tracer->roots.vm);

	if (why)
		return why;
	if (tracer->roots.lacks_threads)
		return "collections came too often to read the threads' stacks";
	if (tracer->access.met_swap)
		return "a part of the heap is swapped out, and was not read";
	if (!tracer->is_live && tracer->access.met_hole)
		return "the core file lacks a part of the heap";
	if (tracer->epoch.is_moving)
		return "the core file was taken during a collection, so objects may be missing or "
		       "count twice";
	return NULL;
}

static void describe(const struct tracer *tracer, const char *why, bool is_quiet)
{
	struct graph *graph = tracer->graph;
	struct heap_reading *reading = &graph->reading;

	/*
	 * Garbage may refer to what is gone. It is read if it dies meanwhile, if a root is guessed,
	 * and if it is a class loader's whose classes wait to be unloaded.
	 */
	bool may_have_garbage = !is_quiet || graph->roots.conservative_threads;

	is_quiet &= !reading->unresolved;
	if (!why && reading->unresolved > (may_have_garbage ? graph->node_count / 4 : 0))
		why = "some references lead to no object that can be read";
	if (!why && !is_quiet && tracer->marker.counts.self_links && cut_queues_exist(graph))
		why = "the nodes of a queue were taken faster than they could be read";
	reading->quality = why ? HEAP_PARTIAL : is_quiet ? HEAP_EXACT : HEAP_CONCURRENT;
	TEXT_COPY(reading->why, why ?: "");
	reading->tries = min64(tracer->tries + 1, TRIES);
	reading->conservative_threads = graph->roots.conservative_threads;
	reading->duration_ns = now_ns() - tracer->started_ns;
}

static int explain(const struct tracer *tracer, int error, struct fault *fault)
{
	const char *name = tracer->jvm->name;

	if (error == -ENOMEM || error == -ECANCELED)
		return error;
	if (error == -ESRCH && tracer->is_live)
		return fail(fault, ESRCH, "JVM %s ended before its heap could be read", name);
	if (error == -ETIMEDOUT)
		return fail(fault, ETIMEDOUT,
			    "JVM %s is in a collection that does not end: see if it is stopped",
			    name);
	if (error == -EAGAIN && tracer->is_live)
		return fail(fault, EAGAIN,
			    "JVM %s collects too often for even its roots to be read: take a core "
			    "file with gcore, and read that",
			    name);
	if (fault->text[0])
		return error;
	if (error == -EPROTO || error == -ESRCH || error == -EAGAIN)
		return fail(fault, EPROTO, "cannot find the spaces of the heap of %s", name);
	return fail(fault, -error, "cannot keep the values of the heap of %s: %s", name,
		    strerror(-error));
}

static int open_tracer(struct tracer *tracer, struct object_values *values, struct fault *fault)
{
	if (!references_init(&tracer->references, tracer->jvm))
		return fail(fault, EPROTO, "cannot tell how objects are laid out in %s",
			    tracer->jvm->name);

	int error = heap_moves_open(&tracer->moves, &tracer->references, fault);

	tracer->access.moves = tracer->moves;
	tracer->marker = (struct marker){
		.graph = tracer->graph,
		.access = &tracer->access,
		.ranges = &tracer->ranges,
		.parser = { .references = &tracer->references,
			    .classes = &tracer->graph->classes,
			    .needs_values = values },
		.values = values,
		.expects_changes = tracer->is_live,
	};
	return error ?: marker_init(&tracer->marker);
}

int tracer_read(struct graph *graph, struct jvm *jvm, struct object_values *values,
		struct fault *fault)
{
	struct tracer tracer = {
		.jvm = jvm,
		.graph = graph,
		.is_live = jvm->process.pid,
		.epoch = { UNKNOWN, UNKNOWN },
		.started_ns = now_ns(),
		.started_cpu_ns = clock_ns(CLOCK_PROCESS_CPUTIME_ID),
	};
	int64_t collections = heap_layout_collections(jvm);
	const char *why = NULL;

	fault->text[0] = 0;
	heap_access_init(&tracer.access, jvm, NULL);

	int error = open_tracer(&tracer, values, fault) ?: trace(&tracer, fault);
	bool is_quiet = !error && tracer.marker.round == 1 && !tracer.marker.counts.changes &&
			(tracer.is_checked || !tracer.is_live);

	if (!error)
		graph->epoch_ns = now_ns();
	if (objects_of(&tracer) &&
	    (!error || error == -EAGAIN || error == -ESRCH || error == -ETIMEDOUT)) {
		why = why_partial(&tracer, error);
		root_set_drop_stale(&tracer.roots, &tracer.marker);
		error = moved_blocks_finish(&tracer.marker);
	}
	graph->reading.collections = known_excess(heap_layout_collections(jvm), collections);
	/* Shenandoah does not count them there. */
	if (!graph->reading.collections && tracer.marker.round > 1)
		graph->reading.collections = UNKNOWN;
	graph->epoch = tracer.epoch.moves;
	marker_free(&tracer.marker);
	error = error ? explain(&tracer, error, fault) : graph_finish(graph);
	if (error == -EOVERFLOW)
		error = fail(fault, EOVERFLOW,
			     "%s has more than the four billion objects that jgctop can take",
			     jvm->name);
	if (!error)
		describe(&tracer, why, is_quiet);
	root_set_close(&tracer.roots);
	if (tracer.moves)
		tracer.moves->close(tracer.moves);
	heap_ranges_free(&tracer.ranges);
	heap_access_close(&tracer.access);
	return error;
}
