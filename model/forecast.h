/* SPDX-License-Identifier: MIT */
/* What the next young collection will promote, and whether old can take it. */
#pragma once

#include "model/observation.h"

#define FORECAST_MEMORY 32

struct forecast {
	int64_t after_seq;
	int64_t promoted;
	int64_t low; /* a 90% range */
	int64_t high;
	int64_t jvm_estimate;
	int64_t headroom;
	double p_failure;
	double p_full;
	double full_in_s;
	bool warn;
};

struct forecaster {
	struct age_table ages;
	int64_t threshold;
	double survival[AGES]; /* the share of each age that outlives one more collection */
	double newborn;	       /* bytes that survive their first collection */
	double survivor_room;
	double expected;
	double errors[FORECAST_MEMORY];
	int64_t samples;
	double interval_s;
	int64_t last_ns;
};

void forecaster_init(struct forecaster *forecaster);

/* Learns from a young, mixed or full collection, and looks ahead to the next young one. */
void forecaster_take(struct forecaster *forecaster, const struct jvm_facts *jvm,
		     const struct observation *observation, const struct average *average,
		     struct forecast *next);
