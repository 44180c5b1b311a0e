// SPDX-License-Identifier: MIT
#include "user/tracer/young_sample.h"

#include <math.h>

#include "user/util/system.h"

/* A batch grows until it takes about this part of the time, as its pages are read together. */
#define WANTED_BATCHES 256
#define MOST_BATCHES 4096
/* Fewer batches than this say nothing of the others. */
#define LEAST_BATCHES 12
/* Of the units or of the time. The first find what many share, so they stand for no others. */
#define PILOT_SHARE 0.2
#define LAST_START_SHARE 0.95
/* A relative standard error at which sampling may end. */
#define GOOD_ERROR 0.01
#define BATCHES_BETWEEN_CHECKS 32
/* Of what is extrapolated. Beyond this error, only what is all but certain counts. */
#define MOST_ERROR 0.5
/* Of the correction for shared targets, as cards are sampled in groups. */
#define NOVELTY_ERROR 0.25
/* Of what is extrapolated from links, some of which may be of a dead chain. */
#define LINKS_ERROR 0.1

struct batch_run {
	const struct young_batch *first;
	const struct young_batch *end;
};

void young_sample_free(struct young_sample *sample)
{
	free(sample->units.items);
	free(sample->batches.items);
}

int64_t young_sample_part_way_ns(int64_t deadline_ns, double share)
{
	int64_t now_ns = clock_ns(CLOCK_THREAD_CPUTIME_ID);

	return now_ns + (int64_t)(share * (double)(deadline_ns - now_ns));
}

void young_sample_begin(struct young_sample *sample, enum unit_kind kind)
{
	sample->kind = kind;
	sample->units.count = sample->batches.count = 0;
}

bool young_sample_add(struct young_sample *sample, struct young_unit unit)
{
	if (!ARRAY_PUSH(&sample->units, unit))
		return false;

	struct young_unit *units = sample->units.items;
	size_t other = (size_t)nrand48(sample->random) % sample->units.count;

	units[sample->units.count - 1] = units[other];
	units[other] = unit;
	return true;
}

static bool is_of_deferred(const struct young_sample *sample)
{
	return sample->kind == UNIT_DEFERRED || sample->kind == UNIT_FENCED;
}

static bool is_fenced(const struct young_sample *sample)
{
	return sample->kind == UNIT_FENCED || sample->kind == UNIT_LINKS;
}

static int make_pending(struct young_sample *sample, const struct young_unit *unit)
{
	struct young_marker *marker = sample->marker;
	int error = 0;

	marker->fence = is_fenced(sample) ? unit->first : NOT_YOUNG;
	if (is_of_deferred(sample))
		return young_marker_resume(marker, unit->first, unit->end);
	if (sample->kind == UNIT_LINKS)
		return young_marker_add_links(marker, unit->first);
	for (size_t i = unit->first; !error && i < unit->end; i++)
		error = young_marker_add(marker, i);
	return error;
}

static int mark_batch(struct young_sample *sample, const struct young_unit *units, size_t count,
		      struct young_batch *batch)
{
	struct young_marker *marker = sample->marker;
	int64_t resumed = marker->resumed;
	int error = 0;

	*batch = (struct young_batch){ 0 };
	for (size_t i = 0; !error && i < count; i++) {
		batch->weight += units[i].weight / (double)count;
		error = make_pending(sample, &units[i]);
	}
	error = error ?: young_marker_run(marker, &batch->found);
	batch->size = is_of_deferred(sample) ? (double)(marker->resumed - resumed) : (double)count;
	batch->entry = marker->entry;
	young_tally_add_all(&sample->estimate->live, &batch->found, 1);
	return error;
}

static double size_of(struct batch_run run)
{
	double size = 0;

	for (const struct young_batch *batch = run.first; batch < run.end; batch++)
		size += batch->weight * batch->size;
	return fmax(size, 1);
}

static double bytes_per_size(struct batch_run run)
{
	double bytes = 0;

	for (const struct young_batch *batch = run.first; batch < run.end; batch++)
		bytes += batch->weight * young_tally_bytes(&batch->found);
	return bytes / size_of(run);
}

static double excess_of(const struct young_batch *batch, double rate)
{
	return batch->weight * (young_tally_bytes(&batch->found) - rate * batch->size);
}

/* Where units share objects, later ones find less. A trend beyond chance counts as an error too. */
static double variance_of_rate(struct batch_run run)
{
	const struct young_batch *middle = run.first + (run.end - run.first) / 2;
	double trend = bytes_per_size((struct batch_run){ run.first, middle }) -
		       bytes_per_size((struct batch_run){ middle, run.end });
	double rate = bytes_per_size(run);
	double size = size_of(run);
	double variance = 0;

	for (const struct young_batch *batch = run.first; batch < run.end; batch++)
		variance += pow(excess_of(batch, rate) / size, 2);
	return fmax(variance, trend * trend - 3 * variance);
}

/*
 * The batch that found most may have met what the whole program shares, so it stands for no other.
 * Returns its excess.
 */
static double drop_outlier(struct young_sample *sample)
{
	struct young_batch *batches = sample->batches.items;
	struct young_batch *outlier = batches;
	double rate =
		bytes_per_size((struct batch_run){ batches, batches + sample->batches.count });

	for (size_t i = 1; i < sample->batches.count; i++)
		if (excess_of(&batches[i], rate) > excess_of(outlier, rate))
			outlier = &batches[i];

	double excess = excess_of(outlier, rate);

	outlier->weight = 0;
	return excess;
}

static double unmarked_size(const struct young_sample *sample, size_t marked_units)
{
	double size = 0;

	for (size_t i = 0; i < sample->units.count; i++) {
		const struct young_unit *unit = &sample->units.items[i];

		if (!is_of_deferred(sample))
			size += (double)unit->weight - (i < marked_units);
		else if (i >= marked_units)
			for (uint64_t at = unit->first; at < unit->end; at += YOUNG_BITS_BYTES)
				size += young_marker_count_deferred(sample->marker, at);
	}
	return size;
}

static void extrapolate(struct young_sample *sample, double unmarked, double novelty)
{
	struct young_estimate *estimate = sample->estimate;

	if (sample->batches.count < LEAST_BATCHES) {
		estimate->is_lower_bound = true;
		return;
	}

	double outlier = drop_outlier(sample);
	struct batch_run run = { sample->batches.items,
				 sample->batches.items + sample->batches.count };
	double novel = novelty * unmarked;
	double bytes = novel * bytes_per_size(run);
	double doubt = sample->kind == UNIT_LINKS ? LINKS_ERROR : NOVELTY_ERROR * (1 - novelty);
	double factor = novel / size_of(run);
	double error = hypot(novel * sqrt(variance_of_rate(run)), doubt * bytes);

	if (error > MOST_ERROR * bytes) {
		estimate->is_lower_bound = true;
		factor *= fmax(1 - error / bytes, 0);
	} else {
		estimate->variance += error * error + pow(factor * outlier / 2, 2);
	}
	for (const struct young_batch *batch = run.first; batch < run.end; batch++) {
		young_tally_add_all(&estimate->live, &batch->found, batch->weight * factor);
		estimate->by_entry.items[batch->entry] +=
			young_tally_bytes(&batch->found) * batch->weight * factor;
	}
	for (size_t i = 0; is_of_deferred(sample) && i < sample->units.count; i++)
		young_marker_skip(sample->marker, sample->units.items[i].first,
				  sample->units.items[i].end);
}

/* Whether more time would neither finish the work nor make the estimate much better. */
static bool is_good_enough(const struct young_sample *sample, double marked_share,
			   double time_share)
{
	size_t count = sample->batches.count;

	if (!count || count % BATCHES_BETWEEN_CHECKS || marked_share >= time_share)
		return false;

	struct batch_run run = { sample->batches.items, sample->batches.items + count };

	return sqrt(variance_of_rate(run)) < GOOD_ERROR * bytes_per_size(run);
}

int young_sample_run(struct young_sample *sample, int64_t deadline_ns, double novelty)
{
	int64_t now_ns = clock_ns(CLOCK_THREAD_CPUTIME_ID);
	int64_t all_ns = deadline_ns - now_ns;
	int64_t batch_ns = all_ns / WANTED_BATCHES;
	int64_t pilot_end_ns = young_sample_part_way_ns(deadline_ns, PILOT_SHARE);
	int64_t last_start_ns = young_sample_part_way_ns(deadline_ns, LAST_START_SHARE);
	int64_t count = (int64_t)sample->units.count;
	int64_t most = is_fenced(sample) ? 1 : count / 4 / LEAST_BATCHES + 1;
	int64_t marked = 0;

	sample->marker->deadline_ns = deadline_ns;
	for (int64_t size = 1;
	     marked < count && now_ns < last_start_ns && sample->batches.count < MOST_BATCHES;) {
		bool is_pilot =
			now_ns < pilot_end_ns && (double)marked < PILOT_SHARE * (double)count;
		int64_t began_ns = now_ns;
		struct young_batch batch;
		int error = mark_batch(sample, sample->units.items + marked, size, &batch);

		if (error)
			return error;
		if (!is_pilot && !ARRAY_PUSH(&sample->batches, batch))
			return -ENOMEM;
		now_ns = clock_ns(CLOCK_THREAD_CPUTIME_ID);
		marked += size;
		if (is_good_enough(sample, (double)marked / (double)count,
				   1 - (double)(deadline_ns - now_ns) / (double)all_ns))
			break;
		size = now_ns - began_ns < batch_ns ? size + size / 4 + 1 : size - size / 4;
		size = min64(size, min64(most, count - marked));
	}

	double unmarked = unmarked_size(sample, marked);

	if (unmarked * novelty > 0)
		extrapolate(sample, unmarked, novelty);
	return 0;
}
