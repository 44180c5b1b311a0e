// SPDX-License-Identifier: MIT
#include "model/forecast/leak.h"

#include <math.h>
#include <stdlib.h>
#include <string.h>

#define LEAST_POINTS 5
/* The Mann-Kendall trend test, as a bound on Kendall's tau. */
#define LEAST_TAU 0.8
/* A cache that is filling slows down. A leak's later half keeps this share of the slope. */
#define LEAST_LATE_SLOPE 0.6
/* Less growth than this share of the live size is the JIT and the like settling. */
#define LEAST_GROWTH 0.1

static int compare(const void *a, const void *b)
{
	return (*(const double *)a > *(const double *)b) -
	       (*(const double *)a < *(const double *)b);
}

static double slope(struct live_size from, struct live_size to)
{
	return (to.bytes - from.bytes) / fmax(to.seconds - from.seconds, 1e-9);
}

/* The Theil-Sen estimator: the median slope over all pairs of points. Also gives Kendall's tau. */
static double theil_sen(const struct leak *leak, int first, double *tau)
{
	double slopes[LEAK_POINTS * (LEAK_POINTS - 1) / 2];
	int count = 0;
	int balance = 0;

	for (int a = first; a < leak->count; a++) {
		for (int b = a + 1; b < leak->count; b++) {
			slopes[count] = slope(leak->points[a], leak->points[b]);
			balance += slopes[count++] > 0 ? 1 : -1;
		}
	}
	qsort(slopes, count, sizeof(*slopes), compare);
	*tau = (double)balance / count;
	return slopes[(count - 1) / 2];
}

int leak_rise_start(const struct leak *leak, int at)
{
	while (at > 0 && leak->points[at - 1].bytes < leak->points[at].bytes)
		at--;
	return at;
}

static bool fit(struct leak *leak, int first)
{
	int last = leak->count - 1;
	double tau;
	double late_tau;
	double rate = theil_sen(leak, first, &tau);
	double lately = theil_sen(leak, (int)min64(last - (last - first) / 2, last - 3), &late_tau);
	double overall = slope(leak->points[first], leak->points[last]);

	leak->rate = fmin(rate, lately);
	leak->start = leak->points[leak_rise_start(leak, first)];
	leak->level = leak->points[last];
	return tau >= LEAST_TAU && late_tau >= LEAST_TAU &&
	       lately >= fmax(rate, overall) * LEAST_LATE_SLOPE &&
	       rate * (leak->level.seconds - leak->points[first].seconds) >=
		       leak->level.bytes * LEAST_GROWTH;
}

/* The lower is closer to the live size: the other includes garbage or temporary data. */
static struct live_size lower(struct live_size earlier, struct live_size later)
{
	return later.bytes < earlier.bytes ? later : earlier;
}

static void add(struct leak *leak, struct live_size point)
{
	leak->measured_s = point.seconds;
	leak->points[leak->count] = leak->pending ? lower(leak->points[leak->count], point) : point;
	if (leak->pending++ < leak->merged)
		return;
	leak->pending = 0;
	leak->count++;

	/* The later part alone, for a leak that began after a healthy stretch. */
	leak->rising = leak->count >= LEAST_POINTS &&
		       (fit(leak, leak->count / 6) ||
			(leak->count >= 2 * LEAST_POINTS && fit(leak, leak->count / 2)));
	if (leak->count < LEAK_POINTS)
		return;
	leak->count /= 2;
	for (int at = 0; at < leak->count; at++)
		leak->points[at] = lower(leak->points[2 * at], leak->points[2 * at + 1]);
	leak->merged = 2 * leak->merged + 1;
}

static void end_cycle(struct leak *leak)
{
	if (leak->cycle.is_open && isfinite(leak->cycle.least.bytes))
		add(leak, leak->cycle.least);
	leak->cycle.is_open = false;
}

/*
 * A cycle ends with the second young pause after its last cleanup or mixed one, or else with the
 * next cycle's remark. A log that has only the heap's totals is read after young pauses.
 */
static void take_g1_pause(struct leak *leak, const struct collection *gc, double seconds)
{
	struct old_cycle *cycle = &leak->cycle;
	bool is_remark = !strcmp(gc->phase, "Remark");
	int64_t old = leak_occupancy(gc);

	if (gc->kind == GC_PAUSE && (cycle->has_mixed || is_remark))
		end_cycle(leak);
	if (gc->kind != GC_YOUNG && !cycle->is_open)
		*cycle = (struct old_cycle){ .is_open = true, .least.bytes = INFINITY };
	if (!cycle->is_open)
		return;
	if (known(old))
		cycle->least = lower(cycle->least, (struct live_size){ seconds, (double)old });
	cycle->has_mixed |= gc->kind == GC_MIXED;
	if (gc->kind != GC_YOUNG)
		cycle->awaits_cleanup = is_remark;
	cycle->young_pauses = gc->kind == GC_YOUNG ? cycle->young_pauses + 1 : 0;
	if (cycle->young_pauses == 2 && !cycle->awaits_cleanup)
		end_cycle(leak);
}

/*
 * Generational Shenandoah marks old in a cycle of its own, and evacuates it in the young cycles
 * that follow. The live size is the least that they leave before old has been marked again.
 */
static void take_shenandoah_phase(struct leak *leak, const struct collection *gc, double seconds)
{
	struct old_cycle *cycle = &leak->cycle;

	if (gc->generation == GENERATION_OLD && !strcmp(gc->phase, "Final Mark")) {
		end_cycle(leak);
		*cycle = (struct old_cycle){ .is_open = true, .least.bytes = INFINITY };
	} else if (cycle->is_open && known(gc->after.old)) {
		cycle->least =
			lower(cycle->least, (struct live_size){ seconds, (double)gc->after.old });
	}
}

void leak_take(struct leak *leak, const struct jvm_identity *jvm,
	       const struct observation *observation)
{
	const struct collection *gc = &observation->gc;
	double seconds = (double)observation->uptime_ns / SECOND;
	/* A full collection leaves in young what old has no room for. */
	int64_t live =
		gc->kind == GC_FULL ? known_or(gc->after.heap, gc->after.old) : gc->after.old;

	if (!known(observation->uptime_ns))
		return;
	if (!gc_collects_all_of_old(jvm, gc)) {
		if (traits_of(jvm)->shares_regions)
			take_g1_pause(leak, gc, seconds);
		else if (traits_of(jvm)->can_degenerate)
			take_shenandoah_phase(leak, gc, seconds);
	} else if (known(live)) {
		leak->cycle.is_open = false;
		add(leak, (struct live_size){ seconds, (double)live });
	}
}

double leak_time_left(const struct leak *leak, int64_t limit, int64_t uptime_ns)
{
	if (!leak->rising || !known(limit) || !known(uptime_ns))
		return NAN;
	return fmax(leak->level.seconds + ((double)limit - leak->level.bytes) / leak->rate -
			    (double)uptime_ns / SECOND,
		    0);
}
