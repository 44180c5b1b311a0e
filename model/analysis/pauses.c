// SPDX-License-Identifier: MIT
#include "model/analysis/pauses.h"

/* A shorter stretch is judged as if it were this long: G1's mixed pauses come in quick series. */
#define LEAST_STRETCH_NS (20 * SECOND)
/* A safepoint holds at most this many collections. */
#define MOST_IN_SAFEPOINT 8

/* Ends the current pause, and begins the next. */
static void next_pause(struct pauses *pauses, struct instant begin)
{
	struct pause *pause = &pauses->current;
	int64_t length_ns = pause_length_ns(pause);

	if (length_ns >= LONG_PAUSE_NS) {
		if (length_ns > pauses->long_ones.worst_ns)
			pauses->worst = *pause;
		occurrences_add(&pauses->long_ones, period_starting(pause->begin, length_ns),
				length_ns);
	}
	pause->gc_ns = pause->longest.pause_ns = pause->safepoint.stopped_ns = 0;
	pause->begin = begin;
}

/* A source reports a safepoint either before or after the collections in it. */
static bool overlaps(const struct pause *pause, int64_t begin_ns, int64_t length_ns)
{
	return known(begin_ns) && begin_ns - pause->begin.uptime_ns < pause_length_ns(pause) &&
	       pause->begin.uptime_ns - begin_ns < length_ns;
}

static int64_t excess_ns(int64_t paused_ns, int64_t length_ns)
{
	return paused_ns - length_ns / 100 * HIGH_GC_PERCENT;
}

static int64_t stretch_excess_ns(const struct stretch *stretch)
{
	return excess_ns(stretch->pauses.total_ns, stretch_length_ns(stretch));
}

/* One long pause alone makes no busy stretch, so the share must be high without the longest. */
static bool is_busy(const struct stretch *stretch)
{
	int64_t worst_ns = stretch->pauses.worst_ns;

	return excess_ns(stretch->pauses.total_ns - worst_ns,
			 max64(stretch_length_ns(stretch) - worst_ns, LEAST_STRETCH_NS)) >= 0;
}

static void extend_stretch(struct pauses *pauses, struct period period, int64_t pause_ns)
{
	struct stretch *stretch = &pauses->candidate;
	int64_t before_ns =
		known_excess(period.from.uptime_ns, stretch->pauses.period.from.uptime_ns);

	if (!known(before_ns))
		return;
	if (excess_ns(stretch->pauses.total_ns, before_ns) < 0)
		*stretch = (struct stretch){ 0 };
	occurrences_add(&stretch->pauses, period, pause_ns);
	if (is_busy(stretch) && stretch_excess_ns(stretch) >= stretch_excess_ns(&pauses->busiest))
		pauses->busiest = *stretch;
}

static void take_collection(struct pauses *pauses, const struct observation *observation,
			    enum reason reason)
{
	const struct collection *gc = &observation->gc;
	struct period period = period_starting(instant_of(observation), gc->pause_ns);
	struct pause *pause = &pauses->current;

	if (!known(gc->pause_ns)) {
		pauses->unmeasured += gc->kind != GC_CYCLE;
		return;
	}
	if (!gc->follows &&
	    !(pause->safepoint.stopped_ns && overlaps(pause, observation->uptime_ns, gc->pause_ns)))
		next_pause(pauses, period.from);
	add_known(&pause->gc_ns, gc->pause_ns);
	if (gc->pause_ns >= max64(pause->longest.pause_ns, LONG_PAUSE_NS / MOST_IN_SAFEPOINT)) {
		pause->longest = *gc;
		pause->reason = reason;
	}
	occurrences_add(&pauses->by_kind[gc->kind], period, gc->pause_ns);
	extend_stretch(pauses, period, gc->pause_ns);
}

static void take_safepoint(struct pauses *pauses, const struct observation *observation)
{
	const struct safepoint *safepoint = &observation->safepoint;
	struct pause *pause = &pauses->current;

	if (!known(safepoint->stopped_ns))
		return;
	if (pause->safepoint.stopped_ns ||
	    !overlaps(pause, observation->uptime_ns, safepoint->stopped_ns))
		next_pause(pauses, instant_of(observation));
	pause->safepoint = *safepoint;
}

/* Of lost collections only the sum of the pauses may be known. The longest is at least the mean. */
static void take_loss(struct pauses *pauses, const struct observation *observation)
{
	const struct loss *loss = &observation->loss;
	struct period period = period_ending(instant_of(observation), loss->pause_ns);

	if (!loss->collections)
		return;
	if (!known(loss->pause_ns) || !known(loss->collections)) {
		add_known(&pauses->unmeasured, known_or(loss->collections, 1));
		return;
	}
	next_pause(pauses, period.from);
	pauses->current.gc_ns = loss->pause_ns / loss->collections;
	if (loss->pause_ns >= LONG_PAUSE_NS && pauses->current.gc_ns < LONG_PAUSE_NS)
		add_known(&pauses->unmeasured, loss->collections);
	extend_stretch(pauses, period, loss->pause_ns);
}

void pauses_take(struct pauses *pauses, const struct observation *observation,
		 const struct analysis *analysis)
{
	if (observation->type == OBSERVED_GC)
		take_collection(pauses, observation,
				analysis->gc_result.policy_result.why_full.reason);
	if (observation->type == OBSERVED_SAFEPOINT)
		take_safepoint(pauses, observation);
	if (observation->type == OBSERVED_LOSS)
		take_loss(pauses, observation);
	if (observation->type == OBSERVED_END)
		next_pause(pauses, instant_of(observation));
}
