// SPDX-License-Identifier: MIT
#include "user/collect/gc_perfdata.h"

#include <stdio.h>

#include "model/events/visibility.h"
#include "user/heap/occupancy.h"
#include "user/util/system.h"

#define MOST_TRIES 3

static void read_tallies(struct poll *poll, const struct counters *counters)
{
	for (int i = 0; i < GC_TALLIES; i++)
		poll->tallies[i] = occupancy_tally(counters, i);
}

static int64_t read_g1(const struct polled *polled, enum jgc_value which)
{
	const struct jgc_fetch *place = &polled->g1.values[which];

	return plausible(process_number(&polled->jvm->process, place->base, place->size));
}

static void read_figures(struct poll *poll, const struct polled *polled)
{
	const struct jvm *jvm = polled->jvm;
	const struct counters *counters = &jvm->counters;
	char name[64];

	counters_text(counters, "sun.gc.cause", poll->cause, sizeof(poll->cause));
	counters_text(counters, "sun.gc.lastCause", poll->last_cause, sizeof(poll->last_cause));
	occupancy_from_counters(&poll->occupancy, jvm);
	poll->threshold = plausible(counters_number(counters, "sun.gc.policy.tenuringThreshold"));
	poll->desired_survivor =
		plausible(counters_number(counters, "sun.gc.policy.desiredSurvivorSize"));
	poll->old_regions_bytes =
		known_product(read_g1(polled, JGC_OLD_REGIONS), jvm->facts.region);
	poll->humongous_bytes =
		known_or(read_g1(polled, JGC_HUMONGOUS_BYTES),
			 known_product(read_g1(polled, JGC_HUMONGOUS_REGIONS), jvm->facts.region));
	poll->ages = (struct age_table){ .known = true };
	for (int age = 1; age < AGES; age++) {
		snprintf(name, sizeof(name), "sun.gc.generation.0.agetable.bytes.%02d", age);
		poll->ages.bytes[age] = plausible(counters_number(counters, name));
		poll->ages.known &= known(poll->ages.bytes[age]);
	}
	for (int i = 0; i < GC_TALLIES; i++) {
		struct poll_record *record = &poll->records[i];

		record->number = polled->has_managers && i < 2
					 ? managers_latest(&polled->managers, jvm, i,
							   &record->before, &record->after)
					 : UNKNOWN;
	}
}

/* Whether the collections that a poll saw are still the latest. */
static bool still_holds(const struct poll *poll, struct counters *counters)
{
	struct poll again;
	bool same = true;

	counters_refresh(counters);
	read_tallies(&again, counters);
	for (int i = 0; i < GC_TALLIES; i++)
		same &= again.tallies[i].begun == poll->tallies[i].begun &&
			again.tallies[i].entry_ns == poll->tallies[i].entry_ns &&
			again.tallies[i].exit_ns == poll->tallies[i].exit_ns;
	return same;
}

void polled_poll(struct polled *polled)
{
	struct counters *counters = &polled->jvm->counters;
	struct poll poll;

	counters_refresh(counters);
	for (int tries = 0; tries < MOST_TRIES; tries++) {
		read_tallies(&poll, counters);
		if (!polls_differ(&polled->polls, &poll))
			return;
		read_figures(&poll, polled);
		if (!still_holds(&poll, counters))
			continue;
		struct observation now = jvm_stamp(polled->jvm, OBSERVED_GC);

		polled->polls.started_at_ns = now.time_ns - now.uptime_ns;
		polls_take(&polled->polls, &poll);
		return;
	}
}

void polled_attach(struct polled *polled, struct jvm *jvm, struct sink sink)
{
	struct jvm_facts *facts = &jvm->facts;

	*polled = (struct polled){ .jvm = jvm };
	polled->has_managers = jvm->depth == DEPTH_SYMBOLS &&
			       collector_is_modelled(facts->collector) &&
			       managers_find(&polled->managers, jvm);
	if (facts->collector == COLLECTOR_G1)
		heap_locate_g1(&polled->g1, &jvm->structs);
	facts->origin = ORIGIN_COUNTERS;
	facts->attach[0] = 0;
	visibility_of_counters(facts, jvm->counters.count, polled->has_managers);
	polled->polls = (struct polls){ .jvm = *facts, .sink = sink };
	read_tallies(&polled->polls.last, &jvm->counters);
	read_figures(&polled->polls.last, polled);
}
