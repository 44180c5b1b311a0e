// SPDX-License-Identifier: MIT
#include "user/collect/gc_bpf.h"

#include <stdlib.h>

#include "user/util/system.h"
#include "user/util/text.h"

/* Of -XX:+ExitOnOutOfMemoryError. */
#define OUT_OF_MEMORY_STATUS 3

/* Names what the probes could only copy as an address or a code. */
static void resolve_names(const struct jvm *jvm, struct jgc_event *event)
{
	if (event->kind == JGC_OPERATION && !event->text[0]) {
		const char *class = symbols_class(&jvm->symbols, event->args[1]);

		TEXT_COPY(event->text, text_starts(class, "VM_") ? class + 3 : class);
	}
	if (event->kind == JGC_GENERATION)
		TEXT_COPY(event->text, symbols_class(&jvm->symbols, event->args[1]));
	if (event->kind == JGC_END && traits_of(&jvm->identity)->passes_cause_code)
		TEXT_COPY(event->text, collector_names_z_cause(jvm->identity.jdk,
							       event->args[JGC_ARG_CAUSE_CODE]));
}

static void set_epoch(struct gc_bpf *gc_bpf)
{
	gc_bpf->aggregator.epoch_ns = clock_ns(CLOCK_REALTIME) - clock_ns(CLOCK_MONOTONIC);
}

/* For an OutOfMemoryError that the JVM does not report itself. */
static void make_out_of_memory(struct jgc_event *event, const char *message)
{
	event->kind = JGC_OUT_OF_MEMORY;
	TEXT_COPY(event->text, message);
}

static void take_event(void *context, struct jgc_event *event)
{
	struct gc_bpf *gc_bpf = context;

	resolve_names(gc_bpf->jvm, event);
	if (direct_buffers_take(&gc_bpf->direct_buffers, event))
		make_out_of_memory(event, "Direct buffer memory");
	else if (event->kind == JGC_THREAD_FAILED)
		make_out_of_memory(event, "unable to create native thread");
	if (event->kind == JGC_SAFEPOINT_BEGIN || event->kind == JGC_END)
		set_epoch(gc_bpf);
	aggregator_take(&gc_bpf->aggregator, event);
}

/* Survivors can only be read until the next collection, so the ring is drained well before it. */
static void drain_before_next(struct gc_bpf *gc_bpf, const struct observation *observation)
{
	gc_probes_drain_within(gc_bpf->probes,
			       (observation->uptime_ns - gc_bpf->last_young_ns) / 4);
	gc_bpf->last_young_ns = observation->uptime_ns + observation->gc.pause_ns;
}

static void take_observation(void *context, const struct observation *observation)
{
	struct gc_bpf *gc_bpf = context;
	struct observation copy = *observation;
	struct collection *gc = &copy.gc;
	bool is_gc = copy.type == OBSERVED_GC;

	if (is_gc && gc->outcome == OUTCOME_OK && (gc_bpf->survivors || gc_bpf->histogram))
		drain_before_next(gc_bpf, observation);
	if (is_gc && gc_bpf->survivors && gc->kind == GC_FULL)
		objects_forget(&gc_bpf->survivors->objects);
	if (is_gc && gc_bpf->survivors && gc->outcome == OUTCOME_OK) {
		gc->ages = survivor_ages_sample(gc_bpf->survivors, gc->number);
		gc->ages_sampled = gc->ages.known;
	}
	if (copy.type == OBSERVED_STALL)
		stall_names_fill(&gc_bpf->stall_names, gc_bpf->jvm, &copy.stall);
	gc_bpf->sink.take(gc_bpf->sink.context, &copy);
	if (is_gc && gc_bpf->histogram)
		promotion_histogram_take(gc_bpf->histogram, observation, gc_bpf->sink);
}

int gc_bpf_attach(struct gc_bpf *gc_bpf, struct gc_probes *probes, struct jvm *jvm,
		  enum source_kind source_kind, struct sink sink, struct fault *fault)
{
	struct gc_sites sites;
	int error = gc_sites_find(&sites, jvm, source_kind, fault);

	if (error)
		return error;
	gc_probes_describe(probes, &sites, jvm);
	aggregator_init(&gc_bpf->aggregator, &jvm->identity, jvm->started_ns,
			!(sites.unprobed & EVENT_BIT(EVENT_FAILURE)),
			(struct sink){ take_observation, gc_bpf });
	gc_bpf->aggregator.has_minor_cycles =
		text_starts(sites.config.managers[0].name.text, "ZGC Minor");
	gc_bpf->sink = sink;
	gc_bpf->exits_on_out_of_memory = flags_number(&jvm->flags, "ExitOnOutOfMemoryError") > 0;
	gc_bpf->crashes_on_out_of_memory = flags_number(&jvm->flags, "CrashOnOutOfMemoryError") > 0;
	direct_buffers_init(&gc_bpf->direct_buffers, jvm);
	set_epoch(gc_bpf);
	error = gc_probes_attach(probes, jvm, &sites, (struct listener){ take_event, gc_bpf },
				 fault);
	if (error)
		return error;
	gc_bpf->jvm = jvm;
	gc_bpf->probes = probes;
	gc_bpf->survivors = survivor_ages_open(jvm);
	return 0;
}

void gc_bpf_drain(struct gc_bpf *gc_bpf)
{
	struct fault fault;

	gc_probes_drain(gc_bpf->probes);
	if (!direct_buffers_update(&gc_bpf->direct_buffers, gc_bpf->probes, gc_bpf->jvm, &fault))
		return;

	struct observation loss = jvm_stamp(gc_bpf->jvm, OBSERVED_LOSS);

	loss.loss = (struct loss){ .events = 1 };
	TEXT_COPY(loss.loss.why, fault.text);
	gc_bpf->sink.take(gc_bpf->sink.context, &loss);
}

bool gc_bpf_holds_collection(const struct gc_bpf *gc_bpf)
{
	return gc_bpf->aggregator.held_count;
}

struct ending gc_bpf_ending(const struct gc_bpf *gc_bpf, struct exit_code code)
{
	/* The task itself says if it was the OOM killer's victim. The cgroup only counts kills. */
	if (exit_status_may_be_kill(code.wait_status)) {
		struct exit_code exact = gc_probes_exit_code(gc_bpf->probes);

		if (known(exact.wait_status))
			code = exact;
	}

	struct ending ending = exit_status_of(code);
	struct jgc_fatal fatal = gc_probes_fatal(gc_bpf->probes);
	bool may_have_exited =
		ending.kind == ENDING_GONE ||
		(ending.kind == ENDING_EXITED && ending.status == OUT_OF_MEMORY_STATUS);

	ending.crashed = fatal.crashed;
	ending.out_of_memory =
		fatal.ran_out_of_memory && ((gc_bpf->exits_on_out_of_memory && may_have_exited) ||
					    (gc_bpf->crashes_on_out_of_memory && ending.crashed));
	TEXT_COPY(ending.error_file, strlen(fatal.error_file) < sizeof(ending.error_file)
					     ? fatal.error_file
					     : basename(fatal.error_file));
	return ending;
}

void gc_bpf_detach(struct gc_bpf *gc_bpf)
{
	struct jgc_event last;

	gc_probes_detach(gc_bpf->probes, &last);
	free(gc_bpf->survivors);
	gc_bpf->survivors = NULL;
	aggregator_finish(&gc_bpf->aggregator, &last);
	stall_names_close(&gc_bpf->stall_names);
	promotion_histogram_close(gc_bpf->histogram);
}
