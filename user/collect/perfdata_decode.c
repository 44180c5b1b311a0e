// SPDX-License-Identifier: MIT
#include "user/collect/perfdata_decode.h"

#include <string.h>

#include "model/policy/release.h"
#include "user/collect/gc_decode.h"
#include "user/util/text.h"

/* A collection that begins this soon after another is taken to be in the same safepoint. */
#define SAME_SAFEPOINT_NS (300 * MICROSECOND)
/* G1MixedGCCountTarget, and the young pause before them. */
#define MOST_MIXED 9

enum {
	YOUNG,
	FULL,
	CONCURRENT,
};

/* The latest collection of one sun.gc.collector.N counter. */
struct ended {
	int which;
	int64_t count; /* since the last poll */
	int64_t exit_ns;
	int64_t pause_ns;
};

static int64_t ended_since(const struct gc_counter *last, const struct gc_counter *now)
{
	/* The JVM updates these one after the other, so all must have moved. */
	if (now->exit_ns <= last->exit_ns || now->total_ns <= last->total_ns)
		return 0;
	return max64(now->begun - gc_counter_is_running(now) -
			     (last->begun - gc_counter_is_running(last)),
		     0);
}

bool perfdata_decode_has_new(const struct perfdata_decode *decoder, const struct poll *now)
{
	for (int i = 0; i < GC_COUNTERS; i++)
		if (ended_since(&decoder->last.counters[i], &now->counters[i]))
			return true;
	return false;
}

/* sun.gc.cause is set while the VM operation lasts, and then moves to sun.gc.lastCause. */
static const char *cause_of(const struct poll *now, int64_t exit_ns)
{
	for (int round = 0; round < GC_COUNTERS; round++) {
		for (const struct gc_counter *later = now->counters;
		     later < now->counters + GC_COUNTERS; later++) {
			if (later->entry_ns >= exit_ns &&
			    later->entry_ns < exit_ns + SAME_SAFEPOINT_NS)
				exit_ns = max64(later->exit_ns, later->entry_ns + 1);
		}
	}
	for (int i = 0; i < GC_COUNTERS; i++)
		if (now->counters[i].entry_ns >= exit_ns)
			return "";
	if (strcmp(now->cause, "No GC") != 0)
		return now->cause;
	return strcmp(now->last_cause, "No GC") ? now->last_cause : "";
}

/* GC_KINDS where it cannot be told. */
static enum gc_kind kind_of(const struct perfdata_decode *decoder, const struct poll *now,
			    const struct ended *ended)
{
	const char *cause = cause_of(now, ended->exit_ns);

	if (traits_of(&decoder->jvm)->counters_mix_phases || !known(ended->pause_ns))
		return GC_KINDS;
	if (ended->which == CONCURRENT || !traits_of(&decoder->jvm)->copies_young)
		return GC_PAUSE;
	if (ended->which == YOUNG)
		return GC_YOUNG;
	if (!traits_of(&decoder->jvm)->has_free_lists || known(now->counters[CONCURRENT].begun))
		return GC_FULL;
	/* JDK 8 counts CMS's pauses with the full collections. */
	return !*cause ? GC_KINDS : text_starts(cause, "CMS ") ? GC_PAUSE : GC_FULL;
}

static bool old_is_only_promoted(const struct perfdata_decode *decoder, const struct poll *now,
				 const struct collection *gc)
{
	return gc->after.old >= gc->before.old &&
	       (!traits_of(&decoder->jvm)->shares_regions ||
		(!decoder->may_be_mixed &&
		 !release_has(decoder->jvm.jdk, G1_SURVIVORS_IN_REGIONS) &&
		 now->humongous_bytes == decoder->last.humongous_bytes &&
		 !strstr(gc->cause, "Humongous")));
}

/* Between pauses, old only grows by humongous objects, which fill at least half their regions. */
static int64_t most_humongous_before(const struct perfdata_decode *decoder,
				     const struct collection *gc)
{
	return known_sum(
		decoder->last.humongous_bytes,
		known_product(known_excess(gc->before.old, decoder->last.occupancy.used.old), 2));
}

/* `is_alone`: no other collection has come since the last poll. */
static void fill_young(struct perfdata_decode *decoder, const struct poll *now,
		       struct collection *gc, bool is_last, bool is_alone)
{
	bool has_regions = traits_of(&decoder->jvm)->shares_regions;

	gc->outcome = gc_decode_infer_outcome(
		gc, &decoder->jvm,
		is_alone ? known_sum(now->old_regions_bytes, most_humongous_before(decoder, gc))
			 : UNKNOWN);
	/* Anywhere but on G1, a full collection follows a failure at once. */
	if (!gc->outcome && is_last && !has_regions && !strcmp(now->cause, "No GC"))
		gc->outcome = OUTCOME_OK;
	if (old_is_only_promoted(decoder, now, gc))
		gc->promoted = known_excess(gc->after.old, gc->before.old);
	decoder->may_be_mixed -= decoder->may_be_mixed > 0;
	if (gc_counter_is_running(&now->counters[YOUNG]) ||
	    !(has_regions || gc->outcome == OUTCOME_OK))
		return;
	gc->threshold = now->threshold;
	if (has_regions)
		gc->desired_survivor = now->desired_survivor;
	/* In the oldest G1, the age table's counters are one pause behind. */
	if (!has_regions || !release_has(decoder->jvm.jdk, G1_FIRST_LAYOUT))
		gc->ages = now->ages;
}

static void send_collection(struct perfdata_decode *decoder, const struct poll *now,
			    const struct ended *ended, enum gc_kind kind)
{
	const struct poll_record *record = &now->records[ended->which];
	int64_t begin_ns = known_excess(ended->exit_ns, ended->pause_ns);
	struct observation observation = { OBSERVED_GC, decoder->started_at_ns + begin_ns,
					   begin_ns };
	struct collection *gc = &observation.gc;
	bool is_last = true;

	for (int i = 0; i < GC_COUNTERS; i++)
		is_last &= now->counters[i].entry_ns < ended->exit_ns;
	collection_init(gc, kind);
	gc->pause_ns = gc->duration_ns = ended->pause_ns;
	gc->follows = kind == GC_FULL && begin_ns - decoder->last_exit_ns < SAME_SAFEPOINT_NS;
	if (traits_of(&decoder->jvm)->has_minor_cycles)
		gc->generation = ended->which == YOUNG ? GENERATION_YOUNG : GENERATION_BOTH;
	TEXT_COPY(gc->cause, cause_of(now, ended->exit_ns));
	decoder->last_exit_ns = ended->exit_ns;
	if (kind != GC_PAUSE) {
		gc->capacity = now->occupancy.capacity;
		gc->old_max = now->occupancy.max.old;
		if (known(record->number) &&
		    record->number >= decoder->last.records[ended->which].number + ended->count) {
			gc->before = record->before;
			gc->after = record->after;
		} else if (is_last && !strcmp(now->cause, "No GC")) {
			/* Eden is filling again already. */
			gc->after = now->occupancy.used;
			gc->after.eden = gc->after.heap = UNKNOWN;
		}
	}
	if (kind == GC_YOUNG)
		fill_young(
			decoder, now, gc, is_last,
			is_last && ended->count == 1 &&
				!ended_since(&decoder->last.counters[FULL], &now->counters[FULL]));
	decoder->sink.take(decoder->sink.context, &observation);
}

/* In the order in which they ended. */
static int list_ended(const struct perfdata_decode *decoder, const struct poll *now,
		      struct ended *list)
{
	int count = 0;

	for (int i = 0; i < GC_COUNTERS; i++) {
		const struct gc_counter *last = &decoder->last.counters[i];
		const struct gc_counter *counter = &now->counters[i];
		struct ended ended = { i, ended_since(last, counter), counter->exit_ns, UNKNOWN };
		int at = count;

		if (!ended.count)
			continue;
		if (ended.count == 1)
			ended.pause_ns = counter->total_ns - last->total_ns;
		else if (!gc_counter_is_running(counter))
			ended.pause_ns = counter->exit_ns - counter->entry_ns;
		for (; at && list[at - 1].exit_ns > ended.exit_ns; at--)
			list[at] = list[at - 1];
		list[at] = ended;
		count++;
	}
	return count;
}

void perfdata_decode_take(struct perfdata_decode *decoder, const struct poll *now)
{
	struct ended list[GC_COUNTERS];
	enum gc_kind kinds[GC_COUNTERS];
	int count = list_ended(decoder, now, list);
	struct observation lost = { OBSERVED_LOSS, .uptime_ns = INT64_MAX };

	for (int i = 0; i < count; i++) {
		const struct ended *ended = &list[i];

		kinds[i] = kind_of(decoder, now, ended);
		lost.loss.events += ended->count - (kinds[i] != GC_KINDS);
		lost.loss.pause_ns += now->counters[ended->which].total_ns -
				      decoder->last.counters[ended->which].total_ns -
				      (kinds[i] != GC_KINDS ? ended->pause_ns : 0);
		lost.uptime_ns =
			min64(lost.uptime_ns, ended->exit_ns - known_or(ended->pause_ns, 0));
		if (ended->which == CONCURRENT)
			decoder->may_be_mixed = MOST_MIXED;
	}
	if (lost.loss.events) {
		lost.loss.collections = lost.loss.events;
		if (traits_of(&decoder->jvm)->counters_mix_phases)
			lost.loss.collections = lost.loss.pause_ns = UNKNOWN;
		lost.uptime_ns = max64(lost.uptime_ns, 0);
		lost.time_ns = decoder->started_at_ns + lost.uptime_ns;
		decoder->sink.take(decoder->sink.context, &lost);
	}
	for (int i = 0; i < count; i++)
		if (kinds[i] != GC_KINDS)
			send_collection(decoder, now, &list[i], kinds[i]);
	for (int i = 0; i < count; i++) {
		decoder->last.counters[list[i].which] = now->counters[list[i].which];
		decoder->last.records[list[i].which] = now->records[list[i].which];
	}
	decoder->last.humongous_bytes = now->humongous_bytes;
	decoder->last.occupancy = now->occupancy;
}
