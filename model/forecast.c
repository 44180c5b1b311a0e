// SPDX-License-Identifier: MIT
#include "model/forecast.h"

#include <math.h>
#include <stdlib.h>

void forecaster_init(struct forecaster *forecaster)
{
	*forecaster = (struct forecaster){ .threshold = UNKNOWN, .last_ns = UNKNOWN };
	for (int age = 0; age < AGES; age++)
		forecaster->survival[age] = 1;
}

static double due(const struct forecaster *forecaster, int64_t from_age, int64_t to_age)
{
	double bytes = 0;

	for (int64_t age = max64(from_age, 1); forecaster->ages.known && age < to_age; age++)
		bytes += (double)forecaster->ages.bytes[age] * forecaster->survival[age];
	return bytes;
}

static void learn(struct forecaster *forecaster, const struct collection *gc)
{
	int64_t threshold = min64(known_or(forecaster->threshold, AGES), AGES);
	double survivors = (double)known_or(ages_from(&gc->ages, 1), gc->after.survivor);

	forecaster->errors[forecaster->samples++ % FORECAST_MEMORY] =
		(double)gc->promoted - forecaster->expected;
	for (int age = 1; gc->ages.known && age < min64(threshold, MAX_AGE); age++)
		if (forecaster->ages.known && forecaster->ages.bytes[age])
			forecaster->survival[age] =
				fmin((double)gc->ages.bytes[age + 1] /
					     (double)forecaster->ages.bytes[age],
				     1);
	forecaster->newborn = fmax(survivors + (double)gc->promoted - due(forecaster, 1, AGES), 0);
	forecaster->survivor_room = fmax(survivors, (double)gc->capacity.survivor);
}

static int compare(const void *a, const void *b)
{
	return (*(const double *)a > *(const double *)b) -
	       (*(const double *)a < *(const double *)b);
}

void forecaster_take(struct forecaster *forecaster, const struct jvm_facts *jvm,
		     const struct observation *observation, const struct average *average,
		     struct forecast *next)
{
	const struct collection *gc = &observation->gc;

	if (gc->outcome == OUTCOME_OK && known(gc->promoted))
		learn(forecaster, gc);
	if (!gc->follows && known(forecaster->last_ns))
		forecaster->interval_s =
			(double)(observation->uptime_ns - forecaster->last_ns) / SECOND;
	forecaster->last_ns = observation->uptime_ns;
	forecaster->ages = gc->ages;
	forecaster->threshold = known_or(gc->threshold, forecaster->threshold);

	int64_t threshold = min64(known_or(forecaster->threshold, AGES), AGES);
	double staying = due(forecaster, 1, threshold) + forecaster->newborn;
	double expected =
		due(forecaster, threshold, AGES) + fmax(staying - forecaster->survivor_room, 0);
	int count = (int)min64(forecaster->samples, FORECAST_MEMORY);
	double outcomes[FORECAST_MEMORY];
	int failing = 0;

	forecaster->expected = expected;
	*next = (struct forecast){
		UNKNOWN, UNKNOWN, UNKNOWN, UNKNOWN, (int64_t)average->mean, gc_headroom(jvm, gc),
		NAN,	 NAN,	  NAN,	   false
	};
	if (!count)
		return;
	for (int i = 0; i < count; i++) {
		outcomes[i] = fmax(expected + forecaster->errors[i], 0);
		failing += outcomes[i] > (double)next->headroom;
	}
	qsort(outcomes, count, sizeof(*outcomes), compare);
	next->promoted = llround(expected);
	next->low = llround(fmin(outcomes[count / 20], expected));
	next->high = llround(fmax(outcomes[count - 1 - count / 20], expected));
	if (!known(next->headroom))
		return;

	bool refused = jvm->collector != COLLECTOR_G1 && average->padded > (float)next->headroom;

	next->p_full = refused ? 1 : (double)failing / count;
	next->p_failure = refused ? 0 : next->p_full;
	next->warn = next->p_failure > 0.5;
	if (average->mean > 0)
		next->full_in_s = forecaster->interval_s * (double)next->headroom / average->mean;
}
