// SPDX-License-Identifier: MIT
#include "model/forecast/forecast.h"

#include <math.h>

/* Old's growth is an exponential moving average over about this many collections. */
#define GROWTH_WINDOW 32

const struct forecast no_forecast = {
	.after_seq = UNKNOWN,
	.promoted = UNKNOWN,
	.low = UNKNOWN,
	.high = UNKNOWN,
	.jvm_estimate = UNKNOWN,
	.failure_risk = { UNKNOWN_RISK },
	.stall_risk = { UNKNOWN_STALL_RISK },
	.full_in_s = NAN,
	.exhausted_in_s = NAN,
	.live_growth = UNKNOWN,
};

void forecaster_init(struct forecaster *forecaster, const struct jvm_identity *jvm)
{
	*forecaster = (struct forecaster){ .risk = risk_start };
	promotion_init(&forecaster->promotion, jvm);
	forecaster_forget(forecaster);
}

void forecaster_forget(struct forecaster *forecaster)
{
	forecaster->last_ns = forecaster->last_old = UNKNOWN;
	forecaster->promotion.cohorts.counted = false;
}

static void track_growth(struct forecaster *forecaster, const struct observation *observation)
{
	const struct collection *gc = &observation->gc;
	int64_t interval_ns = known_excess(observation->uptime_ns, forecaster->last_ns);
	int64_t growth = known_excess(gc->after.old, forecaster->last_old);

	if (gc->outcome == OUTCOME_OK && known(interval_ns) && known(growth)) {
		double memory = (double)min64(++forecaster->growth_samples, GROWTH_WINDOW);

		forecaster->interval_s +=
			((double)interval_ns / SECOND - forecaster->interval_s) / memory;
		forecaster->growth += ((double)growth - forecaster->growth) / memory;
	}
	forecaster->last_ns = observation->uptime_ns;
	forecaster->last_old = gc->after.old;
}

/* CMS and G1 free old as they go, so they come to a full collection by a failure or a leak. */
static double time_to_full(const struct forecaster *forecaster, const struct jvm_identity *jvm,
			   const struct collection *gc, const struct average *average,
			   const struct forecast *next)
{
	int64_t room = known_excess(gc->capacity.old, gc->after.old);

	if (!forecaster->growth_samples)
		return NAN;
	if (next->failure_risk.p_full > 0.5)
		return forecaster->interval_s;
	if (traits_of(jvm)->marks_concurrently)
		return next->exhausted_in_s;
	if (!release_has(jvm->jdk, rules_of(jvm)->grows_with_full))
		room = next->failure_risk.room;
	if (!known(room) || forecaster->growth < 1)
		return NAN;
	return forecaster->interval_s *
	       (1 + ceil(fmax((double)room - average->padded, 0) / forecaster->growth));
}

static int64_t in_bytes(float bytes)
{
	return (int64_t)(minf(bytes, (float)PLAUSIBLE_MAX / 2) + 0.5F);
}

void forecaster_take(struct forecaster *forecaster, const struct jvm_identity *jvm,
		     const struct observation *observation, const struct average *average,
		     struct forecast *next)
{
	const struct collection *gc = &observation->gc;
	const struct promotion *promotion = &forecaster->promotion;
	bool has_generations = traits_of(jvm)->copies_young;
	int64_t used = leak_occupancy(gc);
	int64_t limit = known_sum(used, has_generations ? risk_headroom(&forecaster->risk, jvm, gc)
							: gc_headroom(jvm, gc));

	leak_take(&forecaster->leak, jvm, observation);
	if (known(limit)) {
		next->exhausted_in_s =
			leak_time_left(&forecaster->leak, limit, observation->uptime_ns);
		next->live_growth = isnan(next->exhausted_in_s)
					    ? UNKNOWN
					    : in_bytes((float)forecaster->leak.rate);
	}
	if (!has_generations || gc_kind_is_concurrent(gc->kind))
		return;
	promotion_take(&forecaster->promotion, jvm, gc, average->mean);
	track_growth(forecaster, observation);
	next->jvm_estimate = average->known || average->count ? in_bytes(average->mean) : UNKNOWN;
	if (promotion->learned) {
		next->promoted = in_bytes(promotion->expected);
		next->low = in_bytes(promotion->low);
		next->high = in_bytes(promotion->high);
	}
	risk_take(&forecaster->risk, jvm, gc, promotion, average, &next->failure_risk);
	next->full_in_s = time_to_full(forecaster, jvm, gc, average, next);
}
