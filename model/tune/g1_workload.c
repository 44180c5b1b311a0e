// SPDX-License-Identifier: MIT
#include "model/tune/g1_workload.h"

/* Marking takes about this much longer than the rebuilding of remembered sets after it. */
#define MARK_OVER_REBUILD 1.5
/* The most that the objects of the class data archive take. */
#define ARCHIVE_REGIONS 2

static void start(struct g1_workload *g1, const struct jvm_identity *jvm,
		  const struct collection *gc, int64_t uptime_ns)
{
	int64_t old = known_or(gc->before.old, 0) - known_or(gc->before.humongous, 0);
	bool is_first = gc->before.survivor <= 0 && old <= ARCHIVE_REGIONS * max64(jvm->region, MB);

	g1->earlier_ns = jvm->from_start || is_first ? 0 : uptime_ns;
	g1->least_heap = g1->first_heap = known_or(gc->capacity.heap, jvm->max_heap);
	g1->first_humongous = known_or(gc->before.humongous, 0);
	g1->end_ns = g1->humongous = UNKNOWN;
}

static void keep_step(struct g1_workload *g1, struct humongous_step step)
{
	struct humongous_step *longest = g1->steps;

	if (g1->step_count < HUMONGOUS_STEPS) {
		g1->steps[g1->step_count++] = step;
		return;
	}
	for (int i = 1; i < HUMONGOUS_STEPS; i++)
		longest = g1->steps[i].ns > longest->ns ? &g1->steps[i] : longest;
	if (step.ns < longest->ns)
		*longest = step;
}

static void take_humongous(struct g1_workload *g1, const struct collection *gc, double mutator_ns)
{
	double grown = (double)known_or(known_excess(gc->before.humongous, g1->humongous), 0);
	double freed = (double)known_or(known_excess(gc->before.humongous, gc->after.humongous), 0);

	if (grown > 0 && mutator_ns >= 0)
		keep_step(g1, (struct humongous_step){ grown, mutator_ns });
	g1->humongous_allocated += grown;
	g1->humongous_freed += freed;
	g1->humongous_freed_early += gc_copies_young(gc) ? freed : 0;
	g1->interval.humongous_allocated += (float)grown;
	g1->interval.freed_humongous |= freed > 0;
	g1->humongous = known_or(gc->after.humongous, g1->humongous);
	g1->interval.humongous = (float)known_or(g1->humongous, 0);
}

static void take_slack(struct g1_workload *g1, const struct collection *gc, int64_t region)
{
	int64_t in_use = known_excess(gc->capacity.heap, gc->after.free);

	if (!known(in_use) || !known(gc->after.old) || !known(gc->after.survivor) || region <= 0)
		return;

	int64_t needed = divide_up(gc->after.old, region) + divide_up(gc->after.survivor, region);

	g1->slack_regions += (double)min64(max64(in_use / region - needed, 0), ARCHIVE_REGIONS);
	g1->slack_samples++;
}

static double old_freed(const struct collection *gc)
{
	int64_t humongous = known_excess(gc->before.humongous, gc->after.humongous);
	int64_t freed = known_or(known_excess(gc->before.old, gc->after.old),
				 known_excess(gc->before.heap, gc->after.heap));

	return (double)max64(freed - known_or(humongous, 0), 0);
}

/* Nothing says which pause started marking: it is the one before Remark, or an earlier one. */
static void take_marking_pause(struct g1_workload *g1, const struct collection *gc,
			       double mutator_ns)
{
	g1->marking_pause_ns += (double)known_or(gc->pause_ns, 0);
	g1->freed_by_marking += old_freed(gc);
	if (!strcasestr(gc->phase, "cleanup")) {
		g1->before_remark_ns = mutator_ns;
		return;
	}
	g1->markings++;
	if (isnan(mutator_ns))
		return;
	g1->timed_markings++;
	g1->marking_ns += fmax(g1->before_remark_ns, MARK_OVER_REBUILD * mutator_ns) + mutator_ns;
}

static void take_pause(struct g1_workload *g1, const struct collection *gc, int64_t start_ns)
{
	int64_t since_ns = gc->follows ? 0 : known_excess(start_ns, g1->end_ns);
	double mutator_ns = known(since_ns) ? (double)since_ns : NAN;

	g1->end_ns = known_sum(start_ns, known_or(gc->pause_ns, 0));
	g1->least_heap = min64(g1->least_heap, known_or(gc->capacity.heap, g1->least_heap));
	g1->most_heap = max64(g1->most_heap, gc->capacity.heap);
	g1->interval.mutator_ns += (float)mutator_ns;
	g1->interval.survivor = (float)known_or(gc->after.survivor, 0);
	g1->interval.failed |= gc->outcome == OUTCOME_FAILED;
	g1->interval.is_plain = gc->kind == GC_YOUNG && gc->outcome != OUTCOME_FAILED;
	take_humongous(g1, gc, mutator_ns);
	if (gc->kind == GC_PAUSE)
		take_marking_pause(g1, gc, mutator_ns);
	if (gc->kind == GC_MIXED)
		g1->freed_by_mixing += old_freed(gc);
}

static void take_live_set(struct g1_workload *g1, const struct live_set *set, int64_t region)
{
	for (int bin = 0; bin < LIVENESS_BINS && !set->is_partial; bin++) {
		double garbage = (double)known_or(known_product(set->regions[bin], region), 0) *
				 (1 - (bin + 0.5) / LIVENESS_BINS);

		g1->garbage += garbage;
		g1->garbage_apart += bin ? 0 : garbage;
	}
}

void g1_workload_take(struct g1_workload *g1, const struct jvm_identity *jvm,
		      const struct observation *observation)
{
	const struct collection *gc = &observation->gc;

	if (observation->type == OBSERVED_LOSS)
		g1->end_ns = g1->humongous = UNKNOWN;
	if (observation->type == OBSERVED_LIVE_SET)
		take_live_set(g1, &observation->live_set, jvm->region);
	if (observation->type != OBSERVED_GC || gc->kind == GC_CYCLE)
		return;
	if (!g1->pauses++)
		start(g1, jvm, gc, observation->uptime_ns);
	if (g1->has_collected && !gc->follows)
		g1->interval = (struct g1_interval){ 0 };
	g1->has_collected = gc->kind != GC_PAUSE;
	take_slack(g1, gc, jvm->region);
	take_pause(g1, gc, known_or(observation->uptime_ns, observation->time_ns));
}
