// SPDX-License-Identifier: MIT
#include "model/analysis/class_totals.h"

#include <math.h>
#include <stdio.h>

#include "user/util/text.h"

/* The threads' counts and the probe's are read a moment apart. */
#define AGREEMENT 0.005

struct ledger_entry {
	UT_hash_handle hh;
	struct ledger_row row;
	int64_t reading; /* the latest that it had a part in */
	int64_t latest_bytes;
	int64_t latest_objects;
	char key[]; /* its kind, a thread's id, a space, the name */
};

static struct ledger_entry *find(const struct ledger *ledger, char *key, size_t size,
				 enum share_kind kind, int64_t tid, const char *name)
{
	struct ledger_entry *entry;

	snprintf(key, size, "%d:%d %s", kind, (int)tid, name);
	HASH_FIND_STR(ledger->entries, key, entry);
	return entry;
}

static struct ledger_entry *entry_for(struct ledger *ledger, const struct share *share)
{
	char key[sizeof(share->name) + 32];
	int64_t tid = share->tid;
	struct ledger_entry *entry = find(ledger, key, sizeof(key), share->kind, tid, share->name);

	if (!entry && HASH_COUNT(ledger->entries) >= LEDGER_ENTRIES)
		entry = find(ledger, key, sizeof(key), share->kind, tid = UNKNOWN, "");
	if (entry)
		return entry;
	entry = calloc(1, sizeof(*entry) + strlen(key) + 1);
	if (!entry)
		return NULL;
	memcpy(entry->key, key, strlen(key) + 1);
	entry->row = (struct ledger_row){
		strchr(entry->key, ' ') + 1, share->kind, tid, 0, UNKNOWN, UNKNOWN
	};
	HASH_ADD_KEYPTR(hh, ledger->entries, entry->key, strlen(key), entry);
	return entry;
}

static int64_t readings_of(const struct ledger *ledger, enum share_kind kind)
{
	return kind == SHARE_PROMOTED ? ledger->promotion_readings : ledger->alloc_readings;
}

static void take_share(struct ledger *ledger, const struct share *share)
{
	struct ledger_entry *entry = entry_for(ledger, share);

	tally(&ledger->totals[share->kind], share->bytes);
	if (!entry)
		return;
	if (entry->reading != readings_of(ledger, share->kind) + 1)
		entry->latest_bytes = entry->latest_objects = 0;
	entry->reading = readings_of(ledger, share->kind) + 1;
	tally(&entry->latest_bytes, share->bytes);
	tally(&entry->latest_objects, share->objects);
	/* A count that leaves out some of the bytes is none. */
	entry->row.objects =
		entry->row.bytes ? known_sum(entry->row.objects, share->objects) : share->objects;
	tally(&entry->row.bytes, share->bytes);
	entry->row.largest = max64(entry->row.largest, share->largest);
}

void ledger_take(struct ledger *ledger, const struct observation *observation)
{
	const struct reading *reading = &observation->reading;

	if (observation->type == OBSERVED_SHARE)
		take_share(ledger, &observation->share);
	if (observation->type == OBSERVED_THREAD && observation->thread.cpu_ns > 0) {
		struct share share = { SHARE_CPU, observation->thread.tid,
				       observation->thread.cpu_ns, UNKNOWN, UNKNOWN };

		TEXT_COPY(share.name, observation->thread.name);
		take_share(ledger, &share);
	}
	if (observation->type != OBSERVED_READING)
		return;
	ledger->readings[reading->method]++;
	if (!reading_is_of_promotion(reading)) {
		ledger->alloc_readings++;
		ledger->may_miss |= reading->may_miss;
		ledger->last_interval_ns = reading->interval_ns;
		tally(&ledger->alloc_ns, reading->interval_ns);
		tally(&ledger->samples, reading->samples);
		tally(&ledger->lost, reading->lost);
		return;
	}
	ledger->promotion_readings++;
	tally(&ledger->filler, reading->filler);
	tally(reading->method <= METHOD_READ_IN_PART ? &ledger->promoted : &ledger->unread,
	      reading->bytes);
}

void ledger_free(struct ledger *ledger)
{
	HASH_FREE_ALL(ledger->entries);
	*ledger = (struct ledger){ 0 };
}

static double percent(int64_t part, int64_t whole)
{
	return whole > 0 ? 100.0 * (double)part / (double)whole : NAN;
}

static int compare_rows(const void *a, const void *b)
{
	const struct ledger_row *left = a;
	const struct ledger_row *right = b;

	return (left->bytes < right->bytes) - (left->bytes > right->bytes)
		       ?: strcmp(left->name, right->name);
}

/* What the threads allocated beyond the classes' total joins the row without a name. */
static int64_t add_unclassified(const struct ledger *ledger, struct ledger_rows *list,
				enum span span)
{
	int64_t bytes = known_excess(ledger->totals[SHARE_THREAD], ledger->totals[SHARE_CLASS]);
	struct ledger_row *row = list->rows;

	if (bytes <= 0 || !list->count)
		return 0;
	while (row < list->rows + list->count && (row->kind != SHARE_CLASS || row->name[0]))
		row++;
	if (row == list->rows + list->count)
		list->rows[list->count++] = (struct ledger_row){ "",
								 SHARE_CLASS,
								 UNKNOWN,
								 .largest = UNKNOWN,
								 .rate = UNKNOWN,
								 .alloc_percent = NAN };
	tally(&row->bytes, bytes);
	row->objects = UNKNOWN;
	if (span == SPAN_ALL)
		row->rate = per_second(row->bytes, ledger->alloc_ns);
	return bytes;
}

struct ledger_rows ledger_rows(const struct ledger *ledger, unsigned int kinds, enum span span)
{
	struct ledger_rows list = { calloc(HASH_COUNT(ledger->entries) + 1, sizeof(*list.rows)) };
	char key[THREAD_NAME_BYTES + 32];
	int64_t total = 0;

	for (const struct ledger_entry *entry = ledger->entries; entry && list.rows;
	     entry = entry->hh.next) {
		struct ledger_row row = entry->row;
		bool is_latest = entry->reading == readings_of(ledger, row.kind);

		if (!(kinds & 1U << row.kind) || (span == SPAN_LATEST && !is_latest))
			continue;

		const struct ledger_entry *allocated =
			find(ledger, key, sizeof(key), SHARE_CLASS, UNKNOWN, row.name);

		row.rate = span == SPAN_ALL ? per_second(row.bytes, ledger->alloc_ns)
					    : per_second(is_latest * entry->latest_bytes,
							 ledger->last_interval_ns);
		/* A class that no sample fell on is rare, and not absent. */
		row.alloc_percent =
			allocated ? percent(allocated->row.bytes, ledger->totals[SHARE_CLASS])
				  : NAN;
		if (span == SPAN_LATEST) {
			row.bytes = entry->latest_bytes;
			row.objects = entry->latest_objects;
		}
		tally(&total, row.bytes);
		list.rows[list.count++] = row;
	}
	if (kinds & 1U << SHARE_CLASS && span != SPAN_LATEST)
		tally(&total, add_unclassified(ledger, &list, span));
	for (size_t i = 0; i < list.count; i++)
		list.rows[i].percent = percent(list.rows[i].bytes, total);
	if (list.count)
		qsort(list.rows, list.count, sizeof(*list.rows), compare_rows);
	return list;
}

bool ledger_is_exact(const struct ledger *ledger)
{
	double counted = (double)ledger->totals[SHARE_CLASS];

	return ledger->alloc_readings &&
	       ledger->readings[METHOD_COUNTED] == ledger->alloc_readings && !ledger->lost &&
	       !ledger->may_miss &&
	       counted >= (1 - AGREEMENT) * (double)ledger->totals[SHARE_THREAD];
}
