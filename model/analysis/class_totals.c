// SPDX-License-Identifier: MIT
#include "model/analysis/class_totals.h"

#include <math.h>

#include "model/text.h"

/* The threads' counts and the probe's are read a moment apart. */
#define AGREEMENT 0.005

static struct class_sum *sum_for(struct class_totals *classes, const struct share *share)
{
	struct class_key key =
		class_histogram_name_key(classes->sums, share->kind, share->tid, share->name);

	if (HASH_COUNT(classes->sums) < CLASS_TOTALS_ENTRIES ||
	    class_histogram_get(classes->sums, key))
		return class_histogram_add(&classes->sums, key, share->name, 0);
	key = class_histogram_name_key(classes->sums, share->kind, UNKNOWN, "");
	return class_histogram_add(&classes->sums, key, "", 0);
}

static void take_share(struct class_totals *classes, const struct share *share)
{
	struct class_sum *sum = sum_for(classes, share);
	struct latest_reading *latest =
		share->kind == SHARE_PROMOTED ? &classes->promotion : &classes->allocation;

	add_known(&classes->totals[share->kind], share->bytes);
	class_histogram_count(sum, share->bytes, share->objects, share->largest);
	if (sum && (share->kind == SHARE_CLASS || share->kind == SHARE_PROMOTED))
		class_histogram_count(
			class_histogram_add(&latest->arriving, sum->key, sum->name, 0),
			share->bytes, share->objects, UNKNOWN);
}

static void complete(struct latest_reading *latest)
{
	class_histogram_free(&latest->complete);
	*latest = (struct latest_reading){ latest->arriving };
}

void class_totals_take(struct class_totals *classes, const struct observation *observation)
{
	const struct reading *reading = &observation->reading;

	if (observation->type == OBSERVED_SHARE)
		take_share(classes, &observation->share);
	if (observation->type == OBSERVED_THREAD && observation->thread.cpu_ns > 0) {
		struct share share = { SHARE_CPU, observation->thread.tid,
				       .cpu_ns = observation->thread.cpu_ns, UNKNOWN, UNKNOWN };

		TEXT_COPY(share.name, observation->thread.name);
		take_share(classes, &share);
	}
	if (observation->type != OBSERVED_READING)
		return;
	classes->readings[reading->method]++;
	if (!reading_is_of_promotion(reading)) {
		complete(&classes->allocation);
		classes->alloc_readings++;
		classes->may_miss |= reading->may_miss;
		classes->last_interval_ns = reading->interval_ns;
		add_known(&classes->alloc_ns, reading->interval_ns);
		add_known(&classes->samples, reading->samples);
		add_known(&classes->lost, reading->lost);
		return;
	}
	complete(&classes->promotion);
	add_known(&classes->filler, reading->filler);
	add_known(reading->method == METHOD_READ || reading->method == METHOD_READ_IN_PART
			  ? &classes->promoted
			  : &classes->unread,
		  reading->bytes);
}

void class_totals_free(struct class_totals *classes)
{
	class_histogram_free(&classes->sums);
	class_histogram_free(&classes->allocation.complete);
	class_histogram_free(&classes->allocation.arriving);
	class_histogram_free(&classes->promotion.complete);
	class_histogram_free(&classes->promotion.arriving);
	*classes = (struct class_totals){ 0 };
}

static int compare_rows(const void *a, const void *b)
{
	const struct class_totals_row *left = a;
	const struct class_totals_row *right = b;

	return (left->bytes < right->bytes) - (left->bytes > right->bytes)
		       ?: strcmp(left->name, right->name);
}

/* What the threads allocated beyond the classes' total joins the row without a name. */
static int64_t add_unclassified(const struct class_totals *classes, struct class_totals_rows *list,
				enum span span)
{
	int64_t bytes = known_excess(classes->totals[SHARE_THREAD], classes->totals[SHARE_CLASS]);
	struct class_totals_row *row = list->rows;

	if (bytes <= 0 || !list->count)
		return 0;
	while (row < list->rows + list->count && (row->kind != SHARE_CLASS || row->name[0]))
		row++;
	if (row == list->rows + list->count)
		list->rows[list->count++] = (struct class_totals_row){
			"",
			SHARE_CLASS,
			UNKNOWN,
			.largest = UNKNOWN,
			.rate = UNKNOWN,
			.alloc_percent = NAN,
		};
	add_known(&row->bytes, bytes);
	row->objects = UNKNOWN;
	if (span == SPAN_ALL)
		row->rate = per_second(row->bytes, classes->alloc_ns);
	return bytes;
}

static struct class_totals_row row_of(const struct class_totals *classes,
				      const struct class_sum *sum, enum span span)
{
	const struct class_sum *latest =
		class_histogram_get(classes->allocation.complete, sum->key);
	const struct class_sum *allocated = class_histogram_get(
		classes->sums,
		class_histogram_name_key(classes->sums, SHARE_CLASS, UNKNOWN, sum->name));

	return (struct class_totals_row){
		sum->name,
		(enum share_kind)sum->key.group,
		sum->key.tid,
		{ sum->bytes },
		sum->objects,
		sum->largest,
		span == SPAN_ALL
			? per_second(sum->bytes, classes->alloc_ns)
			: per_second(latest ? latest->bytes : 0, classes->last_interval_ns),
		/* A class without a sample may only be rare, so its share is unknown and not 0. */
		.alloc_percent =
			allocated ? percentage(allocated->bytes, classes->totals[SHARE_CLASS]) : NAN
	};
}

struct class_totals_rows class_totals_rows(const struct class_totals *classes, unsigned int kinds,
					   enum span span)
{
	const struct class_sum *sum =
		span == SPAN_LATEST ? classes->promotion.complete : classes->sums;
	struct class_totals_rows list = { calloc(HASH_COUNT(sum) + 1, sizeof(*list.rows)) };
	int64_t total = 0;

	for (; sum && list.rows; sum = sum->hh.next) {
		if (!(kinds & 1U << sum->key.group))
			continue;
		list.rows[list.count++] = row_of(classes, sum, span);
		add_known(&total, sum->bytes);
	}
	if (kinds & 1U << SHARE_CLASS)
		add_known(&total, add_unclassified(classes, &list, span));
	for (size_t i = 0; i < list.count; i++)
		list.rows[i].percent = percentage(list.rows[i].bytes, total);
	if (list.count)
		qsort(list.rows, list.count, sizeof(*list.rows), compare_rows);
	return list;
}

bool class_totals_is_exact(const struct class_totals *classes)
{
	double counted = (double)classes->totals[SHARE_CLASS];

	return classes->alloc_readings &&
	       classes->readings[METHOD_COUNTED] == classes->alloc_readings && !classes->lost &&
	       !classes->may_miss &&
	       counted >= (1 - AGREEMENT) * (double)classes->totals[SHARE_THREAD];
}
