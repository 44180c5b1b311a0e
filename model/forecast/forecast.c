// SPDX-License-Identifier: MIT
#include "model/forecast/forecast.h"

#include <math.h>

/* Old's growth is an exponential moving average over about this many collections. */
#define GROWTH_WINDOW 32
/* No look can be counted on if eden fills sooner than this. */
#define LEAST_TIME_FOR_LOOK_S 0.1
/* Nor in less than this many times what the last one took. */
#define LEAST_LOOK_DURATIONS 3
/* Looks are taken to have stopped when this many alarms in a row have waited for one in vain. */
#define MOST_UNLOOKED 2
/* An early look's alarm waits for a later one, unless it is this sure. */
#define EARLY_ALARM_PROBABILITY 0.85
/* History's alarm, if it is this sure, waits only where eden takes this long to fill. */
#define SURE_ALARM_PROBABILITY 0.9
#define AMPLE_TIME_FOR_LOOK_S 0.5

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
	*forecaster = (struct forecaster){ .risk = risk_start, .unlooked = UNKNOWN };
	projection_init(&forecaster->projection);
	promotion_init(&forecaster->promotion, jvm);
	forecaster_forget(forecaster);
}

void forecaster_forget(struct forecaster *forecaster)
{
	forecaster->last_ns = forecaster->last_old = UNKNOWN;
	forecaster->promotion.cohorts.counted = false;
	forecaster->resumed_ns = UNKNOWN;
	forecaster->by_history = no_forecast;
	projection_take(&forecaster->projection, NULL);
	look_risk_take(&forecaster->look_risk, NULL, NULL);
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

static void set_promotion(struct forecast *next, const struct interval *promoted)
{
	next->promoted = in_bytes(promoted->expected);
	next->low = in_bytes(promoted->low);
	next->high = in_bytes(promoted->high);
}

static void track_allocation(struct forecaster *forecaster, const struct observation *observation)
{
	const struct collection *gc = &observation->gc;
	int64_t rate = per_second(gc->before.eden,
				  known_excess(observation->uptime_ns, forecaster->resumed_ns));

	if (rate > 0 && !gc->follows)
		forecaster->allocation_rate = (double)rate;
	forecaster->resumed_ns = known_sum(observation->uptime_ns, gc->pause_ns);
}

static bool expects_look(const struct forecaster *forecaster, double p_failure)
{
	return known(forecaster->unlooked) && forecaster->unlooked < MOST_UNLOOKED &&
	       (p_failure < SURE_ALARM_PROBABILITY ||
		forecaster->promotion.cohorts.usual.eden >
			forecaster->allocation_rate * AMPLE_TIME_FOR_LOOK_S);
}

/* Where looks are being made, history's alarm is left to them: they see what it can only guess. */
static void defer_alarm(struct forecaster *forecaster, struct forecast *next)
{
	if (forecaster->alarm_waits && !forecaster->looks && !forecaster->look_risk.last.follows)
		forecaster->unlooked++;
	forecaster->looks = 0;
	forecaster->alarm_waits =
		next->failure_risk.alarm && expects_look(forecaster, next->failure_risk.p_failure);
	if (forecaster->alarm_waits)
		next->failure_risk.alarm = ALARM_NONE;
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
	next->is_lookahead = next->was_warned = false;
	if (promotion->learned)
		set_promotion(next, &promotion->interval);
	else
		next->promoted = next->low = next->high = UNKNOWN;
	risk_take(&forecaster->risk, jvm, gc, promotion, average, &next->failure_risk);
	next->full_in_s = time_to_full(forecaster, jvm, gc, average, next);

	projection_take(&forecaster->projection, gc);
	track_allocation(forecaster, observation);
	look_risk_take(&forecaster->look_risk, jvm, gc);
	forecaster->by_history = *next;
	defer_alarm(forecaster, next);
}

/* NAN until the rate of allocation is known. */
static double time_to_fill(struct forecaster *forecaster, const struct observation *observation)
{
	const struct lookahead *look = &observation->lookahead;
	const struct young_state *state = &look->latest;
	int64_t so_far = per_second(state->used.eden,
				    known_excess(observation->uptime_ns, forecaster->resumed_ns));
	int64_t lately = per_second(known_excess(state->used.eden, look->traced.used.eden),
				    look->duration_ns);
	double rate = (double)max64(so_far, lately);

	return rate > 0 ? (double)known_excess(state->eden_limit, state->used.eden) / rate : NAN;
}

/* A burst allocates on top of the rate so far, so the more of the rest is live, the sooner it ends.
 */
static bool expects_later_look(const struct lookahead *look, const struct outlook *outlook,
			       double fill_s)
{
	double least_s = fmax(LEAST_TIME_FOR_LOOK_S,
			      LEAST_LOOK_DURATIONS * (double)look->duration_ns / SECOND);

	return outlook->is_early && fill_s * (1 - outlook->growth / outlook->unseen) > least_s;
}

bool forecaster_look(struct forecaster *forecaster, const struct jvm_identity *jvm,
		     const struct observation *observation, const struct average *average,
		     struct forecast *next)
{
	const struct lookahead *look = &observation->lookahead;
	const struct forecast *history = &forecaster->by_history;
	struct failure_risk *failure_risk = &next->failure_risk;
	struct outlook outlook;

	if (!traits_of(jvm)->copies_young ||
	    !projection_look(&forecaster->projection, jvm, &forecaster->promotion, look, &outlook))
		return false;

	double fill_s = time_to_fill(forecaster, observation);
	double elapsed_s =
		(double)known_or(known_excess(observation->uptime_ns, forecaster->last_ns), 0) /
		SECOND;

	forecaster->looks++;
	forecaster->unlooked = 0;
	next->is_lookahead = true;
	next->was_warned |= failure_risk->alarm != ALARM_NONE;
	set_promotion(next, &outlook.promoted);
	look_risk_assess(&forecaster->look_risk, &forecaster->risk, jvm, &look->latest, &outlook,
			 average, failure_risk);
	/* Partial looks can show a danger, but only more room can rule one out. */
	if (isnan(failure_risk->p_failure) ||
	    (!projection_has_whole_look(&forecaster->projection) && !failure_risk->alarm &&
	     history->failure_risk.p_failure > failure_risk->p_failure &&
	     failure_risk->room <= history->failure_risk.room))
		*failure_risk = history->failure_risk;
	if (failure_risk->p_failure < EARLY_ALARM_PROBABILITY &&
	    expects_later_look(look, &outlook, fill_s))
		failure_risk->alarm = ALARM_NONE;
	if (failure_risk->p_full > 0.5)
		next->full_in_s = fill_s;
	else if (!isnan(history->full_in_s))
		next->full_in_s =
			fmax(history->full_in_s - elapsed_s, fill_s + forecaster->interval_s);
	else
		next->full_in_s = NAN;
	return true;
}
