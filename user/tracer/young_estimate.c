// SPDX-License-Identifier: MIT
/*
 * First all is marked that lies on narrow paths from the roots. What the marker defers, as most
 * elements of a large collection, is then sampled in units, each with all that it leads to. So are
 * the references from sampled cards.
 */
#include "user/tracer/young_estimate.h"

#include <math.h>
#include <string.h>

#include "user/tracer/shared_targets.h"
#include "user/tracer/young_sample.h"
#include "user/util/system.h"

#define ENTRIES_PER_UNIT 16
#define WANTED_UNITS 8192
/* Shares of the time that is left. */
#define SHARE_BEFORE_LOCALS 0.25
#define EXACT_SHARE 0.6
#define UNFENCED_SHARE 0.88

static bool list_granule(struct young_sample *sample, uint64_t granule, int64_t unit_objects)
{
	uint64_t end = granule + YOUNG_GRANULE_BYTES;
	uint64_t first = granule;
	int64_t objects = 0;

	for (uint64_t at = granule; at < end;) {
		bool is_untouched = !sample->marker->pages->by_index[at / YOUNG_PAGE_BYTES];

		objects += young_marker_count_deferred(sample->marker, at);
		at += is_untouched ? YOUNG_PAGE_BYTES : YOUNG_BITS_BYTES;
		if (objects < (at == end ? 1 : unit_objects))
			continue;
		if (!young_sample_add(sample, (struct young_unit){ first, at, 1 }))
			return false;
		first = at;
		objects = 0;
	}
	return true;
}

static int sample_deferred(struct young_sample *sample, enum stratum stratum, int64_t deadline_ns)
{
	struct young_marker *marker = sample->marker;
	bool is_fenced = stratum == OF_BOTH;
	int64_t deferred = is_fenced ? marker->deferred[OF_OTHERS] + marker->deferred[OF_ARRAYS]
				     : marker->deferred[stratum];
	int64_t objects = is_fenced ? INT64_MAX : 1 + deferred / WANTED_UNITS;

	marker->stratum = stratum;
	young_sample_begin(sample, is_fenced ? UNIT_FENCED : UNIT_DEFERRED);
	for (size_t i = 0; deferred && i < marker->pages->bottoms.count; i++)
		if (!list_granule(sample, i * YOUNG_GRANULE_BYTES, objects))
			return -ENOMEM;
	return young_sample_run(sample, deadline_ns, 1);
}

static int sample_entries(struct young_sample *sample, int64_t deadline_ns)
{
	const struct old_references *references = sample->marker->entries;
	const struct old_reference *entries = references->list.items;
	size_t count = references->list.count;

	young_sample_begin(sample, UNIT_ENTRIES);
	for (size_t next = 0; next < count;) {
		struct young_unit unit = { next, .weight = entries[next].weight };

		while (next < count && next - unit.first < ENTRIES_PER_UNIT &&
		       entries[next].weight == unit.weight)
			unit.end = ++next;
		if (unit.weight > 1 && !young_sample_add(sample, unit))
			return -ENOMEM;
	}
	return young_sample_run(sample, deadline_ns, shared_targets_novelty(references));
}

static bool is_untouched(const struct young_pages *pages, uint64_t granule)
{
	for (uint64_t at = granule; at < granule + YOUNG_GRANULE_BYTES; at += YOUNG_PAGE_BYTES)
		if (pages->by_index[at / YOUNG_PAGE_BYTES])
			return false;
	return true;
}

/*
 * A linked list lies in the order of its allocation. So its rest is in the direction in which it
 * was being followed, or between its two ends if it was followed from both.
 */
static int sample_links(struct young_sample *sample, const struct young_chain *chain,
			int64_t deadline_ns)
{
	const struct young_pages *pages = sample->marker->pages;
	uint64_t start = chain->last == chain->lowest ? pages->eden_start : chain->lowest;
	uint64_t end = chain->last == chain->highest ? pages->eden_end : chain->highest;

	young_sample_begin(sample, UNIT_LINKS);
	for (uint64_t at = start - start % YOUNG_GRANULE_BYTES;
	     at + YOUNG_GRANULE_BYTES <= end && at + YOUNG_GRANULE_BYTES <= pages->eden_end;
	     at += YOUNG_GRANULE_BYTES)
		if (is_untouched(pages, at) &&
		    !young_sample_add(sample, (struct young_unit){ at, .weight = 1 }))
			return -ENOMEM;
	return young_sample_run(sample, deadline_ns, 1);
}

static int mark_entries(struct young_sample *sample, size_t first, size_t end)
{
	struct young_marker *marker = sample->marker;
	int error = 0;

	for (size_t i = first; !error && i < end; i++)
		if (marker->entries->list.items[i].weight <= 1)
			error = young_marker_add(marker, i);
	return error ?: young_marker_run(marker, &sample->estimate->live);
}

/* A running thread often points into what a static field holds, and must not be given its bytes. */
static int mark_narrow_paths(struct young_sample *sample, size_t first_local, int64_t deadline_ns)
{
	struct young_marker *marker = sample->marker;

	marker->deadline_ns = deadline_ns;
	marker->defers_all_ns = young_sample_part_way_ns(deadline_ns, EXACT_SHARE);
	marker->pause_ns = young_sample_part_way_ns(deadline_ns, SHARE_BEFORE_LOCALS);

	int error = mark_entries(sample, 0, first_local);

	marker->pause_ns = 0;
	error = error ?: mark_entries(sample, first_local, marker->entries->list.count);
	marker->defers_all_ns = 0;
	return error;
}

/* For a structure that was too long to follow: nothing is followed out of its granule. */
static int sample_fenced(struct young_sample *sample, int64_t deadline_ns)
{
	const struct young_chain *chain = &sample->marker->chain;
	bool has_chain = young_marker_is_in_chain(sample->marker);
	int64_t deferred_ns = young_sample_part_way_ns(deadline_ns, has_chain ? 0.5 : 1);
	int error = sample_deferred(sample, OF_BOTH, deferred_ns);

	sample->estimate->is_lower_bound = true;
	return has_chain && (!error || error == -ETIME) ? sample_links(sample, chain, deadline_ns)
							: error;
}

static bool has_sampled_entries(const struct old_references *entries)
{
	for (size_t i = 0; i < entries->list.count; i++)
		if (entries->list.items[i].weight > 1)
			return true;
	return false;
}

/* Each population has an equal share of the time, and leaves to the others what it does not use. */
static int sample_unfenced(struct young_sample *sample, int64_t deadline_ns)
{
	int others = sample->marker->deferred[OF_OTHERS] > 0;
	int entries = has_sampled_entries(sample->marker->entries);

	return sample_deferred(sample, OF_ARRAYS, young_sample_part_way_ns(deadline_ns, 1.0 / (1 + entries + others)))
		?: sample_entries(sample, young_sample_part_way_ns(deadline_ns, 1.0 / (1 + others)))
		?: sample_deferred(sample, OF_OTHERS, deadline_ns);
}

static int sample_all(struct young_sample *sample, size_t first_local, int64_t deadline_ns)
{
	int64_t unfenced_ns = young_sample_part_way_ns(deadline_ns, UNFENCED_SHARE);
	int error = mark_narrow_paths(sample, first_local, unfenced_ns)
			    ?: sample_unfenced(sample, unfenced_ns);

	if (error == -ETIME)
		error = sample_fenced(sample, deadline_ns);
	return error == -ETIME ? 0 : error;
}

/* A space has no more live bytes than it has bytes. */
static void limit(struct young_estimate *estimate, const struct young_pages *pages)
{
	struct young_tally eden = estimate->live;
	struct young_tally survivors = estimate->live;
	double eden_bytes = (double)(pages->eden_end - pages->eden_start);
	double before = young_tally_bytes(&estimate->live);

	memset(eden.survivors, 0, sizeof(eden.survivors));
	memset(survivors.eden, 0, sizeof(survivors.eden));
	estimate->live = (struct young_tally){ 0 };
	young_tally_add_all(&estimate->live, &eden, fmin(eden_bytes / young_tally_bytes(&eden), 1));
	young_tally_add_all(&estimate->live, &survivors,
			    fmin((double)pages->eden_start / young_tally_bytes(&survivors), 1));

	double share = fmin(young_tally_bytes(&estimate->live) / before, 1);

	for (size_t i = 0; i < estimate->by_entry.count; i++)
		estimate->by_entry.items[i] *= share;
}

int young_estimate_make(struct young_pages *pages, const struct old_references *entries,
			size_t first_local, int64_t deadline_ns, struct young_estimate *estimate)
{
	if (!ARRAY_RESERVE(&estimate->by_entry, entries->list.count + 1))
		return -ENOMEM;
	memset(estimate->by_entry.items, 0, entries->list.count * sizeof(double));
	*estimate = (struct young_estimate){ .by_entry = estimate->by_entry };
	estimate->by_entry.count = entries->list.count;

	int64_t seed = clock_ns(CLOCK_MONOTONIC);
	struct young_marker marker = { pages, entries, estimate->by_entry.items, NOT_YOUNG };
	struct young_sample sample = { &marker, estimate, { seed, seed >> 16, seed >> 32 } };

	/* The marker checks the epoch whenever it checks the time. */
	pages->access->defers_check = true;

	int error = sample_all(&sample, first_local, deadline_ns);

	pages->access->defers_check = false;
	limit(estimate, pages);
	young_sample_free(&sample);
	young_marker_free(&marker);
	return error;
}
