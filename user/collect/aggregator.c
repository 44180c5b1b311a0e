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

static void reset_operation(struct vm_operation *operation)
{
	operation->name[0] = 0;
	operation->begin_ns = operation->work_begin_ns = operation->work_end_ns = UNKNOWN;
	operation->gc_ns = 0;
	operation->has_pause = operation->has_phase = false;
}

static void release_held(struct aggregator *aggregator)
{
	for (int i = 0; i < aggregator->held_count; i++)
		send(aggregator, &aggregator->held[i]);
	aggregator->held_count = 0;
}

static void reset_safepoint(struct aggregator *aggregator)
{
	release_held(aggregator);
	aggregator->safepoint_begin_ns = aggregator->longest_operation_ns = UNKNOWN;
	aggregator->safepoint = (struct safepoint){ .reach_ns = UNKNOWN };
	aggregator->collected = aggregator->mode_failure = false;
	reset_operation(&aggregator->operation);
}

static void count_pause(struct aggregator *aggregator, int64_t pause_ns)
{
	add_known(&aggregator->operation.gc_ns, pause_ns);
	add_known(&aggregator->safepoint.gc_ns, pause_ns);
}

static void hold(struct aggregator *aggregator, const struct observation *observation)
{
	if (aggregator->held_count == HELD_COLLECTIONS)
		release_held(aggregator);
	aggregator->held[aggregator->held_count++] = *observation;
	if (!known(aggregator->safepoint_begin_ns))
		release_held(aggregator);
}

static void close_manager(struct aggregator *aggregator, struct manager_state *manager)
{
	if (manager->has_pause)
		hold(aggregator, &manager->pause);
	manager->open = manager->has_pause = false;
}

/* After lost events, the next end may not belong to the begin that is open. */
static void reset(struct aggregator *aggregator)
{
	for (int i = 0; i < JGC_MANAGERS; i++)
		close_manager(aggregator, &aggregator->managers[i]);
	reset_safepoint(aggregator);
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

static void send_stall(struct aggregator *aggregator, int64_t at_ns, const struct stall *stall)
{
	struct observation observation = stamped(aggregator, OBSERVED_STALL, at_ns);

	observation.stall = *stall;
	hold(aggregator, &observation);
}

static void send_open_stalls(struct aggregator *aggregator, int64_t at_ns)
{
	for (struct stall stall; open_stalls_abandon(&aggregator->stalls, &stall);)
		send_stall(aggregator, at_ns, &stall);
}

static void check_loss(struct aggregator *aggregator, const struct jgc_event *event)
{
	/* Two threads may read the totals in one order and send them in the other. */
	__s32 events = (__s32)(event->lost - aggregator->lost);
	__s32 ends = (__s32)(event->lost_ends - aggregator->lost_ends);

	if (events <= 0)
		return;
	reset(aggregator);
	send_open_stalls(aggregator, (int64_t)event->time_ns);
	aggregator->generation = GENERATION_UNKNOWN;
	aggregator->lost = event->lost;
	aggregator->lost_ends += max64(ends, 0);
	for (int i = 0; i < JGC_MANAGERS; i++)
		aggregator->managers[i].seen = true;
	send_loss(aggregator, (int64_t)event->time_ns, events, max64(ends, 0));
}

static struct manager_state *open_manager(struct aggregator *aggregator, enum jgc_role role)
{
	for (struct manager_state *manager = aggregator->managers;
	     manager < aggregator->managers + JGC_MANAGERS; manager++)
		if (manager->open && manager->begin.head.args[JGC_ARG_ROLE] == role)
			return manager;
	return NULL;
}

static void set_cause(struct collection *gc, const char *cause)
{
	if (!gc->cause[0] && strcmp(cause, "No GC") != 0)
		TEXT_COPY(gc->cause, cause);
}

static void name_pause(struct collection *gc, const struct vm_operation *operation)
{
	const struct pause_operation *pause_operation = vm_operations_find(operation->name);

	if (operation->has_phase)
		TEXT_COPY(gc->phase,
			  operation->phase.head.args[1] == JGC_PHASE_REMARK ? "Remark" : "Cleanup");
	else if (pause_operation)
		TEXT_COPY(gc->phase, pause_operation->phase);
}

/* Of the cycle that a manager runs. Without generations, every cycle collects the whole heap. */
static enum generation cycle_generation(const struct aggregator *aggregator,
					const struct manager_state *manager)
{
	if (!traits_of(&aggregator->jvm)->compacts_concurrently)
		return GENERATION_UNKNOWN;
	if (aggregator->has_minor_cycles)
		return manager == aggregator->managers ? GENERATION_YOUNG : GENERATION_BOTH;
	return *aggregator->jvm.beans.pools[JGC_EDEN] ? aggregator->generation : GENERATION_BOTH;
}

/* ZGC's major cycle has young pauses too, but never while a minor one runs. */
static enum generation pause_generation(const struct aggregator *aggregator)
{
	const struct manager_state *minor = aggregator->managers, *major = minor + 1;
	bool is_major = strstr(aggregator->operation.name, "Old") || (major->open && !minor->open);

	return cycle_generation(aggregator, is_major ? major : minor);
}

/* A pause that no memory manager reports is only known by its operation. */
static void add_pause(struct aggregator *aggregator, const struct pause_operation *pause_operation,
		      int64_t end_ns, const struct jgc_heap_event *heap)
{
	struct vm_operation *operation = &aggregator->operation;
	int64_t begin_ns = operation->gc_ns
				   ? operation->begin_ns
				   : known_or(operation->work_begin_ns, operation->begin_ns);
	/* CMS may run a young collection first, inside its remark. */
	struct observation pause = stamped(aggregator, OBSERVED_GC, begin_ns + operation->gc_ns);
	struct collection *gc = &pause.gc;
	struct manager_state *cycle =
		pause_operation->replaces_cycle ? open_manager(aggregator, JGC_ROLE_CYCLE) : NULL;

	collection_init(gc, pause_operation->kind);
	gc->pause_ns = gc->duration_ns =
		known_excess(known_or(operation->work_end_ns, end_ns), begin_ns + operation->gc_ns);
	TEXT_COPY(gc->operation, operation->name);
	name_pause(gc, operation);
	gc->generation = pause_generation(aggregator);
	if (operation->has_phase && heap)
		gc_decode_spaces(gc, &aggregator->jvm, &operation->phase, heap);
	count_pause(aggregator, gc->pause_ns);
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
	const struct vm_operation *operation = &aggregator->operation;
	struct observation *last = &aggregator->held[max64(aggregator->held_count - 1, 0)];

	if (!aggregator->held_count || last->type != OBSERVED_GC || last->gc.kind != GC_FULL ||
	    !operation->gc_ns || !known(operation->work_begin_ns))
		return;

	int64_t more_ns = operation->work_end_ns - aggregator->started_ns - last->uptime_ns -
			  last->gc.pause_ns;

	if (more_ns > 0) {
		last->gc.duration_ns = last->gc.pause_ns += more_ns;
		count_pause(aggregator, more_ns);
	}
}

static void end_operation(struct aggregator *aggregator, int64_t end_ns,
			  const struct jgc_heap_event *heap)
{
	struct vm_operation *operation = &aggregator->operation;
	const struct pause_operation *pause_operation = vm_operations_find(operation->name);

	if (!known(operation->begin_ns))
		return;
	if (pause_operation && !operation->has_pause)
		add_pause(aggregator, pause_operation, end_ns, heap);
	else
		extend_full(aggregator);
	if (end_ns - operation->begin_ns > aggregator->longest_operation_ns) {
		aggregator->longest_operation_ns = end_ns - operation->begin_ns;
		TEXT_COPY(aggregator->safepoint.operation, operation->name);
	}
	reset_operation(operation);
}

static void begin_operation(struct aggregator *aggregator, const struct jgc_event *event)
{
	int64_t now_ns = (int64_t)event->time_ns;

	if (!known(aggregator->safepoint_begin_ns))
		return;
	end_operation(aggregator, now_ns, NULL);
	if (!known(aggregator->safepoint.reach_ns))
		aggregator->safepoint.reach_ns =
			known_excess(now_ns, aggregator->safepoint_begin_ns);
	aggregator->operation.begin_ns = now_ns;
	TEXT_COPY(aggregator->operation.name, event->text);
}

static void begin_safepoint(struct aggregator *aggregator, const struct jgc_event *event)
{
	int64_t used = UNKNOWN;

	reset_safepoint(aggregator);
	aggregator->safepoint_begin_ns = (int64_t)event->time_ns;
	for (int i = 1; i < JGC_ARGS; i++)
		add_known(&used, plausible(event->args[i]));
	for (int i = 0; i < JGC_MANAGERS; i++)
		aggregator->managers[i].peak = max64(aggregator->managers[i].peak, used);
}

static void end_safepoint(struct aggregator *aggregator, int64_t now_ns,
			  const struct jgc_heap_event *heap)
{
	struct safepoint *safepoint = &aggregator->safepoint;
	int64_t begin_ns = aggregator->safepoint_begin_ns;

	if (known(begin_ns)) {
		struct observation observation = stamped(aggregator, OBSERVED_SAFEPOINT, begin_ns);

		end_operation(aggregator, now_ns, heap);
		safepoint->stopped_ns = known_excess(now_ns, begin_ns);
		observation.safepoint = *safepoint;
		if (safepoint->stopped_ns - safepoint->gc_ns > LONG_SAFEPOINT_NS)
			send(aggregator, &observation);
	}
	for (int i = 0; i < JGC_MANAGERS; i++)
		aggregator->managers[i].outlived_safepoint = true;
	reset_safepoint(aggregator);
}

static void begin_collection(struct aggregator *aggregator, struct manager_state *manager,
			     const struct jgc_heap_event *begin)
{
	/* Only CMS has a begin without an end: a cycle that a full collection takes over. */
	if (manager->open && begin->head.args[JGC_ARG_ROLE] != JGC_ROLE_FULL_OR_CYCLE)
		send_loss(aggregator, (int64_t)begin->head.time_ns, 1, 1);
	close_manager(aggregator, manager);
	manager->seen = manager->open = true;
	manager->outlived_safepoint = false;
	manager->peak = UNKNOWN;
	manager->begin = *begin;
	manager->young = (struct young_events){
		.complete = aggregator->probes_failures,
		.failed_bytes = UNKNOWN,
		.failed_objects = UNKNOWN,
		.pause_type = UNKNOWN,
	};
}

static enum gc_kind kind_of(const struct manager_state *manager)
{
	switch (manager->begin.head.args[JGC_ARG_ROLE]) {
	case JGC_ROLE_YOUNG:
		return GC_YOUNG;
	case JGC_ROLE_FULL:
		return GC_FULL;
	case JGC_ROLE_FULL_OR_CYCLE:
		return manager->outlived_safepoint ? GC_CYCLE : GC_FULL;
	case JGC_ROLE_PAUSE:
		return GC_PAUSE;
	default:
		return GC_CYCLE;
	}
}

static void add_to_safepoint(struct aggregator *aggregator, struct collection *gc,
			     const struct manager_state *manager, const struct jgc_heap_event *end)
{
	gc->pause_ns = gc->duration_ns;
	TEXT_COPY(gc->operation, aggregator->operation.name);
	count_pause(aggregator, gc->pause_ns);
	if (gc->kind == GC_PAUSE) {
		name_pause(gc, &aggregator->operation);
		aggregator->operation.has_pause = true;
		return;
	}
	gc->follows = aggregator->collected;
	gc->concurrent_mode_failure = gc->kind == GC_FULL && aggregator->mode_failure;
	aggregator->mode_failure = false;
	aggregator->collected = true;
	gc_decode_collection(gc, &aggregator->jvm, &manager->begin, end, &manager->young,
			     &aggregator->partial_top);
}

/*
 * A full collection waits for CMS's thread, which may then finish its sweep and report the cycle's
 * end. That event carries the usage from the start of the full collection.
 */
static bool takes_stray_end(struct manager_state *manager, const struct jgc_heap_event *end)
{
	if (manager->begin.head.args[JGC_ARG_ROLE] != JGC_ROLE_FULL_OR_CYCLE ||
	    manager->outlived_safepoint ||
	    end->head.args[JGC_ARG_THREAD] == manager->begin.head.args[JGC_ARG_THREAD])
		return false;
	if (manager->begin.before[JGC_OLD].used == JGC_UNREAD)
		memcpy(manager->begin.before, end->before, sizeof(end->before));
	return true;
}

static void end_collection(struct aggregator *aggregator, struct manager_state *manager,
			   const struct jgc_heap_event *end)
{
	int64_t begin_ns = (int64_t)manager->begin.head.time_ns;
	int64_t end_ns = (int64_t)end->head.time_ns;

	if (!manager->open) {
		/* The first end may be that of a collection that began before we attached. */
		if (manager->seen)
			send_loss(aggregator, end_ns, 1, 1);
		manager->seen = true;
		return;
	}
	if (takes_stray_end(manager, end))
		return;

	enum gc_kind kind = kind_of(manager);
	struct observation done = manager->pause;

	if (!manager->has_pause) {
		done = stamped(aggregator, OBSERVED_GC, kind == GC_CYCLE ? end_ns : begin_ns);
		collection_init(&done.gc, kind);
		done.gc.duration_ns = known_excess(end_ns, begin_ns);
	}
	set_cause(&done.gc, manager->begin.head.text);
	set_cause(&done.gc, end->head.text);
	gc_decode_spaces(&done.gc, &aggregator->jvm, &manager->begin, end);
	if (kind == GC_CYCLE)
		done.gc.generation = cycle_generation(aggregator, manager);
	else
		add_to_safepoint(aggregator, &done.gc, manager, end);
	if (kind == GC_CYCLE && manager->peak > 0)
		done.gc.peak = max64(manager->peak, max64(done.gc.before.heap, done.gc.after.heap));
	manager->open = manager->has_pause = false;
	hold(aggregator, &done);
}

static void take_young_event(struct young_events *young, const struct jgc_event *event,
			     const struct jgc_heap_event *heap)
{
	if (heap) {
		young->computed_threshold = true;
		young->threshold_words = plausible(event->args[2]);
		young->threshold_ages = gc_decode_ages(heap);
	} else if (event->kind == JGC_PAUSE_TYPE) {
		young->pause_type = plausible(event->args[1]);
	} else if (event->kind == JGC_PAUSE_END) {
		young->all_allocated = !event->args[1];
	} else {
		/* Each worker that failed reports for itself. */
		young->failed = true;
		add_known(&young->failed_bytes, known_product(plausible(event->args[1]), WORD));
		add_known(&young->failed_objects, plausible(event->args[2]));
	}
}

static void take_out_of_memory(struct aggregator *aggregator, const struct jgc_event *event)
{
	struct observation observation =
		stamped(aggregator, OBSERVED_OUT_OF_MEMORY, (int64_t)event->time_ns);

	TEXT_COPY(observation.out_of_memory.message, event->text);
	hold(aggregator, &observation);
}

static void take_stall(struct aggregator *aggregator, const struct jgc_event *event)
{
	struct stall stall;

	if (open_stalls_take(&aggregator->stalls, event, &stall))
		send_stall(aggregator, (int64_t)event->time_ns, &stall);
}

static enum generation generation_of_class(const char *class)
{
	return strstr(class, "Young")	 ? GENERATION_YOUNG
	       : strstr(class, "Old")	 ? GENERATION_OLD
	       : strstr(class, "Global") ? GENERATION_BOTH
					 : GENERATION_UNKNOWN;
}

void aggregator_take(struct aggregator *aggregator, const struct jgc_event *event)
{
	const struct jgc_heap_event *heap = event->has_heap ? (const void *)event : NULL;
	struct manager_state *manager =
		&aggregator->managers[event->args[JGC_ARG_MANAGER] % JGC_MANAGERS];
	int64_t now_ns = (int64_t)event->time_ns;

	check_loss(aggregator, event);
	switch (event->kind) {
	case JGC_SAFEPOINT_BEGIN:
		begin_safepoint(aggregator, event);
		break;
	case JGC_SAFEPOINT_END:
		end_safepoint(aggregator, now_ns, heap);
		break;
	case JGC_OPERATION:
		begin_operation(aggregator, event);
		break;
	case JGC_WORK_BEGIN:
		aggregator->operation.work_begin_ns =
			known_or(aggregator->operation.work_begin_ns, now_ns);
		break;
	case JGC_WORK_END:
		aggregator->operation.work_end_ns = now_ns;
		break;
	case JGC_PHASE:
		aggregator->operation.has_phase = heap;
		if (heap)
			aggregator->operation.phase = *heap;
		break;
	case JGC_BEGIN:
	case JGC_END:
		if (heap && event->kind == JGC_BEGIN)
			begin_collection(aggregator, manager, heap);
		else if (heap)
			end_collection(aggregator, manager, heap);
		break;
	case JGC_AGE_TABLE:
	case JGC_PAUSE_TYPE:
	case JGC_PAUSE_END:
	case JGC_FAILURE:
		manager = open_manager(aggregator, JGC_ROLE_YOUNG);
		if (manager)
			take_young_event(&manager->young, event, heap);
		break;
	case JGC_MODE_FAILURE:
		aggregator->mode_failure = true;
		break;
	case JGC_GENERATION:
		aggregator->generation = generation_of_class(event->text);
		break;
	case JGC_STALL:
	case JGC_STALL_BEGIN:
	case JGC_STALL_END:
		take_stall(aggregator, event);
		break;
	case JGC_OUT_OF_MEMORY:
		take_out_of_memory(aggregator, event);
		break;
	default:
		break;
	}
}

void aggregator_init(struct aggregator *aggregator, const struct jvm_identity *jvm,
		     int64_t started_ns, bool probes_failures, struct sink sink)
{
	*aggregator = (struct aggregator){
		.jvm = *jvm,
		.sink = sink,
		.probes_failures = probes_failures,
		.started_ns = started_ns,
	};
	reset(aggregator);
}

void aggregator_finish(struct aggregator *aggregator, const struct jgc_event *last)
{
	check_loss(aggregator, last);
	reset(aggregator);
	send_open_stalls(aggregator, (int64_t)last->time_ns);
}
