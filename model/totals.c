// SPDX-License-Identifier: MIT
#include "model/totals.h"

#include <math.h>
#include <string.h>

void totals_init(struct totals *totals)
{
	memset(totals, 0, sizeof(*totals));
	totals->promoted = totals->allocated = UNKNOWN;
	totals->left = unknown_spaces;
	totals->first_ns = totals->last_ns = totals->left_ns = UNKNOWN;
}

/* Eden's growth since the last collection, and whatever went straight to old. */
static int64_t allocated_since(const struct spaces *left, const struct spaces *now)
{
	int64_t in_eden = known_excess(now->eden, left->eden);

	if (!known(in_eden))
		return known_excess(now->heap, left->heap);
	return in_eden + known_or(known_excess(now->old, left->old), 0);
}

static void take_collection(struct totals *totals, const struct jvm_facts *jvm,
			    const struct collection *gc, int64_t uptime_ns)
{
	totals->collections[gc->kind]++;
	totals->failures += gc->outcome == OUTCOME_FAILED;
	totals->refusals += gc->outcome == OUTCOME_REFUSED;
	tally(&totals->promoted, gc->promoted);
	if (known(gc->pause_ns)) {
		tally(&totals->pause_ns, gc->pause_ns);
		histogram_add(&totals->pauses, gc->pause_ns);
		totals->last_ns = max64(totals->last_ns, known_sum(uptime_ns, gc->pause_ns));
	} else if (gc->kind != GC_CYCLE && !totals->pauses.count) {
		totals->pause_ns = UNKNOWN;
	}

	/* What is allocated during a concurrent cycle is hidden by what the cycle frees. */
	bool is_cycle = gc->kind == GC_CYCLE;

	if (gc->kind == GC_PAUSE || (is_cycle && collector_is_modelled(jvm->collector)))
		return;

	int64_t began_ns = is_cycle ? known_excess(uptime_ns, gc->duration_ns) : uptime_ns;
	int64_t allocated = allocated_since(&totals->left, &gc->before);

	if (known(allocated) && (!is_cycle || began_ns >= totals->left_ns)) {
		tally(&totals->allocated, allocated);
		tally(&totals->allocated_ns, known_excess(began_ns, totals->left_ns));
	}
	totals->left = gc->after;
	totals->left_ns = uptime_ns;
}

void totals_take(struct totals *totals, const struct jvm_facts *jvm,
		 const struct observation *observation)
{
	if (!known(totals->first_ns))
		totals->first_ns = observation->uptime_ns;
	if (observation->type != OBSERVED_TRIGGER)
		totals->last_ns = max64(totals->last_ns, observation->uptime_ns);
	switch (observation->type) {
	case OBSERVED_JVM:
		totals->pause_ns = totals_if_seen(0, jvm, EVENT_COLLECTION);
		if (jvm->from_start) {
			totals->left = (struct spaces){ 0 };
			totals->left_ns = 0;
		}
		break;
	case OBSERVED_GC:
		take_collection(totals, jvm, &observation->gc, observation->uptime_ns);
		break;
	case OBSERVED_SAFEPOINT:
		totals->long_stops++;
		tally(&totals->other_stop_ns, known_excess(observation->safepoint.stopped_ns,
							   observation->safepoint.gc_ns));
		break;
	case OBSERVED_STALL:
		totals->stalls++;
		break;
	case OBSERVED_OUT_OF_MEMORY:
		totals->out_of_memory++;
		break;
	case OBSERVED_LOSS:
		tally(&totals->lost_events, observation->loss.events);
		tally(&totals->lost_collections, observation->loss.collections);
		if (observation->loss.pause_ns)
			tally(&totals->pause_ns, observation->loss.pause_ns);
		totals->left = unknown_spaces;
		break;
	default:
		break;
	}
}

void totals_skip(struct totals *totals, const struct observation *observation)
{
	bool is_gc = observation->type == OBSERVED_GC;

	if (is_gc && observation->gc.kind > GC_FULL)
		return;
	totals->left = is_gc ? observation->gc.after : unknown_spaces;
	totals->left_ns = observation->uptime_ns;
}

int64_t totals_elapsed_ns(const struct totals *totals)
{
	return known_excess(totals->last_ns, totals->first_ns);
}

int64_t totals_allocation_rate(const struct totals *totals)
{
	return per_second(totals->allocated, totals->allocated_ns);
}

int64_t totals_promotion_rate(const struct totals *totals)
{
	return per_second(totals->promoted, totals_elapsed_ns(totals));
}

double totals_gc_percent(const struct totals *totals)
{
	int64_t elapsed_ns = totals_elapsed_ns(totals);

	return elapsed_ns > 0 && known(totals->pause_ns)
		       ? 100.0 * (double)totals->pause_ns / (double)elapsed_ns
		       : NAN;
}
