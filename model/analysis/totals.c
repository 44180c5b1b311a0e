// SPDX-License-Identifier: MIT
#include "model/analysis/totals.h"

#include <string.h>

/* An interval's rate is taken to hold for at most this many times its length. */
#define MOST_EXTRAPOLATION 4

void totals_init(struct totals *totals)
{
	memset(totals, 0, sizeof(*totals));
	totals->promoted = totals->allocated = totals->paced_ns = UNKNOWN;
	stall_totals_init(&totals->stalled);
	totals->left = unknown_spaces;
	totals->first_ns = totals->last_ns = totals->left_ns = UNKNOWN;
}

/* Eden's growth since the last collection, and whatever went straight to old. */
static int64_t allocated_since(const struct totals *totals, const struct spaces *now)
{
	const struct spaces *left = &totals->left;
	int64_t in_eden = known_excess(now->eden, left->eden);

	if (!known(in_eden))
		return known_excess(known_sum(now->heap, totals->freed_since), left->heap);
	return in_eden +
	       known_or(known_excess(known_sum(now->old, totals->freed_since), left->old), 0);
}

static void leave(struct totals *totals, const struct spaces *spaces, int64_t began_ns,
		  int64_t uptime_ns)
{
	totals->left = *spaces;
	totals->left_began_ns = began_ns;
	totals->left_ns = uptime_ns;
	totals->freed_since = totals->longest_stall_ns = 0;
}

/*
 * What a concurrent cycle frees hides what is allocated while it runs. That is estimated from the
 * `allocated` bytes in the `interval_ns` before it. All of it is still in the heap afterwards, and
 * nothing is allocated during a stall.
 */
static void estimate_in_cycle(struct totals *totals, const struct jvm_identity *jvm,
			      const struct collection *gc, int64_t allocated, int64_t interval_ns,
			      int64_t cycle_ns)
{
	int64_t estimated_ns = source_sees_cycle_start(jvm)
				       ? min64(cycle_ns, interval_ns * MOST_EXTRAPOLATION)
				       : 0;
	int64_t running_ns = min64(estimated_ns, max64(cycle_ns - totals->longest_stall_ns, 0));
	double estimate = (double)allocated * (double)running_ns / (double)max64(interval_ns, 1);

	add_known(&totals->allocated, max64(min64((int64_t)estimate, gc->after.heap),
					    known_excess(gc->after.heap, gc->before.heap)));
	add_known(&totals->estimated_ns, estimated_ns);
	add_known(&totals->unseen_ns, cycle_ns - estimated_ns);
}

static void take_allocation(struct totals *totals, const struct jvm_identity *jvm,
			    const struct collection *gc, int64_t uptime_ns)
{
	bool is_cycle = gc->kind == GC_CYCLE;
	int64_t began_ns = is_cycle ? known_excess(uptime_ns, gc->duration_ns) : uptime_ns;

	if (traits_of(jvm)->copies_young && gc_kind_is_concurrent(gc->kind)) {
		if (traits_of(jvm)->shares_regions && !is_cycle)
			add_known(&totals->freed_since,
				  known_excess(gc->before.heap, gc->after.heap));
		return;
	}
	/* Most pauses and cancelled cycles have no sizes. A major cycle spans the minor ones. */
	if ((gc_kind_is_concurrent(gc->kind) && !known(gc->after.heap)) ||
	    (is_cycle && known(began_ns) && began_ns < totals->left_began_ns))
		return;

	int64_t allocated = allocated_since(totals, &gc->before);
	int64_t period_ns = known_excess(uptime_ns, totals->left_ns);
	int64_t interval_ns = known_excess(began_ns, totals->left_ns);

	add_known(&totals->allocated, allocated);
	if (known(allocated))
		add_known(&totals->allocated_ns, period_ns);
	if (known(allocated) && is_cycle && known(interval_ns))
		estimate_in_cycle(totals, jvm, gc, allocated, interval_ns, period_ns - interval_ns);
	else if (known(allocated) && is_cycle)
		totals->has_untimed_cycle = true;
	leave(totals, &gc->after, began_ns, uptime_ns);
}

static void take_collection(struct totals *totals, const struct jvm_identity *jvm,
			    const struct collection *gc, int64_t uptime_ns)
{
	totals->collections[gc->kind]++;
	totals->looks[gc->look]++;
	totals->cycles[gc_generation(jvm, gc)] += gc->kind == GC_CYCLE;
	add_known(&totals->paced_ns, gc->paced_ns);
	totals->failures += gc->outcome == OUTCOME_FAILED;
	totals->refusals += gc->outcome == OUTCOME_REFUSED;
	totals->degenerated += gc_is_degenerated(gc);
	add_known(&totals->promoted, gc->promoted);
	totals->promoted_unknown += gc_copies_young(gc) && !known(gc->promoted);
	if (known(gc->pause_ns)) {
		add_known(&totals->pause_ns, gc->pause_ns);
		histogram_add(&totals->pauses, gc->pause_ns);
		totals->last_ns = max64(totals->last_ns, known_sum(uptime_ns, gc->pause_ns));
	} else if (gc->kind != GC_CYCLE && !totals->pauses.count) {
		totals->pause_ns = UNKNOWN;
	}
	take_allocation(totals, jvm, gc, uptime_ns);
}

void totals_take(struct totals *totals, const struct jvm_identity *jvm,
		 const struct observation *observation)
{
	if (!known(totals->first_ns))
		totals->first_ns = observation->uptime_ns;
	if (observation->type != OBSERVED_TRIGGER)
		totals->last_ns = max64(totals->last_ns, observation->uptime_ns);
	switch (observation->type) {
	case OBSERVED_JVM:
		totals->pause_ns = totals_if_seen(0, jvm, EVENT_COLLECTION);
		if (jvm->from_start)
			leave(totals, &(struct spaces){ 0 }, 0, 0);
		break;
	case OBSERVED_GC:
		take_collection(totals, jvm, &observation->gc, observation->uptime_ns);
		break;
	case OBSERVED_SAFEPOINT:
		totals->long_safepoints++;
		totals->last_ns =
			max64(totals->last_ns,
			      known_sum(observation->uptime_ns, observation->safepoint.stopped_ns));
		add_known(&totals->other_safepoint_ns,
			  known_excess(observation->safepoint.stopped_ns,
				       observation->safepoint.gc_ns));
		break;
	case OBSERVED_STALL:
		stall_totals_take(&totals->stalled, &observation->stall);
		totals->longest_stall_ns =
			max64(totals->longest_stall_ns, observation->stall.stalled_ns);
		break;
	case OBSERVED_OUT_OF_MEMORY:
		totals->out_of_memory++;
		break;
	case OBSERVED_LOSS:
		add_known(&totals->lost_events, observation->loss.events);
		add_known(&totals->lost_collections, observation->loss.collections);
		if (observation->loss.pause_ns)
			add_known(&totals->pause_ns, observation->loss.pause_ns);
		totals->left = unknown_spaces;
		break;
	default:
		break;
	}
}

void totals_skip(struct totals *totals, const struct jvm_identity *jvm,
		 const struct observation *observation)
{
	if (observation->type == OBSERVED_GC)
		take_allocation(totals, jvm, &observation->gc, observation->uptime_ns);
	else if (observation->type == OBSERVED_LOSS)
		totals->left = unknown_spaces;
	totals->allocated = UNKNOWN;
	totals->allocated_ns = totals->estimated_ns = totals->unseen_ns = 0;
	totals->has_untimed_cycle = false;
}

int64_t totals_elapsed_ns(const struct totals *totals)
{
	int64_t elapsed_ns = known_excess(totals->last_ns, totals->first_ns);

	/* A log's stamps are rounded, so its pauses can add up to more than this. */
	return known(elapsed_ns) ? max64(elapsed_ns, totals->pause_ns) : UNKNOWN;
}

int64_t totals_allocation_rate(const struct totals *totals)
{
	return per_second(totals->allocated, totals->allocated_ns);
}

int64_t totals_promotion_rate(const struct totals *totals)
{
	return per_second(totals->promoted, totals_elapsed_ns(totals));
}

enum accuracy totals_allocation_accuracy(const struct totals *totals)
{
	if (totals->has_untimed_cycle || totals->unseen_ns > totals->allocated_ns / 10)
		return ACCURACY_LOWER_BOUND;
	return totals->estimated_ns || totals->unseen_ns ? ACCURACY_ESTIMATE : ACCURACY_MEASURED;
}

double totals_promoted_percent(const struct totals *totals)
{
	double percent = percentage(totals->promoted, totals->allocated);

	/* Old also grows by what young held at first, and by PLAB waste. */
	return percent > 100 ? 100 : percent;
}

double totals_gc_percent(const struct totals *totals)
{
	return percentage(totals->pause_ns, totals_elapsed_ns(totals));
}
