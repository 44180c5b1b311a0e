// SPDX-License-Identifier: MIT
#include "model/analysis/evidence.h"

#include <math.h>
#include <string.h>

#define STRETCH_NS (2 * SECOND)
#define FULL_PERCENT 80
#define SLOW_SAFEPOINT_NS (50 * MILLISECOND)
/* Throttling or swap is only blamed for a pause of this length. */
#define NOTABLE_PAUSE_NS (30 * MILLISECOND)
/* A shorter pause may well have spent most of its time waking the GC threads. */
#define STARVED_PAUSE_NS (200 * MILLISECOND)
#define LEAST_FAULTS 50

static double paused_share(const struct stretch *stretch)
{
	return (double)stretch->pauses.total_ns /
	       (double)max64(stretch_length_ns(stretch), STRETCH_NS / 2);
}

static void take_stretch(struct evidence *evidence, struct period pause,
			 const struct collection *gc)
{
	struct stretch *stretch = &evidence->stretch;

	if (!known(pause.from.uptime_ns) || !known(gc->pause_ns))
		return;
	if (stretch_length_ns(stretch) >= STRETCH_NS)
		*stretch = (struct stretch){ 0 };
	occurrences_add(&stretch->pauses, pause, gc->pause_ns);
	stretch->fulls += gc->kind == GC_FULL;
	if (stretch->fulls >= 3 && paused_share(stretch) > 0.5 &&
	    paused_share(stretch) > paused_share(&evidence->worst_stretch))
		evidence->worst_stretch = *stretch;
}

static void take_young(struct evidence *evidence, struct period pause, const struct collection *gc,
		       const struct analysis *analysis)
{
	int64_t free = analysis->gc_result.headroom;

	evidence->measured += known(gc->promoted);
	if (analysis->gc_result.policy_result.split.by_overflow > 0)
		occurrences_add(&evidence->overflowed, pause, gc->pause_ns);
	evidence->survivor_capacity = gc_survivor_limit(&analysis->jvm, gc);
	if (gc->outcome != OUTCOME_FAILED)
		return;
	occurrences_add(&evidence->failures, pause, gc->pause_ns);
	if (*analysis->holder.held.path &&
	    analysis->holder.held.bytes > evidence->failure_held.bytes)
		evidence->failure_held = analysis->holder.held;
	/* Old had room for what did not fit, twice over, but not in pieces of the right size. */
	if (traits_of(&analysis->jvm)->has_free_lists &&
	    free > known_or(known_product(gc->failed_bytes, 2),
			    known_or(spaces_young(&gc->before), INT64_MAX))) {
		occurrences_add(&evidence->fragmented, pause, gc->pause_ns);
		evidence->free_when_fragmented = max64(evidence->free_when_fragmented, free);
	}
}

static void take_full(struct evidence *evidence, struct period pause, const struct collection *gc,
		      enum reason reason)
{
	bool after_fragmented =
		evidence->fragmented.count &&
		evidence->fragmented.period.to.uptime_ns == evidence->failures.period.to.uptime_ns;

	occurrences_add(&evidence->needed_fulls, pause, gc->pause_ns);
	if (reason != REASON_PROMOTION_FAILED)
		return;
	add_known(&evidence->failures.total_ns, gc->pause_ns);
	if (after_fragmented)
		add_known(&evidence->fragmented.total_ns, gc->pause_ns);
}

static void take_old(struct evidence *evidence, struct period pause, const struct collection *gc,
		     const struct jvm_identity *jvm)
{
	int64_t live = known_or(gc->after.old, gc->after.heap);

	occurrences_add(&evidence->of_old, pause, gc->pause_ns);
	/* A full collection also moves young's survivors in. */
	add_known(&evidence->freed_from_old, known_excess(gc->before.old, gc->after.old));
	if (gc->kind == GC_MIXED || !known(live))
		return;

	int64_t limit = traits_of(jvm)->has_fixed_generations && known(gc->after.old)
				? known_or(gc->old_max, gc->capacity.old)
				: known_or(jvm->max_heap, gc->capacity.heap);

	/* What is allocated during a concurrent cycle counts as live, so it proves nothing. */
	if ((gc->kind == GC_FULL || traits_of(jvm)->has_free_lists) && limit > 0 &&
	    live > limit / 100 * FULL_PERCENT) {
		occurrences_add(&evidence->left_old_full, pause, gc->pause_ns);
		evidence->live = live;
		evidence->old_limit = limit;
	}
}

/* One request can run several collections in a safepoint, and not all of them name the cause. */
static void take_request(struct evidence *evidence, struct occurrences *requests,
			 struct period pause, const struct collection *gc)
{
	int64_t repeated = evidence->counted_in == requests;

	occurrences_add(requests, pause, gc->pause_ns);
	requests->count -= repeated;
	evidence->counted_in = requests;
}

static void take_leak(struct evidence *evidence, const struct observation *observation,
		      const struct analysis *analysis)
{
	const struct leak *leak = &analysis->forecaster.leak;
	struct instant now = instant_of(observation);
	int64_t rising_ns = known_excess(now.uptime_ns, (int64_t)(leak->start.seconds * SECOND));

	if (!leak->rising)
		return;
	evidence->leak = (struct leak_sighting){
		.growth.from = { period_ending(now, rising_ns).from, (int64_t)leak->start.bytes },
		.growth.to = { now, (int64_t)leak->level.bytes },
		.rate = (int64_t)fmin(ceil(leak->rate), (double)PLAUSIBLE_MAX),
		.left_s = analysis->forecast.exhausted_in_s,
	};
}

static void take_occupancy(struct evidence *evidence, const struct observation *observation)
{
	const struct collection *gc = &observation->gc;

	evidence->most_metaspace = max64(evidence->most_metaspace, gc->before.metaspace);
	evidence->most_humongous = max64(evidence->most_humongous, gc->before.humongous);
	trend_add(&evidence->metaspace, instant_of(observation), gc->after.metaspace);
	/* Only after a collection of young is the heap's total close to old's. */
	trend_add(&evidence->old, instant_of(observation),
		  known_or(gc->after.old,
			   gc_kind_is_concurrent(gc->kind) ? UNKNOWN : gc->after.heap));
}

static void take_collection(struct evidence *evidence, const struct observation *observation,
			    const struct analysis *analysis)
{
	const struct collection *gc = &observation->gc;
	struct period pause = period_starting(instant_of(observation), gc->pause_ns);
	enum reason reason = analysis->gc_result.policy_result.why_full.reason;

	if (!gc->follows)
		evidence->counted_in = NULL;
	evidence->with_cause += gc->cause[0] != 0;
	occurrences_add(&evidence->since_sample, pause, gc->pause_ns);
	add_known(&evidence->paused_in_interval_ns,
		  min64(gc->pause_ns,
			known_excess(pause.to.uptime_ns, evidence->last_sampled.uptime_ns)));
	take_occupancy(evidence, observation);
	take_leak(evidence, observation, analysis);
	if (gc_copies_young(gc))
		take_young(evidence, pause, gc, analysis);
	if (gc->kind == GC_PAUSE) {
		if (gc_is_degenerated(gc))
			occurrences_add(&evidence->degenerated, pause, gc->pause_ns);
		add_known(&evidence->freed_from_old, known_excess(gc->before.old, gc->after.old));
		return;
	}
	if (gc_is_system_gc(gc)) {
		take_request(evidence, &evidence->requested, pause, gc);
		return;
	}
	evidence->metaspace_ran_out |=
		strstr(gc->cause, "Metadata GC Clear") || strstr(gc->cause, "Last ditch");
	if (strstr(gc->cause, "Humongous") && gc->kind != GC_CYCLE)
		occurrences_add(&evidence->for_humongous, pause, gc->pause_ns);
	if (gc->kind == GC_FULL && reason != REASON_REQUESTED)
		take_full(evidence, pause, gc, reason);
	if (strstr(gc->cause, "Metadata") || reason == REASON_METASPACE) {
		take_request(evidence, &evidence->for_metaspace, pause, gc);
	} else if (reason != REASON_REQUESTED) {
		take_stretch(evidence, pause, gc);
		if (gc_generation(&analysis->jvm, gc) != GENERATION_YOUNG)
			take_old(evidence, pause, gc, &analysis->jvm);
	}
}

static void add_slowed(struct slowed_pauses *slowed, const struct occurrences *pauses)
{
	occurrences_add(&slowed->intervals, pauses->period, pauses->total_ns);
	slowed->longest_ns = max64(slowed->longest_ns, pauses->worst_ns);
}

/* What the host did to the pauses between two samples. */
static void take_interval(struct evidence *evidence, const struct sample *then,
			  const struct sample *now)
{
	const struct occurrences *pauses = &evidence->since_sample;
	int64_t periods = known_excess(now->limits.periods, then->limits.periods);
	int64_t throttled =
		known_excess(now->limits.throttled_periods, then->limits.throttled_periods);
	int64_t faults = known_excess(now->major_faults, then->major_faults);
	int64_t gc_cpu_ns = known_sum(now->cpu_ns[ROLE_GC], now->cpu_ns[ROLE_VM]);
	bool was_throttled = throttled > 0 && throttled >= periods / 10;
	bool was_swapping = faults >= LEAST_FAULTS && max64(now->swapped, then->swapped) > 0;

	evidence->has_gc_cpu |= known(gc_cpu_ns);
	if (pauses->worst_ns < NOTABLE_PAUSE_NS)
		return;
	if (was_throttled) {
		add_slowed(&evidence->throttled, pauses);
		add_known(&evidence->throttled_ns,
			  known_excess(now->limits.throttled_ns, then->limits.throttled_ns));
	}
	if (was_swapping) {
		add_slowed(&evidence->swapping, pauses);
		add_known(&evidence->major_faults, faults);
	}
	if (!was_throttled && !was_swapping && pauses->worst_ns >= STARVED_PAUSE_NS &&
	    gc_cpu_ns > 0 && gc_cpu_ns < evidence->paused_in_interval_ns / 5) {
		add_slowed(&evidence->starved, pauses);
		add_known(&evidence->starved_cpu_ns, gc_cpu_ns);
	}
}

static void take_sample(struct evidence *evidence, const struct observation *observation)
{
	const struct sample *sample = &observation->sample;
	struct instant now = instant_of(observation);
	int64_t metaspace = sample->occupancy.used.metaspace;

	if (evidence->samples++)
		take_interval(evidence, &evidence->last, sample);
	/* What is in swap may be the heap's. */
	if (sample->swapped <= 0)
		trend_add(&evidence->outside, now,
			  known_excess(sample->resident,
				       known_sum(sample->resident_heap, known_or(metaspace, 0))));
	trend_add(&evidence->threads, now, sample->threads);
	trend_add(&evidence->classes, now, sample->classes);
	trend_add(&evidence->metaspace, now, metaspace);
	evidence->most_resident = max64(evidence->most_resident, sample->resident);
	evidence->since_sample = (struct occurrences){ 0 };
	evidence->paused_in_interval_ns = 0;
	evidence->last = *sample;
	evidence->last_sampled = now;
}

static void take_safepoint(struct evidence *evidence, const struct observation *observation)
{
	const struct safepoint *safepoint = &observation->safepoint;
	int64_t beyond_ns = known_or(known_excess(safepoint->stopped_ns, safepoint->gc_ns),
				     safepoint->reach_ns);

	if (beyond_ns < SLOW_SAFEPOINT_NS)
		return;
	if (beyond_ns > evidence->slow_safepoints.worst_ns)
		evidence->slowest_safepoint = *safepoint;
	occurrences_add(&evidence->slow_safepoints,
			period_starting(instant_of(observation), safepoint->stopped_ns), beyond_ns);
}

static void take_flag(struct evidence *evidence, const struct setting *flag)
{
	static const struct {
		const char *name;
		enum given_flag meaning;
	} flags[] = {
		{ "UseSerialGC", GIVEN_SERIAL },
		{ "UseParNewGC", GIVEN_SERIAL },
		{ "NewSize", GIVEN_YOUNG_SIZE },
		{ "MaxNewSize", GIVEN_YOUNG_SIZE },
		{ "NewRatio", GIVEN_YOUNG_SIZE },
		{ "MaxMetaspaceSize", GIVEN_METASPACE_LIMIT },
		{ "ExplicitGCInvokesConcurrent", GIVEN_CONCURRENT_SYSTEM_GC },
	};

	evidence->has_flags = true;
	for (size_t i = 0; i < COUNT(flags); i++)
		if (flag->origin != FROM_ERGONOMICS && !strcmp(flag->name, flags[i].name))
			evidence->given[flags[i].meaning] = true;
}

static enum exhausted exhausted_in(const char *message)
{
	if (strstr(message, "Metaspace") || strstr(message, "class space"))
		return EXHAUSTED_METASPACE;
	if (strcasestr(message, "direct"))
		return EXHAUSTED_DIRECT_BUFFERS;
	if (strstr(message, "thread"))
		return EXHAUSTED_THREADS;
	return strstr(message, "array size") ? EXHAUSTED_ARRAY_SIZE : EXHAUSTED_HEAP;
}

enum exhausted evidence_exhausted(const struct evidence *evidence)
{
	return exhausted_in(evidence->first_out_of_memory.message);
}

static void take_out_of_memory(struct evidence *evidence, const struct observation *observation)
{
	if (!evidence->out_of_memory.count)
		evidence->first_out_of_memory = observation->out_of_memory;
	occurrences_add(&evidence->out_of_memory, period_starting(instant_of(observation), 0), 0);
	evidence->metaspace_ran_out |=
		exhausted_in(observation->out_of_memory.message) == EXHAUSTED_METASPACE;
}

static void take_time(struct period *run, struct instant now)
{
	run->from.time_ns = known_or(run->from.time_ns, now.time_ns);
	run->from.uptime_ns = known_or(run->from.uptime_ns, now.uptime_ns);
	run->to.time_ns = max64(run->to.time_ns, now.time_ns);
	run->to.uptime_ns = max64(run->to.uptime_ns, now.uptime_ns);
}

void evidence_take(struct evidence *evidence, const struct observation *observation,
		   const struct analysis *analysis)
{
	struct instant now = instant_of(observation);

	switch (observation->type) {
	case OBSERVED_JVM:
		*evidence = (struct evidence){ period_starting(now, 0), .last.limits = no_limits };
		evidence->live = evidence->old_limit = UNKNOWN;
		evidence->most_metaspace = evidence->most_humongous = UNKNOWN;
		break;
	case OBSERVED_FLAG:
		take_flag(evidence, &observation->flag);
		break;
	case OBSERVED_GC:
		take_collection(evidence, observation, analysis);
		break;
	case OBSERVED_SAFEPOINT:
		take_safepoint(evidence, observation);
		break;
	case OBSERVED_STALL:
		occurrences_add(&evidence->stalls,
				period_ending(now, observation->stall.stalled_ns),
				observation->stall.stalled_ns);
		break;
	case OBSERVED_OUT_OF_MEMORY:
		take_out_of_memory(evidence, observation);
		break;
	case OBSERVED_SAMPLE:
		take_sample(evidence, observation);
		break;
	case OBSERVED_MEMORY:
		memory_trends_add(&evidence->parts, now, &observation->memory);
		break;
	case OBSERVED_END:
		evidence->ending = observation->end;
		break;
	default:
		break;
	}
	if (observation->type != OBSERVED_TRIGGER)
		take_time(&evidence->run, now);
	pauses_take(&evidence->pauses, observation, analysis);
}
