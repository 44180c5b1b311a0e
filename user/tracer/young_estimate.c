// SPDX-License-Identifier: MIT
/*
 * First all is marked that lies on narrow paths from the roots. What the marker defers, as most
 * elements of a large collection, is then taken in units of neighbours, in random order, each with
 * all that it leads to, until the time is up. The units that are left are taken to be like those.
 * References from sampled cards are dealt with in the same way.
 */
#include "user/tracer/young_estimate.h"

#include <math.h>
#include <string.h>

#include "user/tracer/shared_targets.h"
#include "user/util/system.h"

#define UNIT_ENTRIES 16
#define WANTED_UNITS 8192
/* Fewer units than this say nothing of the others. */
#define LEAST_SAMPLE 16
/* Of the correction for shared targets, as cards are sampled in groups. */
#define NOVELTY_ERROR 0.25
/* Shares of the time that is left. */
#define EXACT_SHARE 0.4
#define UNFENCED_SHARE 0.85
/* Of the units or of the time. The first units find what many share, so they stand for no others.
 */
#define PILOT_SHARE 0.2

/* Deferred objects within one granule, or a run of entries. */
struct unit {
	uint64_t first; /* a place, or an index */
	uint64_t end;
	bool has_entries;
	float weight;	/* how many units it stands for */
	uint32_t entry; /* through which it was reached */
	double size; /* 1; or the deferred objects that it had or led to */
	double bytes;
};

struct estimator {
	struct young_marker marker;
	const struct old_references *entries;
	struct young_estimate *estimate;
	ARRAY(struct unit) units;
	double novelty; /* the share of what unmarked units would find that no other of them does */
	unsigned short random[3];
};

/* The units from `first` to `end` stand for all that were not marked. */
struct unit_sample {
	size_t first;
	size_t end;
	struct young_tally weighted;
};

static int64_t part_way_ns(int64_t deadline_ns, double share)
{
	int64_t now_ns = clock_ns(CLOCK_THREAD_CPUTIME_ID);

	return now_ns + (int64_t)(share * (double)(deadline_ns - now_ns));
}

static void add_tally(struct young_tally *sum, const struct young_tally *tally, double factor)
{
	for (int part = 0; part < EDEN_PARTS; part++)
		sum->eden[part] += factor * tally->eden[part];
	for (int age = 0; age < AGES; age++)
		sum->survivors[age] += factor * tally->survivors[age];
}

/* Afterwards the marker's tally is what this added. */
static int run(struct estimator *estimator)
{
	estimator->marker.tally = (struct young_tally){ 0 };

	int error = young_marker_run(&estimator->marker);

	add_tally(&estimator->estimate->live, &estimator->marker.tally, 1);
	return error;
}

static bool add_unit(struct estimator *estimator, struct unit unit)
{
	if (!ARRAY_PUSH(&estimator->units, unit))
		return false;

	struct unit *units = estimator->units.items;
	size_t other = (size_t)nrand48(estimator->random) % estimator->units.count;

	units[estimator->units.count - 1] = units[other];
	units[other] = unit;
	return true;
}

static bool list_granule(struct estimator *estimator, uint64_t granule, int64_t unit_objects)
{
	uint64_t end = granule + YOUNG_GRANULE_BYTES;
	uint64_t first = granule;
	int64_t objects = 0;

	for (uint64_t at = granule; at < end;) {
		bool is_untouched = !estimator->marker.pages->by_index[at / YOUNG_PAGE_BYTES];

		objects += young_marker_count_deferred(&estimator->marker, at);
		at += is_untouched ? YOUNG_PAGE_BYTES : YOUNG_BITS_BYTES;
		if (objects < (at == end ? 1 : unit_objects))
			continue;
		if (!add_unit(estimator, (struct unit){ first, at, .weight = 1 }))
			return false;
		first = at;
		objects = 0;
	}
	return true;
}

static int list_deferred(struct estimator *estimator, int64_t unit_objects)
{
	const struct young_marker *marker = &estimator->marker;

	estimator->units.count = 0;
	estimator->novelty = 1;
	for (size_t i = 0; marker->deferred && i < marker->pages->bottoms.count; i++)
		if (!list_granule(estimator, i * YOUNG_GRANULE_BYTES, unit_objects))
			return -ENOMEM;
	return 0;
}

static int list_sampled_entries(struct estimator *estimator)
{
	const struct old_reference *entries = estimator->entries->list.items;
	size_t count = estimator->entries->list.count;

	estimator->units.count = 0;
	for (size_t next = 0; next < count;) {
		struct unit unit = { next, .has_entries = true, .weight = entries[next].weight };

		while (next < count && next - unit.first < UNIT_ENTRIES &&
		       entries[next].weight == unit.weight)
			unit.end = ++next;
		if (unit.weight > 1 && !add_unit(estimator, unit))
			return -ENOMEM;
	}
	estimator->novelty = shared_targets_novelty(estimator->entries);
	return 0;
}

static int mark_unit(struct estimator *estimator, const struct unit *unit, bool is_fenced)
{
	struct young_marker *marker = &estimator->marker;
	int error = unit->has_entries ? 0 : young_marker_resume(marker, unit->first, unit->end);

	marker->fence = is_fenced ? unit->first : NOT_YOUNG;
	for (size_t i = unit->first; !error && unit->has_entries && i < unit->end; i++)
		error = young_marker_add(marker, i);
	return error ?: run(estimator);
}

static double size_of(const struct unit *units, size_t first, size_t end)
{
	double size = 0;

	for (size_t i = first; i < end; i++)
		size += units[i].weight * units[i].size;
	return size;
}

static double bytes_per_size(const struct unit *units, size_t first, size_t end)
{
	double bytes = 0;

	for (size_t i = first; i < end; i++)
		bytes += units[i].weight * units[i].bytes;
	return bytes / fmax(size_of(units, first, end), 1);
}

static double unmarked_size(const struct estimator *estimator, size_t marked_units)
{
	double size = 0;

	for (size_t i = 0; i < estimator->units.count; i++) {
		const struct unit *unit = &estimator->units.items[i];

		if (unit->has_entries)
			size += (double)unit->weight - (i < marked_units);
		else if (i >= marked_units)
			for (uint64_t at = unit->first; at < unit->end; at += YOUNG_BITS_BYTES)
				size += young_marker_count_deferred(&estimator->marker, at);
	}
	return size;
}

/* Where units share objects, later ones find less. That trend counts as an error too. */
static void extrapolate(struct estimator *estimator, const struct unit_sample *sample)
{
	const struct unit *units = estimator->units.items;
	struct young_estimate *estimate = estimator->estimate;
	double novel = estimator->novelty * unmarked_size(estimator, sample->end);
	double size = size_of(units, sample->first, sample->end);

	if (novel <= 0)
		return;
	if (sample->end < sample->first + LEAST_SAMPLE || size < LEAST_SAMPLE) {
		estimate->is_lower_bound = true;
		return;
	}

	size_t middle = (sample->first + sample->end) / 2;
	double rate = bytes_per_size(units, sample->first, sample->end);
	double trend = bytes_per_size(units, sample->first, middle) -
		       bytes_per_size(units, middle, sample->end);
	double squares = 0;

	for (const struct unit *unit = units + sample->first; unit < units + sample->end; unit++) {
		squares += pow(unit->weight * (unit->bytes - rate * unit->size) / size, 2);
		estimate->by_entry.items[unit->entry] += unit->weight * unit->bytes * novel / size;
	}
	add_tally(&estimate->live, &sample->weighted, novel / size);
	estimate->variance += novel * novel * squares + pow(novel * trend, 2) +
			      pow(NOVELTY_ERROR * (1 - estimator->novelty) * novel * rate, 2);
}

/* -ETIME: one unit led to so much that it was not finished, and nothing was extrapolated. */
static int sample_units(struct estimator *estimator, int64_t deadline_ns, bool is_fenced)
{
	struct unit *units = estimator->units.items;
	size_t count = estimator->units.count;
	int64_t pilot_end_ns = part_way_ns(deadline_ns, PILOT_SHARE);
	int64_t last_start_ns = part_way_ns(deadline_ns, 1 - PILOT_SHARE / 2);
	struct unit_sample sample = { 0 };

	estimator->marker.deadline_ns = deadline_ns;
	while (sample.end < count) {
		int64_t now_ns = clock_ns(CLOCK_THREAD_CPUTIME_ID);
		struct unit *unit = &units[sample.end];

		if (now_ns >= last_start_ns)
			break;

		int64_t resumed = estimator->marker.resumed;
		int error = mark_unit(estimator, unit, is_fenced);

		if (error)
			return error;
		unit->entry = estimator->marker.entry;
		unit->size = unit->has_entries ? 1 : (double)(estimator->marker.resumed - resumed);
		unit->bytes = young_tally_bytes(&estimator->marker.tally);
		if (now_ns < pilot_end_ns && (double)sample.end < PILOT_SHARE * (double)count)
			sample.first++;
		else
			add_tally(&sample.weighted, &estimator->marker.tally, unit->weight);
		sample.end++;
	}
	extrapolate(estimator, &sample);
	return 0;
}

static int mark_narrow_paths(struct estimator *estimator, int64_t deadline_ns)
{
	const struct old_references *entries = estimator->entries;
	struct young_marker *marker = &estimator->marker;
	int error = 0;

	marker->deadline_ns = deadline_ns;
	marker->defers_all_ns = part_way_ns(deadline_ns, EXACT_SHARE);
	for (size_t i = 0; !error && i < entries->list.count; i++)
		if (entries->list.items[i].weight <= 1)
			error = young_marker_add(marker, i);
	error = error ?: run(estimator);
	marker->defers_all_ns = 0;
	return error;
}

static bool has_sampled_entries(const struct old_references *entries)
{
	for (size_t i = 0; i < entries->list.count; i++)
		if (entries->list.items[i].weight > 1)
			return true;
	return false;
}

/* A structure too long to follow leaves a lower bound: what deferred objects lead to nearby. */
static int estimate_unsampled(struct estimator *estimator, int64_t deadline_ns)
{
	int64_t unfenced_ns = part_way_ns(deadline_ns, UNFENCED_SHARE);
	double share = has_sampled_entries(estimator->entries) ? EXACT_SHARE : 1;
	int error = mark_narrow_paths(estimator, unfenced_ns)
		?: list_deferred(estimator, 1 + estimator->marker.deferred / WANTED_UNITS)
		?: sample_units(estimator, part_way_ns(unfenced_ns, share), false);

	if (error != -ETIME)
		return error;
	estimator->estimate->is_lower_bound = true;
	return list_deferred(estimator, INT64_MAX)
		       ?: sample_units(estimator, part_way_ns(deadline_ns, share), true);
}

/* A space has no more live bytes than it has bytes. */
static void limit(struct young_estimate *estimate, const struct young_pages *pages)
{
	struct young_tally eden = estimate->live;
	struct young_tally survivors = estimate->live;
	double before = young_tally_bytes(&estimate->live);

	memset(eden.survivors, 0, sizeof(eden.survivors));
	memset(survivors.eden, 0, sizeof(survivors.eden));
	estimate->live = (struct young_tally){ 0 };
	add_tally(
		&estimate->live, &eden,
		fmin((double)(pages->eden_end - pages->eden_start) / young_tally_bytes(&eden), 1));
	add_tally(&estimate->live, &survivors,
		  fmin((double)pages->eden_start / young_tally_bytes(&survivors), 1));

	double share = fmin(young_tally_bytes(&estimate->live) / before, 1);

	for (size_t i = 0; i < estimate->by_entry.count; i++)
		estimate->by_entry.items[i] *= share;
}

int young_estimate_make(struct young_pages *pages, const struct old_references *entries,
			int64_t deadline_ns, struct young_estimate *estimate)
{
	if (!ARRAY_RESERVE(&estimate->by_entry, entries->list.count + 1))
		return -ENOMEM;
	memset(estimate->by_entry.items, 0, entries->list.count * sizeof(double));
	*estimate = (struct young_estimate){ .by_entry = estimate->by_entry };
	estimate->by_entry.count = entries->list.count;

	int64_t now_ns = clock_ns(CLOCK_THREAD_CPUTIME_ID);
	struct estimator estimator = {
		.marker = { pages, entries, estimate->by_entry.items, NOT_YOUNG },
		.entries = entries,
		.estimate = estimate,
		.random = { now_ns, now_ns >> 16, now_ns >> 32 },
	};
	int error = estimate_unsampled(&estimator, deadline_ns)
		?: list_sampled_entries(&estimator) ?: sample_units(&estimator, deadline_ns, false);
	estimate->is_lower_bound |= error == -ETIME;
	limit(estimate, pages);
	young_marker_free(&estimator.marker);
	free(estimator.units.items);
	return error == -ETIME ? 0 : error;
}
