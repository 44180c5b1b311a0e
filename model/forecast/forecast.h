/* SPDX-License-Identifier: MIT */
/* What the next young collection will promote, whether old can take it, and for how long. */
#pragma once

#include "model/forecast/leak.h"
#include "model/forecast/look_risk.h"
#include "model/forecast/stall_risk.h"

struct forecast {
	int64_t after_seq;
	int64_t promoted;
	int64_t low; /* a 90% range */
	int64_t high;
	int64_t jvm_estimate;
	struct failure_risk failure_risk;
	struct stall_risk stall_risk; /* ZGC and Shenandoah */
	double full_in_s;
	double exhausted_in_s;
	int64_t live_growth; /* bytes a second */
	bool is_lookahead;   /* made between collections, from the heap itself */
	bool was_warned;     /* an earlier forecast of the same collection raised an alarm */
};

struct forecaster {
	struct promotion promotion;
	struct risk risk;
	struct leak leak;
	double interval_s; /* between young collections */
	double growth;	   /* of old, from one to the next */
	int64_t growth_samples;
	int64_t last_ns;
	int64_t last_old;

	struct projection projection;
	struct look_risk look_risk;
	struct forecast by_history;
	double allocation_rate; /* in eden, in bytes a second */
	int64_t resumed_ns;	/* when the last pause ended */
	int64_t looks;		/* since the last collection */
	int64_t unlooked; /* alarms that waited for a look in vain, in a row; UNKNOWN before any
			     look */
	bool alarm_waits;
};

extern const struct forecast no_forecast;

static inline bool forecast_warns(const struct forecast *forecast)
{
	return forecast->failure_risk.alarm != ALARM_NONE || forecast->stall_risk.warn;
}

void forecaster_init(struct forecaster *forecaster, const struct jvm_identity *jvm);

/*
 * Learns from any collection. After a young, mixed or full one of a modelled collector, it also
 * predicts the next young one; after the others it only updates the leak's trend.
 */
void forecaster_take(struct forecaster *forecaster, const struct jvm_identity *jvm,
		     const struct observation *observation, const struct average *average,
		     struct forecast *next);

/* Replaces `next` with a forecast from an OBSERVED_LOOKAHEAD. False if that is too incomplete. */
bool forecaster_look(struct forecaster *forecaster, const struct jvm_identity *jvm,
		     const struct observation *observation, const struct average *average,
		     struct forecast *next);

/* After lost collections. */
void forecaster_forget(struct forecaster *forecaster);
