// SPDX-License-Identifier: MIT
#include "user/collect/aggregator.h"

#include <string.h>

#include "user/collect/vm_operations.h"
#include "user/util/text.h"

static struct observation stamped(const struct aggregator *aggregator, enum observation_type type,
				  int64_t at_ns)
{
	return (struct observation){
		.type = type,
		.time_ns = at_ns + aggregator->epoch_ns,
		.uptime_ns = max64(at_ns - aggregator->started_ns, 0),
	};
}

static void send(const struct aggregator *aggregator, const struct observation *observation)
{
	aggregator->sink.take(aggregator->sink.context, observation);
}

static void reset_operation(struct operation *operation)
{
	operation->name[0] = 0;
	operation->begin_ns = operation->work_begin_ns = operation->work_end_ns = UNKNOWN;
	operation->gc_ns = 0;
	operation->has_pause = operation->has_phase = false;
}

static void release_held(struct aggregator *aggregator)
{
	struct stop *stop = &aggregator->stop;

	for (int i = 0; i < stop->held_count; i++)
		send(aggregator, &stop->held[i]);
	stop->held_count = 0;
}

static void leave_stop(struct aggregator *aggregator)
{
	struct stop *stop = &aggregator->stop;

	release_held(aggregator);
	stop->begin_ns = stop->longest_operation_ns = UNKNOWN;
	stop->safepoint = (struct safepoint){ .reach_ns = UNKNOWN };
	stop->collected = stop->mode_failure = false;
	reset_operation(&stop->operation);
}

static void count_pause(struct stop *stop, int64_t pause_ns)
{
	add_known(&stop->operation.gc_ns, pause_ns);
	add_known(&stop->safepoint.gc_ns, pause_ns);
}

static void hold(struct aggregator *aggregator, const struct observation *observation)
{
	struct stop *stop = &aggregator->stop;

	if (stop->held_count == HELD_COLLECTIONS)
		release_held(aggregator);
	stop->held[stop->held_count++] = *observation;
	if (!known(stop->begin_ns))
		release_held(aggregator);
}

static void close_pair(struct aggregator *aggregator, struct pair *pair)
{
	if (pair->has_pause)
		hold(aggregator, &pair->pause);
	pair->open = pair->has_pause = false;
}

/* After a gap, nothing that is open can be trusted to meet its own end. */
static void forget(struct aggregator *aggregator)
{
	for (int i = 0; i < JGC_MANAGERS; i++)
		close_pair(aggregator, &aggregator->pairs[i]);
	leave_stop(aggregator);
	aggregator->partial_top = UNKNOWN;
}

static void send_loss(struct aggregator *aggregator, int64_t at_ns, int64_t events,
		      int64_t collections)
{
	struct observation loss = stamped(aggregator, OBSERVED_LOSS, at_ns);

	loss.loss = (struct loss){ events, collections, UNKNOWN };
	aggregator->partial_top = UNKNOWN;
	hold(aggregator, &loss);
}

static void check_loss(struct aggregator *aggregator, const struct jgc_event *event)
{
	/* Two threads may read the totals in one order and send them in the other. */
	__s32 events = (__s32)(event->lost - aggregator->lost);
	__s32 ends = (__s32)(event->lost_ends - aggregator->lost_ends);

	if (events <= 0)
		return;
	forget(aggregator);
	aggregator->lost = event->lost;
	aggregator->lost_ends += max64(ends, 0);
	for (int i = 0; i < JGC_MANAGERS; i++)
		aggregator->pairs[i].seen = true;
	send_loss(aggregator, (int64_t)event->time_ns, events, max64(ends, 0));
}

static struct pair *open_pair(struct aggregator *aggregator, enum jgc_role role)
{
	for (struct pair *pair = aggregator->pairs; pair < aggregator->pairs + JGC_MANAGERS; pair++)
		if (pair->open && pair->begin.head.args[2] == role)
			return pair;
	return NULL;
}

static void set_cause(struct collection *gc, const char *cause)
{
	if (!gc->cause[0] && strcmp(cause, "No GC") != 0)
		TEXT_COPY(gc->cause, cause);
}

static void name_pause(struct collection *gc, const struct operation *operation)
{
	const struct pause_operation *listed = vm_operations_find(operation->name);

	if (operation->has_phase)
		TEXT_COPY(gc->phase,
			  operation->phase.head.args[1] == JGC_PHASE_REMARK ? "Remark" : "Cleanup");
	else if (listed)
		TEXT_COPY(gc->phase, listed->phase);
}

/* A pause that no memory manager reports is only known by its operation. */
static void add_pause(struct aggregator *aggregator, const struct pause_operation *listed,
		      int64_t end_ns, const struct jgc_heap_event *heap)
{
	struct stop *stop = &aggregator->stop;
	struct operation *operation = &stop->operation;
	int64_t begin_ns = operation->gc_ns
				   ? operation->begin_ns
				   : known_or(operation->work_begin_ns, operation->begin_ns);
	/* CMS may run a young collection first, inside its remark. */
	struct observation pause = stamped(aggregator, OBSERVED_GC, begin_ns + operation->gc_ns);
	struct collection *gc = &pause.gc;
	struct pair *cycle = listed->replaces_cycle ? open_pair(aggregator, JGC_ROLE_CYCLE) : NULL;

	collection_init(gc, listed->kind);
	gc->pause_ns = gc->duration_ns =
		known_excess(known_or(operation->work_end_ns, end_ns), begin_ns + operation->gc_ns);
	TEXT_COPY(gc->operation, operation->name);
	name_pause(gc, operation);
	/* A major cycle has young pauses too, but never while a minor one runs. */
	gc->young_only = aggregator->has_minor_cycles && !strstr(operation->name, "Old") &&
			 (aggregator->pairs[0].open || !aggregator->pairs[1].open);
	if (operation->has_phase && heap)
		gc_decode_spaces(gc, &aggregator->jvm, &operation->phase, heap);
	count_pause(stop, gc->pause_ns);
	if (cycle && !cycle->has_pause) {
		cycle->pause = pause;
		cycle->has_pause = true;
	} else {
		hold(aggregator, &pause);
	}
}

/* After its manager's end, a full collection still resizes the heap and purges metaspace. */
static void extend_full(struct aggregator *aggregator)
{
	struct stop *stop = &aggregator->stop;
	const struct operation *operation = &stop->operation;
	struct observation *last = &stop->held[max64(stop->held_count - 1, 0)];

	if (!stop->held_count || last->type != OBSERVED_GC || last->gc.kind != GC_FULL ||
	    !operation->gc_ns || !known(operation->work_begin_ns))
		return;

	int64_t more_ns = operation->work_end_ns - aggregator->started_ns - last->uptime_ns -
			  last->gc.pause_ns;

	if (more_ns > 0) {
		last->gc.duration_ns = last->gc.pause_ns += more_ns;
		count_pause(stop, more_ns);
	}
}

static void end_operation(struct aggregator *aggregator, int64_t end_ns,
			  const struct jgc_heap_event *heap)
{
	struct stop *stop = &aggregator->stop;
	struct operation *operation = &stop->operation;
	const struct pause_operation *listed = vm_operations_find(operation->name);

	if (!known(operation->begin_ns))
		return;
	if (listed && !operation->has_pause)
		add_pause(aggregator, listed, end_ns, heap);
	else
		extend_full(aggregator);
	if (end_ns - operation->begin_ns > stop->longest_operation_ns) {
		stop->longest_operation_ns = end_ns - operation->begin_ns;
		TEXT_COPY(stop->safepoint.operation, operation->name);
	}
	reset_operation(operation);
}

static void begin_operation(struct aggregator *aggregator, const struct jgc_event *event)
{
	struct stop *stop = &aggregator->stop;
	int64_t now_ns = (int64_t)event->time_ns;

	if (!known(stop->begin_ns))
		return;
	end_operation(aggregator, now_ns, NULL);
	if (!known(stop->safepoint.reach_ns))
		stop->safepoint.reach_ns = known_excess(now_ns, stop->begin_ns);
	stop->operation.begin_ns = now_ns;
	TEXT_COPY(stop->operation.name, event->text);
}

static void end_stop(struct aggregator *aggregator, int64_t now_ns,
		     const struct jgc_heap_event *heap)
{
	struct stop *stop = &aggregator->stop;

	if (known(stop->begin_ns)) {
		struct observation long_stop =
			stamped(aggregator, OBSERVED_SAFEPOINT, stop->begin_ns);

		end_operation(aggregator, now_ns, heap);
		stop->safepoint.stopped_ns = known_excess(now_ns, stop->begin_ns);
		long_stop.safepoint = stop->safepoint;
		if (stop->safepoint.stopped_ns - stop->safepoint.gc_ns > LONG_STOP_NS)
			send(aggregator, &long_stop);
	}
	for (int i = 0; i < JGC_MANAGERS; i++)
		aggregator->pairs[i].outlived_stop = true;
	leave_stop(aggregator);
}

static void begin_pair(struct aggregator *aggregator, struct pair *pair,
		       const struct jgc_heap_event *begin)
{
	/* Only CMS abandons what it began: a cycle, when a full collection takes over. */
	if (pair->open && begin->head.args[2] != JGC_ROLE_FULL_OR_CYCLE)
		send_loss(aggregator, (int64_t)begin->head.time_ns, 1, 1);
	close_pair(aggregator, pair);
	pair->seen = pair->open = true;
	pair->outlived_stop = false;
	pair->begin = *begin;
	pair->reports = (struct reports){
		.complete = aggregator->reports_complete,
		.failed_bytes = UNKNOWN,
		.failed_objects = UNKNOWN,
		.pause_type = UNKNOWN,
	};
}

static enum gc_kind kind_of(const struct pair *pair)
{
	switch (pair->begin.head.args[2]) {
	case JGC_ROLE_YOUNG:
		return GC_YOUNG;
	case JGC_ROLE_FULL:
		return GC_FULL;
	case JGC_ROLE_FULL_OR_CYCLE:
		return pair->outlived_stop ? GC_CYCLE : GC_FULL;
	case JGC_ROLE_PAUSE:
		return GC_PAUSE;
	default:
		return GC_CYCLE;
	}
}

static void add_to_stop(struct aggregator *aggregator, struct collection *gc,
			const struct pair *pair, const struct jgc_heap_event *end)
{
	struct stop *stop = &aggregator->stop;

	gc->pause_ns = gc->duration_ns;
	TEXT_COPY(gc->operation, stop->operation.name);
	count_pause(stop, gc->pause_ns);
	if (gc->kind == GC_PAUSE) {
		name_pause(gc, &stop->operation);
		stop->operation.has_pause = true;
		return;
	}
	gc->follows = stop->collected;
	gc->concurrent_mode_failure = gc->kind == GC_FULL && stop->mode_failure;
	stop->mode_failure = false;
	stop->collected = true;
	gc_decode_conclude(gc, &aggregator->jvm, &pair->begin, end, &pair->reports,
			   &aggregator->partial_top);
}

/*
 * A full collection waits for CMS's thread, which may then finish its sweep and report the cycle's
 * end. That also takes the usage from the start of the full collection with it.
 */
static bool takes_stray_end(struct pair *pair, const struct jgc_heap_event *end)
{
	if (pair->begin.head.args[2] != JGC_ROLE_FULL_OR_CYCLE || pair->outlived_stop ||
	    end->head.args[0] == pair->begin.head.args[0])
		return false;
	if (pair->begin.before[JGC_OLD].used == JGC_UNREAD)
		memcpy(pair->begin.before, end->before, sizeof(end->before));
	return true;
}

static void end_pair(struct aggregator *aggregator, struct pair *pair,
		     const struct jgc_heap_event *end)
{
	int64_t begin_ns = (int64_t)pair->begin.head.time_ns;
	int64_t end_ns = (int64_t)end->head.time_ns;

	if (!pair->open) {
		/* The first end may be that of a collection that began before we attached. */
		if (pair->seen)
			send_loss(aggregator, end_ns, 1, 1);
		pair->seen = true;
		return;
	}
	if (takes_stray_end(pair, end))
		return;

	enum gc_kind kind = kind_of(pair);
	struct observation done = pair->pause;

	if (!pair->has_pause) {
		done = stamped(aggregator, OBSERVED_GC, kind == GC_CYCLE ? end_ns : begin_ns);
		collection_init(&done.gc, kind);
		done.gc.duration_ns = known_excess(end_ns, begin_ns);
	}
	set_cause(&done.gc, pair->begin.head.text);
	set_cause(&done.gc, end->head.text);
	gc_decode_spaces(&done.gc, &aggregator->jvm, &pair->begin, end);
	if (kind == GC_CYCLE)
		done.gc.young_only = aggregator->has_minor_cycles && pair == aggregator->pairs;
	else
		add_to_stop(aggregator, &done.gc, pair, end);
	pair->open = pair->has_pause = false;
	hold(aggregator, &done);
}

static void take_report(struct reports *reports, const struct jgc_event *event,
			const struct jgc_heap_event *heap)
{
	if (heap) {
		reports->computed_threshold = true;
		reports->threshold_words = plausible(event->args[2]);
		reports->threshold_ages = gc_decode_ages(heap);
		return;
	}
	if (event->kind == JGC_PAUSE_TYPE) {
		reports->pause_type = plausible(event->args[1]);
		return;
	}
	if (event->kind == JGC_PAUSE_END) {
		reports->all_allocated = !event->args[1];
		return;
	}
	/* Each worker that failed reports for itself. */
	reports->failed = true;
	add_known(&reports->failed_bytes, known_product(plausible(event->args[1]), WORD));
	add_known(&reports->failed_objects, plausible(event->args[2]));
}

static void take_trouble(struct aggregator *aggregator, const struct jgc_event *event)
{
	struct observation trouble = stamped(aggregator, OBSERVED_STALL, (int64_t)event->time_ns);

	if (event->kind == JGC_OUT_OF_MEMORY) {
		trouble.type = OBSERVED_OUT_OF_MEMORY;
		TEXT_COPY(trouble.out_of_memory.message, event->text);
	} else if (!event->text[0] || !strcmp(event->text, "Allocation Stall")) {
		trouble.stall.stalled_ns =
			known_excess(plausible(event->args[2]), plausible(event->args[1]));
	} else {
		return;
	}
	hold(aggregator, &trouble);
}

void aggregator_take(struct aggregator *aggregator, const struct jgc_event *event)
{
	const struct jgc_heap_event *heap = event->has_heap ? (const void *)event : NULL;
	struct pair *pair = &aggregator->pairs[event->args[1] % JGC_MANAGERS];
	struct stop *stop = &aggregator->stop;
	int64_t now_ns = (int64_t)event->time_ns;

	check_loss(aggregator, event);
	switch (event->kind) {
	case JGC_STOP_BEGIN:
		leave_stop(aggregator);
		stop->begin_ns = now_ns;
		break;
	case JGC_STOP_END:
		end_stop(aggregator, now_ns, heap);
		break;
	case JGC_OPERATION:
		begin_operation(aggregator, event);
		break;
	case JGC_WORK_BEGIN:
		stop->operation.work_begin_ns = known_or(stop->operation.work_begin_ns, now_ns);
		break;
	case JGC_WORK_END:
		stop->operation.work_end_ns = now_ns;
		break;
	case JGC_PHASE:
		stop->operation.has_phase = heap;
		if (heap)
			stop->operation.phase = *heap;
		break;
	case JGC_BEGIN:
	case JGC_END:
		if (heap)
			(event->kind == JGC_BEGIN ? begin_pair : end_pair)(aggregator, pair, heap);
		break;
	case JGC_AGE_TABLE:
	case JGC_PAUSE_TYPE:
	case JGC_PAUSE_END:
	case JGC_FAILURE:
		pair = open_pair(aggregator, JGC_ROLE_YOUNG);
		if (pair)
			take_report(&pair->reports, event, heap);
		break;
	case JGC_MODE_FAILURE:
		stop->mode_failure = true;
		break;
	case JGC_STALL:
	case JGC_OUT_OF_MEMORY:
		take_trouble(aggregator, event);
		break;
	default:
		break;
	}
}

void aggregator_init(struct aggregator *aggregator, const struct jvm_identity *jvm,
		     int64_t started_ns, bool reports_complete, struct sink sink)
{
	*aggregator = (struct aggregator){
		.jvm = *jvm,
		.sink = sink,
		.reports_complete = reports_complete,
		.started_ns = started_ns,
	};
	forget(aggregator);
}

void aggregator_finish(struct aggregator *aggregator, const struct jgc_event *last)
{

	check_loss(aggregator, last);
	forget(aggregator);
}
