// SPDX-License-Identifier: MIT
#include "model/analysis/class_totals.h"

#include <math.h>
#include <stdio.h>

#include "model/text.h"

/* The threads' counts and the probe's are read a moment apart. */
#define AGREEMENT 0.005

struct class_totals_entry {
	UT_hash_handle hh;
	struct class_totals_row row;
	int64_t reading; /* the latest that it had a part in */
	int64_t latest_bytes;
	int64_t latest_objects;
	char key[]; /* its kind, a thread's id, a space, the name */
};

static struct class_totals_entry *find(const struct class_totals *classes, char *key, size_t size,
				       enum share_kind kind, int64_t tid, const char *name)
{
	struct class_totals_entry *entry;

	snprintf(key, size, "%d:%d %s", kind, (int)tid, name);
	HASH_FIND_STR(classes->entries, key, entry);
	return entry;
}

static struct class_totals_entry *entry_for(struct class_totals *classes, const struct share *share)
{
	char key[sizeof(share->name) + 32];
	int64_t tid = share->tid;
	struct class_totals_entry *entry =
		find(classes, key, sizeof(key), share->kind, tid, share->name);

	if (!entry && HASH_COUNT(classes->entries) >= CLASS_TOTALS_ENTRIES)
		entry = find(classes, key, sizeof(key), share->kind, tid = UNKNOWN, "");
	if (entry)
		return entry;
	entry = calloc(1, sizeof(*entry) + strlen(key) + 1);
	if (!entry)
		return NULL;
	memcpy(entry->key, key, strlen(key) + 1);
	entry->row = (struct class_totals_row){
		strchr(entry->key, ' ') + 1, share->kind, tid, 0, UNKNOWN, UNKNOWN
	};
	HASH_ADD_KEYPTR(hh, classes->entries, entry->key, strlen(key), entry);
	return entry;
}

static int64_t readings_of(const struct class_totals *classes, enum share_kind kind)
{
	return kind == SHARE_PROMOTED ? classes->promotion_readings : classes->alloc_readings;
}

static void take_share(struct class_totals *classes, const struct share *share)
{
	struct class_totals_entry *entry = entry_for(classes, share);

	add_known(&classes->totals[share->kind], share->bytes);
	if (!entry)
		return;
	if (entry->reading != readings_of(classes, share->kind) + 1)
		entry->latest_bytes = entry->latest_objects = 0;
	entry->reading = readings_of(classes, share->kind) + 1;
	add_known(&entry->latest_bytes, share->bytes);
	add_known(&entry->latest_objects, share->objects);
	/* A count that leaves out some of the bytes is none. */
	entry->row.objects =
		entry->row.bytes ? known_sum(entry->row.objects, share->objects) : share->objects;
	add_known(&entry->row.bytes, share->bytes);
	entry->row.largest = max64(entry->row.largest, share->largest);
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
		classes->alloc_readings++;
		classes->may_miss |= reading->may_miss;
		classes->last_interval_ns = reading->interval_ns;
		add_known(&classes->alloc_ns, reading->interval_ns);
		add_known(&classes->samples, reading->samples);
		add_known(&classes->lost, reading->lost);
		return;
	}
	classes->promotion_readings++;
	add_known(&classes->filler, reading->filler);
	add_known(reading->method <= METHOD_READ_IN_PART ? &classes->promoted : &classes->unread,
		  reading->bytes);
}

void class_totals_free(struct class_totals *classes)
{
	HASH_FREE_ALL(classes->entries);
	*classes = (struct class_totals){ 0 };
}

static double percent(int64_t part, int64_t whole)
{
	return whole > 0 ? 100.0 * (double)part / (double)whole : NAN;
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
		list->rows[list->count++] = (struct class_totals_row){ "",
								       SHARE_CLASS,
								       UNKNOWN,
								       .largest = UNKNOWN,
								       .rate = UNKNOWN,
								       .alloc_percent = NAN };
	add_known(&row->bytes, bytes);
	row->objects = UNKNOWN;
	if (span == SPAN_ALL)
		row->rate = per_second(row->bytes, classes->alloc_ns);
	return bytes;
}

struct class_totals_rows class_totals_rows(const struct class_totals *classes, unsigned int kinds,
					   enum span span)
{
	struct class_totals_rows list = { calloc(HASH_COUNT(classes->entries) + 1,
						 sizeof(*list.rows)) };
	char key[THREAD_NAME_BYTES + 32];
	int64_t total = 0;

	for (const struct class_totals_entry *entry = classes->entries; entry && list.rows;
	     entry = entry->hh.next) {
		struct class_totals_row row = entry->row;
		bool is_latest = entry->reading == readings_of(classes, row.kind);

		if (!(kinds & 1U << row.kind) || (span == SPAN_LATEST && !is_latest))
			continue;

		const struct class_totals_entry *allocated =
			find(classes, key, sizeof(key), SHARE_CLASS, UNKNOWN, row.name);

		row.rate = span == SPAN_ALL ? per_second(row.bytes, classes->alloc_ns)
					    : per_second(is_latest * entry->latest_bytes,
							 classes->last_interval_ns);
		/* A class that no sample fell on is rare, and not absent. */
		row.alloc_percent =
			allocated ? percent(allocated->row.bytes, classes->totals[SHARE_CLASS])
				  : NAN;
		if (span == SPAN_LATEST) {
			row.bytes = entry->latest_bytes;
			row.objects = entry->latest_objects;
		}
		add_known(&total, row.bytes);
		list.rows[list.count++] = row;
	}
	if (kinds & 1U << SHARE_CLASS && span != SPAN_LATEST)
		add_known(&total, add_unclassified(classes, &list, span));
	for (size_t i = 0; i < list.count; i++)
		list.rows[i].percent = percent(list.rows[i].bytes, total);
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
