// SPDX-License-Identifier: MIT
#include "user/collect/gc_perfdata.h"

#include <stdio.h>

#include "model/events/visibility.h"
#include "user/heap/occupancy.h"
#include "user/util/system.h"

#define MOST_TRIES 3

static void read_counters(struct poll *poll, const struct perfdata *perfdata)
{
	for (int i = 0; i < GC_COUNTERS; i++)
		poll->counters[i] = occupancy_gc_counter(perfdata, i);
}

static int64_t read_g1(const struct gc_perfdata *gc_perfdata, enum jgc_value which)
{
	const struct jgc_fetch *place = &gc_perfdata->g1.values[which];

	return plausible(memory_number(gc_perfdata->jvm->memory, place->base, place->size));
}

static void read_heap(struct poll *poll, const struct gc_perfdata *gc_perfdata)
{
	const struct jvm *jvm = gc_perfdata->jvm;
	const struct perfdata *perfdata = &jvm->perfdata;
	char name[64];

	perfdata_text(perfdata, "sun.gc.cause", poll->cause, sizeof(poll->cause));
	perfdata_text(perfdata, "sun.gc.lastCause", poll->last_cause, sizeof(poll->last_cause));
	occupancy_from_perfdata(&poll->occupancy, jvm);
	poll->threshold = plausible(perfdata_number(perfdata, "sun.gc.policy.tenuringThreshold"));
	poll->desired_survivor =
		plausible(perfdata_number(perfdata, "sun.gc.policy.desiredSurvivorSize"));
	poll->old_regions_bytes =
		known_product(read_g1(gc_perfdata, JGC_OLD_REGIONS), jvm->identity.region);
	poll->humongous_bytes = known_or(
		read_g1(gc_perfdata, JGC_HUMONGOUS_BYTES),
		known_product(read_g1(gc_perfdata, JGC_HUMONGOUS_REGIONS), jvm->identity.region));
	poll->ages = (struct age_table){ .known = true };
	for (int age = 1; age < AGES; age++) {
		snprintf(name, sizeof(name), "sun.gc.generation.0.agetable.bytes.%02d", age);
		poll->ages.bytes[age] = plausible(perfdata_number(perfdata, name));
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
static bool is_still_latest(const struct poll *poll, struct perfdata *perfdata)
{
	struct poll again;
	bool same = true;

	perfdata_refresh(perfdata);
	read_counters(&again, perfdata);
	for (int i = 0; i < GC_COUNTERS; i++)
		same &= again.counters[i].begun == poll->counters[i].begun &&
			again.counters[i].entry_ns == poll->counters[i].entry_ns &&
			again.counters[i].exit_ns == poll->counters[i].exit_ns;
	return same;
}

void gc_perfdata_poll(struct gc_perfdata *gc_perfdata)
{
	struct perfdata *perfdata = &gc_perfdata->jvm->perfdata;
	struct poll poll;

	perfdata_refresh(perfdata);
	for (int tries = 0; tries < MOST_TRIES; tries++) {
		read_counters(&poll, perfdata);
		if (!perfdata_decode_has_new(&gc_perfdata->decoder, &poll))
			return;
		read_heap(&poll, gc_perfdata);
		if (!is_still_latest(&poll, perfdata))
			continue;

		struct observation now = jvm_stamp(gc_perfdata->jvm, OBSERVED_GC);

		gc_perfdata->decoder.started_at_ns = now.time_ns - now.uptime_ns;
		perfdata_decode_take(&gc_perfdata->decoder, &poll);
		return;
	}
}

void gc_perfdata_attach(struct gc_perfdata *gc_perfdata, struct jvm *jvm, struct sink sink)
{
	struct jvm_identity *identity = &jvm->identity;

	*gc_perfdata = (struct gc_perfdata){ .jvm = jvm };
	gc_perfdata->has_managers = jvm->depth == DEPTH_SYMBOLS &&
				    traits_of(identity)->copies_young &&
				    memory_managers_find(&gc_perfdata->managers, jvm);
	if (traits_of(identity)->shares_regions)
		heap_layout_locate_g1(&gc_perfdata->g1, &jvm->vmstructs);
	identity->origin = ORIGIN_COUNTERS;
	identity->attach[0] = 0;
	visibility_of_counters(identity, jvm->perfdata.count, gc_perfdata->has_managers);
	gc_perfdata->decoder = (struct perfdata_decode){ .jvm = *identity, .sink = sink };
	read_counters(&gc_perfdata->decoder.last, &jvm->perfdata);
	read_heap(&gc_perfdata->decoder.last, gc_perfdata);
}
