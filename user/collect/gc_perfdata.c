// SPDX-License-Identifier: MIT
#include "user/collect/gc_perfdata.h"

#include <stdio.h>

#include "model/events/visibility.h"
#include "user/heap/occupancy.h"
#include "user/util/system.h"

#define MOST_TRIES 3

static void read_tallies(struct poll *poll, const struct perfdata *counters)
{
	for (int i = 0; i < GC_COUNTERS; i++)
		poll->tallies[i] = occupancy_tally(counters, i);
}

static int64_t read_g1(const struct gc_perfdata *gc_perfdata, enum jgc_value which)
{
	const struct jgc_fetch *place = &gc_perfdata->g1.values[which];

	return plausible(memory_number(gc_perfdata->jvm->memory, place->base, place->size));
}

static void read_figures(struct poll *poll, const struct gc_perfdata *gc_perfdata)
{
	const struct jvm *jvm = gc_perfdata->jvm;
	const struct perfdata *counters = &jvm->counters;
	char name[64];

	perfdata_text(counters, "sun.gc.cause", poll->cause, sizeof(poll->cause));
	perfdata_text(counters, "sun.gc.lastCause", poll->last_cause, sizeof(poll->last_cause));
	occupancy_from_counters(&poll->occupancy, jvm);
	poll->threshold = plausible(perfdata_number(counters, "sun.gc.policy.tenuringThreshold"));
	poll->desired_survivor =
		plausible(perfdata_number(counters, "sun.gc.policy.desiredSurvivorSize"));
	poll->old_regions_bytes =
		known_product(read_g1(gc_perfdata, JGC_OLD_REGIONS), jvm->facts.region);
	poll->humongous_bytes = known_or(
		read_g1(gc_perfdata, JGC_HUMONGOUS_BYTES),
		known_product(read_g1(gc_perfdata, JGC_HUMONGOUS_REGIONS), jvm->facts.region));
	poll->ages = (struct age_table){ .known = true };
	for (int age = 1; age < AGES; age++) {
		snprintf(name, sizeof(name), "sun.gc.generation.0.agetable.bytes.%02d", age);
		poll->ages.bytes[age] = plausible(perfdata_number(counters, name));
		poll->ages.known &= known(poll->ages.bytes[age]);
	}
	for (int i = 0; i < GC_COUNTERS; i++) {
		struct poll_record *record = &poll->records[i];

		record->number = gc_perfdata->has_managers && i < 2
					 ? memory_managers_latest(&gc_perfdata->managers, jvm, i,
								  &record->before, &record->after)
					 : UNKNOWN;
	}
}

/* Whether the collections that a poll saw are still the latest. */
static bool still_holds(const struct poll *poll, struct perfdata *counters)
{
	struct poll again;
	bool same = true;

	perfdata_refresh(counters);
	read_tallies(&again, counters);
	for (int i = 0; i < GC_COUNTERS; i++)
		same &= again.tallies[i].begun == poll->tallies[i].begun &&
			again.tallies[i].entry_ns == poll->tallies[i].entry_ns &&
			again.tallies[i].exit_ns == poll->tallies[i].exit_ns;
	return same;
}

void gc_perfdata_poll(struct gc_perfdata *gc_perfdata)
{
	struct perfdata *counters = &gc_perfdata->jvm->counters;
	struct poll poll;

	perfdata_refresh(counters);
	for (int tries = 0; tries < MOST_TRIES; tries++) {
		read_tallies(&poll, counters);
		if (!perfdata_decode_differ(&gc_perfdata->polls, &poll))
			return;
		read_figures(&poll, gc_perfdata);
		if (!still_holds(&poll, counters))
			continue;
		struct observation now = jvm_stamp(gc_perfdata->jvm, OBSERVED_GC);

		gc_perfdata->polls.started_at_ns = now.time_ns - now.uptime_ns;
		perfdata_decode_take(&gc_perfdata->polls, &poll);
		return;
	}
}

void gc_perfdata_attach(struct gc_perfdata *gc_perfdata, struct jvm *jvm, struct sink sink)
{
	struct jvm_identity *facts = &jvm->facts;

	*gc_perfdata = (struct gc_perfdata){ .jvm = jvm };
	gc_perfdata->has_managers = jvm->depth == DEPTH_SYMBOLS && traits_of(facts)->copies_young &&
				    memory_managers_find(&gc_perfdata->managers, jvm);
	if (facts->collector == COLLECTOR_G1)
		heap_layout_locate_g1(&gc_perfdata->g1, &jvm->vmstructs);
	facts->origin = ORIGIN_COUNTERS;
	facts->attach[0] = 0;
	visibility_of_counters(facts, jvm->counters.count, gc_perfdata->has_managers);
	gc_perfdata->polls = (struct perfdata_decode){ .jvm = *facts, .sink = sink };
	read_tallies(&gc_perfdata->polls.last, &jvm->counters);
	read_figures(&gc_perfdata->polls.last, gc_perfdata);
}
