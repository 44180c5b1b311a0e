// SPDX-License-Identifier: MIT
#include "model/forecast/stall_risk.h"

#include <math.h>

#define WARNING_PROBABILITY 0.12
/* The weight of the latest cycle in each average. */
#define LATEST_WEIGHT 0.3
/* What remains of a high allocation rate after the time of one cycle. */
#define HIGH_RATE_DECAY 0.9
/* Memory is handed out in pages or regions, so less than this share of the heap is as none. */
#define LEAST_SHARE 0.005
/* Shenandoah keeps this share of the heap for evacuation, unless it is told otherwise. */
#define EVACUATION_RESERVE 0.05
#define LAST_PACING_JDK 25
/* The rate between two cycles is taken to hold for at most this many times as long. */
#define MOST_EXTRAPOLATION 4
/* A failed allocation cancels Shenandoah's cycle, which may end before the thread begins to wait.
 */
#define CANCELLATION_NS (10 * MILLISECOND)

/* A logistic regression on the logarithms of two ratios. docs/stalls.md says how it was fitted. */
struct stall_odds {
	double base;
	double need; /* what the next cycle sees allocated, over what is free */
	double rise; /* of a cycle, over what was still free at the last peak */
};

static const struct stall_odds unpaced_odds = { 0, 2.1, 0.8 };
/* The pacer lets each cycle fill the heap, and slows the threads that would stall. */
static const struct stall_odds paced_odds = { -1.6, 2.0, 0 };
static const struct stall_odds paced_young_odds = { -2.3, 2.0, 0 };

/* What one cycle shows of the allocation since the collection before it. */
struct cycle_use {
	double before; /* allocated until it began */
	double rise;   /* and from then to its peak */
	int64_t peak;
	double period_ns;
};

static struct cycle_use use_of(const struct stall_forecaster *forecaster,
			       const struct jvm_identity *jvm, const struct observation *end)
{
	const struct collection *gc = &end->gc;
	int64_t period_ns = known_excess(end->uptime_ns, forecaster->left_ns);
	double cycle_ns = (double)gc->duration_ns;
	struct cycle_use use = {
		.before = (double)max64(known_excess(gc->before.heap, forecaster->left), 0),
		.peak = max64(gc->peak, max64(gc->before.heap, gc->after.heap)),
		.period_ns = (double)max64(max64(period_ns, gc->duration_ns), MILLISECOND),
	};

	use.rise = (double)(use.peak - gc->before.heap);
	if (!source_sees_cycle_start(jvm)) {
		double in_marking = use.before * cycle_ns / use.period_ns;

		use.before -= in_marking;
		use.rise += in_marking;
	} else if (!known(gc->peak)) {
		double ratio = cycle_ns / fmax(use.period_ns - cycle_ns, 1);

		use.rise =
			fmax(use.rise, fmin(use.before * fmin(ratio, MOST_EXTRAPOLATION),
					    (double)known_excess(jvm->max_heap, gc->before.heap)));
		use.peak = gc->before.heap + (int64_t)use.rise;
	}
	return use;
}

/* The cycles that collect old alone, or that span young ones, say nothing of the next young one. */
static void measure(struct stall_forecaster *forecaster, const struct jvm_identity *jvm,
		    const struct observation *end)
{
	const struct collection *gc = &end->gc;
	int64_t began_ns = known_excess(end->uptime_ns, gc->duration_ns);

	if (gc->generation == GENERATION_OLD || !known(began_ns) ||
	    began_ns < forecaster->began_ns || !known(gc->before.heap) || !known(gc->after.heap))
		return;

	struct cycle_use use = use_of(forecaster, jvm, end);
	double weight = forecaster->measured++ ? LATEST_WEIGHT : 1;

	forecaster->began_ns = began_ns;
	forecaster->peak = use.peak;
	forecaster->has_young |= gc->generation == GENERATION_YOUNG;
	forecaster->rise += weight * (use.rise - forecaster->rise);
	forecaster->cycle_ns += weight * ((double)gc->duration_ns - forecaster->cycle_ns);
	forecaster->allocated += weight * (use.before + use.rise - forecaster->allocated);
	forecaster->allocated_ns += weight * (use.period_ns - forecaster->allocated_ns);

	double cycles = fmax(use.period_ns / fmax(forecaster->cycle_ns, 1), 1);

	forecaster->high_rate = fmax(forecaster->high_rate * pow(HIGH_RATE_DECAY, cycles),
				     forecaster->allocated / forecaster->allocated_ns);
}

static const struct stall_odds *odds_of(const struct stall_forecaster *forecaster,
					const struct jvm_identity *jvm)
{
	if (!traits_of(jvm)->can_degenerate || !known_or(jvm->paces, jvm->jdk <= LAST_PACING_JDK))
		return &unpaced_odds;
	return forecaster->has_young ? &paced_young_odds : &paced_odds;
}

static double probability(const struct stall_forecaster *forecaster, const struct jvm_identity *jvm)
{
	bool is_shenandoah = traits_of(jvm)->can_degenerate;
	const struct stall_odds *odds = odds_of(forecaster, jvm);
	double least = LEAST_SHARE * (double)jvm->max_heap;
	double limit = (double)jvm->max_heap * (is_shenandoah ? 1 - EVACUATION_RESERVE : 1);
	double need = fmax(forecaster->high_rate * forecaster->cycle_ns, 1);
	double free = fmax(limit - (double)forecaster->left, least);
	double rise = fmax(forecaster->rise, least / 2);
	double spare = fmax(limit - (double)forecaster->peak, least);

	return 1 / (1 + exp(-odds->base - odds->need * log(need / free) -
			    odds->rise * log(rise / spare)));
}

static struct stall_risk predict(struct stall_forecaster *forecaster,
				 const struct jvm_identity *jvm)
{
	struct stall_risk risk = { UNKNOWN_STALL_RISK };

	if (!forecaster->measured || jvm->max_heap <= 0 || !known(forecaster->left))
		return risk;
	risk.p_stall = probability(forecaster, jvm);
	risk.free = known_excess(jvm->max_heap, forecaster->left);
	risk.alloc_rate = (int64_t)fmin(forecaster->high_rate * SECOND, (double)PLAUSIBLE_MAX);
	risk.cycle_ns = (int64_t)fmin(forecaster->cycle_ns, (double)PLAUSIBLE_MAX);
	risk.warn = risk.p_stall >= WARNING_PROBABILITY;
	risk.is_new_warning = risk.warn && forecaster->quiet >= STALL_RUN_GAP;
	forecaster->quiet = risk.warn ? 0 : forecaster->quiet + 1;
	return risk;
}

static bool take_collection(struct stall_forecaster *forecaster, const struct jvm_identity *jvm,
			    const struct observation *observation, struct stall_risk *next)
{
	const struct collection *gc = &observation->gc;
	bool is_cycle = gc->kind == GC_CYCLE;

	if (is_cycle)
		measure(forecaster, jvm, observation);
	if (known(gc->after.heap)) {
		forecaster->left = gc->after.heap;
		forecaster->left_ns = known_sum(observation->uptime_ns, max64(gc->pause_ns, 0));
	}
	if (!is_cycle)
		return false;
	*next = predict(forecaster, jvm);
	stall_scorer_take_forecast(&forecaster->scorer, observation->uptime_ns, next->warn);
	return true;
}

static int64_t start_of_stall(const struct jvm_identity *jvm, const struct observation *end)
{
	return known_excess(known_excess(end->uptime_ns, max64(end->stall.stalled_ns, 0)),
			    traits_of(jvm)->can_degenerate ? CANCELLATION_NS : 0);
}

bool stall_forecaster_take(struct stall_forecaster *forecaster, const struct jvm_identity *jvm,
			   const struct observation *observation, struct stall_risk *next)
{
	if (!traits_of(jvm)->compacts_concurrently)
		return false;

	bool is_new = observation->type == OBSERVED_GC &&
		      take_collection(forecaster, jvm, observation, next);

	if (observation->type == OBSERVED_JVM)
		*forecaster = (struct stall_forecaster){ .quiet = STALL_RUN_GAP };
	if (observation->type == OBSERVED_JVM || observation->type == OBSERVED_LOSS)
		forecaster->left = forecaster->left_ns = UNKNOWN;
	if (observation->type == OBSERVED_STALL)
		stall_scorer_take_stall(&forecaster->scorer, start_of_stall(jvm, observation));
	if (observation->is_prelude) {
		stall_scorer_restart(&forecaster->scorer);
		forecaster->quiet = STALL_RUN_GAP;
	}
	return is_new;
}
