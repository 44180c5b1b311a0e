// SPDX-License-Identifier: MIT
#include "user/collect/creation_profiler.h"

#include "model/text.h"
#include "user/collect/class_sites.h"
#include "user/collect/thread_sites.h"
#include "user/probe/creation_probes.h"
#include "user/unwind/unwind.h"
#include "user/util/system.h"

#define DRAIN_INTERVAL_NS (20 * MILLISECOND)
/* Fewer bytes of classes that could be unloaded are not worth a trace of the heap. */
#define LEAST_TRACED_BYTES (128 * KB)
/* With more of the events lost, the sites do not tell how much metaspace is still reachable. */
#define MOST_LOST_SHARE 0.25

static const struct {
	enum memory_part part;
	const char *events;
} kinds[JGC_CREATION_KINDS] = {
	[JGC_THREAD_STARTED] = { PART_STACKS, "Thread starts" },
	[JGC_CLASS_DEFINED] = { PART_METASPACE, "Class definitions" },
};

struct creation_profiler {
	struct jvm *jvm;
	struct sink sink;
	int ticker;
	int64_t opened_ns;
	int64_t id_offset;
	int64_t lost;
	struct creation_probes probes;
	struct unwinder unwinder;
	struct creations creations[JGC_CREATION_KINDS];
	struct call_tree trees[JGC_CREATION_KINDS];
	struct frame frames[MOST_FRAMES];
};

static void take_event(void *context, const struct jgc_creation_event *event,
		       const struct jgc_stack *stack)
{
	struct creation_profiler *profiler = context;
	struct creations *creations = &profiler->creations[event->kind];
	struct trace trace = { profiler->frames, .tid = UNKNOWN, .name = "" };

	if (!creations_follow(creations, event->id))
		return;
	unwind(&profiler->unwinder, stack, &trace);

	struct creation creation = { event->id, event->owner, (int64_t)stack->head.time_ns,
				     call_tree_add(&profiler->trees[event->kind], &trace) };

	profiler->lost += !creation.site || !creations_add(creations, creation);
}

static void extrapolate(void *context, enum jgc_creation_kind kind, int64_t since_ns, double factor)
{
	struct creation_profiler *profiler = context;

	creations_extrapolate(&profiler->creations[kind], since_ns, factor);
}

static void drain(struct creation_profiler *profiler, bool is_last)
{
	unwinder_refresh(&profiler->unwinder);
	creation_probes_drain(&profiler->probes, is_last);
}

void creation_profiler_pump(struct creation_profiler *profiler)
{
	if (ticker_clear(profiler->ticker))
		drain(profiler, false);
}

static void discard(struct creation_profiler *profiler)
{
	creation_probes_close(&profiler->probes);
	unwinder_free(&profiler->unwinder);
	for (int kind = 0; kind < JGC_CREATION_KINDS; kind++) {
		free(profiler->creations[kind].list.items);
		call_tree_free(&profiler->trees[kind]);
	}
	close_fd(&profiler->ticker);
	free(profiler);
}

int creation_profiler_open(struct creation_profiler **opened, struct jvm *jvm,
			   enum attach_method attach_method, int *wait_set, struct sink sink,
			   struct fault *fault)
{
	struct creation_profiler *profiler = calloc(1, sizeof(*profiler));

	if (!profiler)
		return fail(fault, ENOMEM, "out of memory");
	profiler->jvm = jvm;
	profiler->sink = sink;
	profiler->ticker = ticker_open(DRAIN_INTERVAL_NS);
	profiler->probes = (struct creation_probes){ take_event, extrapolate, profiler };

	int error = unwinder_init(&profiler->unwinder, jvm, fault);

	if (!error && wait_also(wait_set, profiler->ticker))
		error = fail(fault, errno, "cannot wait for events: %s", strerror(errno));
	if (!error) {
		profiler->id_offset = thread_sites_id_offset(jvm);
		error = creation_probes_open(&profiler->probes, jvm, profiler->id_offset,
					     attach_method, fault);
	}
	profiler->opened_ns = clock_ns(CLOCK_MONOTONIC);
	if (error)
		discard(profiler);
	else
		*opened = profiler;
	return error;
}

static int64_t count_lost(const struct creation_profiler *profiler)
{
	return profiler->lost + (int64_t)profiler->probes.config.lost;
}

static void describe_probes(const struct creation_profiler *profiler, int64_t duration_ns,
			    struct site_coverage *coverage)
{
	const struct creation_probes *probes = &profiler->probes;
	int64_t lost = count_lost(profiler);

	for (int kind = 0; kind < JGC_CREATION_KINDS; kind++) {
		if (!probes->sets[kind].count)
			SITE_COVERAGE_ADD(coverage, "%s cannot be probed in this build of the JDK.",
					  kinds[kind].events);
		else if (probes->unprobed_ns[kind])
			SITE_COVERAGE_ADD(
				coverage,
				"%s were probed for %.0f%% of the time, and extrapolated.",
				kinds[kind].events,
				100 - 100 * (double)probes->unprobed_ns[kind] /
						(double)duration_ns);
	}
	if (lost)
		SITE_COVERAGE_ADD(coverage, "%lld thread starts or class definitions were lost.",
				  (long long)lost);
}

static void weigh_threads(struct creation_profiler *profiler, struct site_coverage *coverage)
{
	struct creations *started = &profiler->creations[JGC_THREAD_STARTED];
	struct fault why;

	creations_sort(started);
	if (started->list.count &&
	    thread_sites_weigh(started, profiler->jvm, profiler->id_offset, &why))
		SITE_COVERAGE_ADD(coverage, "No sites of threads: %s.", why.text);
}

/* Returns whether they now count all the classes that stay, and no others. */
static bool weigh_classes(struct creation_profiler *profiler, struct site_coverage *coverage)
{
	struct creations *defined = &profiler->creations[JGC_CLASS_DEFINED];
	int64_t unloadable = 0;
	struct fault why;

	creations_sort(defined);
	if (defined->list.count && class_sites_weigh(defined, profiler->jvm, &unloadable, &why)) {
		SITE_COVERAGE_ADD(coverage, "Sites of classes are missing: %s.", why.text);
		return false;
	}
	if (unloadable >= LEAST_TRACED_BYTES &&
	    class_sites_drop_unreachable(defined, profiler->jvm, &why)) {
		SITE_COVERAGE_ADD(coverage,
				  "Classes that only wait to be unloaded are counted too, because "
				  "the heap could not be traced: %s.",
				  why.text);
		return false;
	}
	return profiler->probes.sets[JGC_CLASS_DEFINED].count &&
	       (double)count_lost(profiler) <=
		       MOST_LOST_SHARE * (double)profiler->probes.config.hits[JGC_CLASS_DEFINED];
}

static void send_sites(struct creation_profiler *profiler, struct site_coverage *coverage)
{
	struct observation stamp = jvm_stamp(profiler->jvm, OBSERVED_CALL);

	drain(profiler, true);

	int64_t duration_ns = clock_ns(CLOCK_MONOTONIC) - profiler->opened_ns;

	describe_probes(profiler, duration_ns, coverage);
	weigh_threads(profiler, coverage);
	coverage->has_classes = weigh_classes(profiler, coverage);
	for (int kind = 0; kind < JGC_CREATION_KINDS; kind++) {
		creations_credit_sites(&profiler->creations[kind],
				       profiler->opened_ns + duration_ns / 2);
		call_tree_send_part(&profiler->trees[kind], &stamp, kinds[kind].part,
				    profiler->sink);
	}
}

void creation_profiler_close(struct creation_profiler *profiler, struct site_coverage *coverage)
{
	if (!profiler)
		return;
	if (coverage)
		send_sites(profiler, coverage);
	discard(profiler);
}
