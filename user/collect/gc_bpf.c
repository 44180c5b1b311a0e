// SPDX-License-Identifier: MIT
#include "user/collect/gc_bpf.h"

#include <stdlib.h>

#include "user/probe/exit_probe.h"
#include "user/util/system.h"
#include "user/util/text.h"

/* Of -XX:+ExitOnOutOfMemoryError. */
#define OUT_OF_MEMORY_STATUS 3

/* Gives words to what the probes could only copy as an address or a code. */
static void name_event(const struct jvm *jvm, struct jgc_event *event)
{
	if (event->kind == JGC_OPERATION && !event->text[0]) {
		const char *class = symbols_class(&jvm->symbols, event->args[1]);

		TEXT_COPY(event->text, text_starts(class, "VM_") ? class + 3 : class);
	}
	if (event->kind == JGC_END && jvm->facts.collector == COLLECTOR_ZGC)
		TEXT_COPY(event->text, collectors_z_cause(jvm->facts.jdk, event->args[3]));
}

static void set_epoch(struct traced *traced)
{
	traced->aggregator.epoch_ns = clock_ns(CLOCK_REALTIME) - clock_ns(CLOCK_MONOTONIC);
}

/* For an OutOfMemoryError that the JVM does not report itself. */
static void make_out_of_memory(struct jgc_event *event, const char *message)
{
	event->kind = JGC_OUT_OF_MEMORY;
	TEXT_COPY(event->text, message);
}

static void take_event(void *context, struct jgc_event *event)
{
	struct traced *traced = context;

	name_event(traced->jvm, event);
	if (direct_buffers_take(&traced->direct_buffers, event))
		make_out_of_memory(event, "Direct buffer memory");
	else if (event->kind == JGC_THREAD_FAILED)
		make_out_of_memory(event, "unable to create native thread");
	if (event->kind == JGC_STOP_BEGIN || event->kind == JGC_END)
		set_epoch(traced);
	aggregator_take(&traced->aggregator, event);
}

/* What a collection leaves is only there until the next, so the ring is drained well before it. */
static void hurry(struct traced *traced, const struct observation *observation)
{
	probes_drain_within(traced->probes, (observation->uptime_ns - traced->last_young_ns) / 4);
	traced->last_young_ns = observation->uptime_ns + observation->gc.pause_ns;
}

static void take_observation(void *context, const struct observation *observation)
{
	struct traced *traced = context;
	struct observation copy = *observation;
	struct collection *gc = &copy.gc;
	bool is_gc = copy.type == OBSERVED_GC;

	if (is_gc && gc->outcome == OUTCOME_OK && (traced->survivors || traced->census))
		hurry(traced, observation);
	if (is_gc && traced->survivors && gc->kind == GC_FULL)
		objects_forget(&traced->survivors->objects);
	if (is_gc && traced->survivors && gc->outcome == OUTCOME_OK) {
		gc->ages = survivors_sample(traced->survivors, gc->number);
		gc->ages_sampled = gc->ages.known;
	}
	traced->sink.take(traced->sink.context, &copy);
	if (is_gc && traced->census)
		census_take(traced->census, observation, traced->sink);
}

int traced_attach(struct traced *traced, struct probes *probes, struct jvm *jvm, enum way way,
		  struct sink sink, struct fault *fault)
{
	struct plan plan;
	int error = plan_make(&plan, jvm, way, fault);

	if (error)
		return error;
	plan_describe(&plan, jvm);
	TEXT_COPY(jvm->facts.attach, probes_route_name(probes));
	aggregator_init(&traced->aggregator, &jvm->facts, jvm->started_ns,
			!(plan.unprobed & EVENT_BIT(EVENT_FAILURE)),
			(struct sink){ take_observation, traced });
	traced->aggregator.has_minor_cycles =
		text_starts(plan.kernel.managers[0].name.text, "ZGC Minor");
	traced->sink = sink;
	traced->exits_on_out_of_memory = flags_number(&jvm->flags, "ExitOnOutOfMemoryError") > 0;
	traced->crashes_on_out_of_memory = flags_number(&jvm->flags, "CrashOnOutOfMemoryError") > 0;
	direct_buffers_init(&traced->direct_buffers, jvm);
	set_epoch(traced);
	error = probes_attach(probes, jvm, &plan, (struct listener){ take_event, traced }, fault);
	if (error)
		return error;
	traced->jvm = jvm;
	traced->probes = probes;
	traced->survivors = survivors_open(jvm);
	return 0;
}

void traced_drain(struct traced *traced)
{
	struct fault fault;

	probes_drain(traced->probes);
	if (!direct_buffers_update(&traced->direct_buffers, traced->probes, traced->jvm, &fault))
		return;

	struct observation loss = jvm_stamp(traced->jvm, OBSERVED_LOSS);

	loss.loss = (struct loss){ .events = 1 };
	TEXT_COPY(loss.loss.why, fault.text);
	traced->sink.take(traced->sink.context, &loss);
}

struct ending traced_ending(const struct traced *traced, struct exit_code code)
{
	/* The kernel also marks the OOM killer's victim, where a count may have risen for another.
	 */
	if (ending_may_be_kill(code.wait_status)) {
		struct exit_code exact = exit_code_read(probes_link_fd(traced->probes));

		if (known(exact.wait_status))
			code = exact;
	}

	struct ending ending = ending_of(code);
	struct jgc_fatal fatal = probes_fatal(traced->probes);
	bool may_have_exited =
		ending.kind == ENDING_GONE ||
		(ending.kind == ENDING_EXITED && ending.status == OUT_OF_MEMORY_STATUS);

	ending.crashed = fatal.crashed;
	ending.out_of_memory =
		fatal.ran_out_of_memory && ((traced->exits_on_out_of_memory && may_have_exited) ||
					    (traced->crashes_on_out_of_memory && ending.crashed));
	TEXT_COPY(ending.error_file, strlen(fatal.error_file) < sizeof(ending.error_file)
					     ? fatal.error_file
					     : basename(fatal.error_file));
	return ending;
}

void traced_detach(struct traced *traced)
{
	struct jgc_event last;

	probes_detach(traced->probes, &last);
	free(traced->survivors);
	traced->survivors = NULL;
	aggregator_finish(&traced->aggregator, &last);
	census_close(traced->census);
}
