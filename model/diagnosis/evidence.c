// SPDX-License-Identifier: MIT
#include "model/diagnosis/evidence.h"

#include <math.h>
#include <stdio.h>
#include <string.h>

#define STRETCH_NS (2 * SECOND)
#define FULL_PERCENT 80
#define SLOW_STOP_NS (50 * MILLISECOND)
/* A pause that may have been stretched is at least this long. */
#define NOTABLE_PAUSE_NS (30 * MILLISECOND)
#define LEAST_FAULTS 50

static void note(struct occasions *occasions, int64_t ns)
{
	occasions->count++;
	tally(&occasions->total_ns, ns);
	occasions->worst_ns = max64(occasions->worst_ns, ns);
}

static void take_stretch(struct evidence *evidence, int64_t uptime_ns, const struct collection *gc)
{
	struct stretch *stretch = &evidence->stretch;
	const struct stretch *worst = &evidence->worst_stretch;

	if (!known(uptime_ns) || !known(gc->pause_ns))
		return;
	if (!stretch->pause_ns || stretch->length_ns >= STRETCH_NS)
		*stretch = (struct stretch){ uptime_ns };
	stretch->length_ns = max64(uptime_ns + gc->pause_ns - stretch->begin_ns, STRETCH_NS / 2);
	tally(&stretch->pause_ns, gc->pause_ns);
	stretch->fulls += gc->kind == GC_FULL;
	if (stretch->fulls >= 3 &&
	    (double)stretch->pause_ns / (double)stretch->length_ns >
		    (double)worst->pause_ns / (double)max64(worst->length_ns, 1))
		evidence->worst_stretch = *stretch;
}

static void take_young(struct evidence *evidence, const struct collection *gc,
		       const struct analysis *analysis)
{
	int64_t free = analysis->verdict.headroom;

	evidence->measured += known(gc->promoted);
	evidence->overflowed += analysis->verdict.ruling.split.by_overflow > 0;
	evidence->survivor_capacity = gc_survivor_limit(&analysis->jvm, gc);
	evidence->young_capacity =
		known_sum(gc->capacity.eden, known_product(gc->capacity.survivor, 2));
	/* Old had room for what did not fit, twice over, but not in pieces of the right size. */
	if (analysis->jvm.collector == COLLECTOR_CMS && gc->outcome == OUTCOME_FAILED &&
	    known(free) &&
	    free > known_or(known_product(gc->failed_bytes, 2),
			    known_or(spaces_young(&gc->before), INT64_MAX))) {
		evidence->fragmented++;
		evidence->free_when_fragmented = max64(evidence->free_when_fragmented, free);
	}
}

static void take_old(struct evidence *evidence, const struct collection *gc,
		     const struct analysis *analysis)
{
	const struct jvm_facts *jvm = &analysis->jvm;
	bool has_own_old = collector_is_modelled(jvm->collector) && jvm->collector != COLLECTOR_G1;
	int64_t live = known_or(gc->after.old, gc->after.heap);

	note(&evidence->of_old, gc->pause_ns);
	if (gc->kind == GC_MIXED || !known(live))
		return;

	int64_t limit = has_own_old && known(gc->after.old)
				? known_or(gc->old_max, gc->capacity.old)
				: known_or(jvm->max_heap, gc->capacity.heap);

	/* What is allocated during a concurrent cycle counts as live, so it proves nothing. */
	if ((gc->kind == GC_FULL || jvm->collector == COLLECTOR_CMS) && limit > 0 &&
	    live > limit / 100 * FULL_PERCENT) {
		evidence->left_old_full++;
		evidence->live = live;
		evidence->old_limit = limit;
	}
}

static void take_collection(struct evidence *evidence, const struct observation *observation,
			    const struct analysis *analysis)
{
	const struct collection *gc = &observation->gc;
	enum reason reason = analysis->verdict.ruling.grounds.reason;

	evidence->longest_since_ns = max64(evidence->longest_since_ns, gc->pause_ns);
	evidence->most_metaspace = max64(evidence->most_metaspace, gc->before.metaspace);
	evidence->most_humongous = max64(evidence->most_humongous, gc->before.humongous);
	if (!isnan(analysis->forecast.exhausted_in_s)) {
		evidence->leak = analysis->forecast;
		evidence->leak_seen_ns = observation->uptime_ns;
	}
	if (gc_copies_young(gc))
		take_young(evidence, gc, analysis);
	if (gc->kind == GC_PAUSE) {
		tally(&evidence->freed_from_old, known_excess(gc->before.old, gc->after.old));
		return;
	}
	if (strstr(gc->cause, "System")) {
		if (!gc->follows)
			note(&evidence->requested, 0);
		tally(&evidence->requested.total_ns, gc->pause_ns);
		return;
	}
	evidence->metaspace_ran_out |=
		strstr(gc->cause, "Metadata GC Clear") || strstr(gc->cause, "Last ditch");
	if (strstr(gc->cause, "Humongous") && gc->kind != GC_CYCLE)
		note(&evidence->for_humongous, gc->pause_ns);
	if (strstr(gc->cause, "Metadata") || reason == REASON_METASPACE) {
		if (!gc->follows)
			note(&evidence->for_metaspace, gc->pause_ns);
	} else if (reason != REASON_REQUESTED) {
		take_stretch(evidence, observation->uptime_ns, gc);
		if (gc->kind == GC_YOUNG)
			return;
		take_old(evidence, gc, analysis);
		/* A full collection also moves young's survivors in. */
		tally(&evidence->freed_from_old, known_excess(gc->before.old, gc->after.old));
	}
}

static void take_outside(struct outside *outside, int64_t uptime_ns, int64_t bytes)
{
	outside->last = bytes;
	if (uptime_ns < outside->next_ns)
		return;
	if (outside->count == MEMORY_POINTS) {
		outside->count /= 2;
		outside->step_ns = min64(outside->step_ns * 2, PLAUSIBLE_MAX);
		for (int i = 0; i < outside->count; i++)
			outside->bytes[i] = outside->bytes[2 * i];
	}
	outside->bytes[outside->count++] = bytes;
	outside->step_ns = max64(outside->step_ns, SECOND / 4);
	outside->next_ns = uptime_ns + outside->step_ns;
}

static void take_sample(struct evidence *evidence, const struct observation *observation)
{
	const struct sample *now = &observation->sample;
	const struct sample *then = evidence->samples++ ? &evidence->last : now;
	int64_t periods = known_excess(now->limits.periods, then->limits.periods);
	int64_t throttled =
		known_excess(now->limits.throttled_periods, then->limits.throttled_periods);
	int64_t faults = known_excess(now->major_faults, then->major_faults);
	int64_t outside = known_excess(
		known_sum(now->resident, known_or(now->swapped, 0)),
		known_sum(now->resident_heap, known_or(now->occupancy.used.metaspace, 0)));

	if (evidence->longest_since_ns >= NOTABLE_PAUSE_NS && throttled > 0 &&
	    throttled >= periods / 10) {
		note(&evidence->throttled, evidence->longest_since_ns);
		tally(&evidence->throttled_ns,
		      known_excess(now->limits.throttled_ns, then->limits.throttled_ns));
	}
	if (evidence->longest_since_ns >= NOTABLE_PAUSE_NS && faults >= LEAST_FAULTS &&
	    max64(now->swapped, then->swapped) > 0) {
		note(&evidence->swapping, evidence->longest_since_ns);
		tally(&evidence->major_faults, faults);
	}
	/* What is in swap may be the heap's. */
	if (known(outside) && now->swapped <= 0)
		take_outside(&evidence->outside, observation->uptime_ns, outside);
	evidence->most_resident = max64(evidence->most_resident, now->resident);
	evidence->longest_since_ns = 0;
	evidence->last = *now;
}

static void take_stop(struct evidence *evidence, const struct safepoint *stop)
{
	int64_t beyond_ns = known_or(known_excess(stop->stopped_ns, stop->gc_ns), stop->reach_ns);

	if (beyond_ns < SLOW_STOP_NS)
		return;
	if (beyond_ns > evidence->slow_stops.worst_ns)
		evidence->slowest_stop = *stop;
	note(&evidence->slow_stops, beyond_ns);
}

void evidence_take(struct evidence *evidence, const struct observation *observation,
		   const struct analysis *analysis)
{
	switch (observation->type) {
	case OBSERVED_JVM:
		*evidence = (struct evidence){ .live = UNKNOWN,
					       .old_limit = UNKNOWN,
					       .leak = no_forecast,
					       .most_metaspace = UNKNOWN,
					       .most_humongous = UNKNOWN,
					       .last.limits = no_limits };
		break;
	case OBSERVED_FLAG:
		evidence->has_flags = true;
		evidence->collector_was_chosen |= observation->flag.origin != FROM_ERGONOMICS &&
						  (!strcmp(observation->flag.name, "UseSerialGC") ||
						   !strcmp(observation->flag.name, "UseParNewGC"));
		break;
	case OBSERVED_GC:
		take_collection(evidence, observation, analysis);
		break;
	case OBSERVED_SAFEPOINT:
		take_stop(evidence, &observation->safepoint);
		break;
	case OBSERVED_OUT_OF_MEMORY:
		if (!evidence->out_of_memory[0])
			memcpy(evidence->out_of_memory, observation->out_of_memory.message,
			       sizeof(evidence->out_of_memory));
		evidence->metaspace_ran_out |=
			strstr(observation->out_of_memory.message, "Metaspace") ||
			strstr(observation->out_of_memory.message, "class space");
		break;
	case OBSERVED_SAMPLE:
		take_sample(evidence, observation);
		break;
	case OBSERVED_END:
		evidence->ending = observation->end;
		break;
	default:
		break;
	}
}
