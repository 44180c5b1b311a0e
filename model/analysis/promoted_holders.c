// SPDX-License-Identifier: MIT
/*
 * A snapshot shows what a holder has in the ranges that were filled since the one before. What died
 * in between goes to the holders that are seen to drop objects, by their shares of the latest
 * collection, which has had the least time to lose any.
 */
#include "model/analysis/promoted_holders.h"

#include <errno.h>
#include <math.h>

#include "model/analysis/amount.h"
#include "model/analysis/holder_path.h"

/* Further holders count as unattributed. */
#define MOST_ROWS 4096
/* A holder turns over if it drops one byte for this many that it gains. */
#define DROPPED_ONE_IN 8

/* One row in one snapshot. */
struct change {
	const struct holder *holder; /* NULL if it is not in the snapshot */
	int64_t earlier;	     /* bytes in old, at the previous snapshot */
	int64_t seen;		     /* promoted since, and held */
	int64_t missing;	     /* the most that it can have gained and dropped unseen */
};

static bool lies_within(const struct holder *inner, const struct holder *outer)
{
	return holder_path_continues(inner->path, outer->path);
}

static bool is_related(const struct holder *a, const struct holder *b)
{
	return lies_within(a, b) || lies_within(b, a) || holder_ends_alike(a, b);
}

static int64_t bytes_in_old(const struct holder *holder)
{
	return holder->retained.bytes - holder->tenured[TENURE_NONE];
}

static int64_t bytes_of_unknown_tenure(const struct holder *holder)
{
	return holder->tenured[TENURE_MOVED] + holder->tenured[TENURE_MOVED_LATELY];
}

static bool pair(const struct promoted_holders *totals, struct change *changes,
		 const struct holder *holder,
		 bool (*fit)(const struct holder *, const struct holder *))
{
	for (size_t i = 0; i < totals->rows.count; i++) {
		if (!changes[i].holder && fit(&totals->rows.items[i].holder, holder)) {
			changes[i].holder = holder;
			return true;
		}
	}
	return false;
}

/* Where the snapshot has one holder in place of its parts, it takes over their rows. */
static void merge_parts(struct promoted_holders *totals, const struct change *changes, size_t index)
{
	struct promoted_holder *whole = &totals->rows.items[index];

	for (size_t i = 0; i < totals->rows.count; i++) {
		struct promoted_holder *part = &totals->rows.items[i];

		if (changes[i].holder || !lies_within(&part->holder, changes[index].holder))
			continue;
		whole->promoted += part->promoted;
		whole->estimated += part->estimated;
		whole->first_retained += part->first_retained;
		whole->in_old += part->in_old;
		whole->unwatched += part->unwatched;
		*part = (struct promoted_holder){ part->holder };
	}
}

static void pair_all(struct promoted_holders *totals, const struct heap_summary *summary,
		     struct change *changes, bool *is_paired)
{
	const struct holder *holders = summary->holders.items;
	size_t count = summary->holders.count;

	for (size_t i = 0; i < count; i++)
		is_paired[i] = pair(totals, changes, &holders[i], holder_is_identical);
	for (size_t i = 0; i < count; i++)
		is_paired[i] = is_paired[i] || pair(totals, changes, &holders[i], is_related);
	for (size_t i = 0; i < count && totals->rows.count < MOST_ROWS; i++) {
		const struct holder *holder = &holders[i];
		int64_t before = holder->tenured[TENURE_UNWATCHED] + holder->tenured[TENURE_MOVED];

		if (is_paired[i])
			continue;
		changes[totals->rows.count].holder = holder;
		totals->rows.items[totals->rows.count++] = (struct promoted_holder){
			*holder,
			.first_retained = totals->snapshots ? before : holder->retained.bytes
		};
	}
	for (size_t i = 0; i < totals->rows.count; i++)
		if (changes[i].holder)
			merge_parts(totals, changes, i);
}

static void measure(struct promoted_holder *row, struct change *change,
		    const struct promotion_window *window, bool is_first)
{
	const int64_t *tenured = change->holder->tenured;
	int64_t in_old = bytes_in_old(change->holder);
	int64_t recent = tenured[TENURE_RECENT] + tenured[TENURE_LATEST];
	int64_t moved = is_first ? 0 : tenured[TENURE_MOVED_LATELY];

	change->earlier = row->is_present ? row->in_old : in_old - recent - moved;
	if (!row->is_present)
		row->unwatched = change->earlier - tenured[TENURE_EARLIER];
	/* Of what was moved, as much is new as it takes to explain the holder's growth. */
	change->seen = max64(recent, min64(in_old - change->earlier, recent + moved));

	int64_t dropped = change->earlier + change->seen - in_old;

	row->turns_over = dropped * DROPPED_ONE_IN > change->seen ||
			  (row->turns_over && window->moving_collections);
	/* Of several collections that were seen as one, only the last one's part is sure to be
	 * held. */
	if (window->latest_bytes)
		row->share = fmin((double)tenured[TENURE_LATEST] *
					  (double)max64(window->latest_collections, 1) /
					  (double)window->latest_bytes,
				  1);
	if (row->turns_over)
		change->missing =
			max64((int64_t)(row->share * (double)window->bytes) - change->seen, 0);
}

static void update(struct promoted_holder *row, const struct change *change, int64_t estimated)
{
	static const struct holder absent;
	const struct holder *holder = change->holder ?: &absent;
	int64_t in_old = bytes_in_old(holder);
	int64_t dropped = max64(change->earlier + change->seen + estimated - in_old, 0);
	int64_t least = holder->tenured[TENURE_UNWATCHED];

	row->promoted += change->seen + estimated;
	row->estimated += estimated;
	/* Among moved objects, the oldest count as dropped first. */
	row->unwatched = min64(max64(row->unwatched - dropped, least),
			       least + bytes_of_unknown_tenure(holder));
	row->held = min64(in_old - row->unwatched, row->promoted);
	row->in_old = in_old;
	row->retained = holder->retained.bytes;
	row->is_present = change->holder;
	if (change->holder)
		row->holder = *holder;
}

static void attribute(struct promoted_holders *totals, struct change *changes,
		      const struct promotion_window *window)
{
	struct promoted_holder *rows = totals->rows.items;
	int64_t unseen = window->bytes;
	int64_t missing = 0;

	for (size_t i = 0; i < totals->rows.count; i++) {
		if (changes[i].holder)
			measure(&rows[i], &changes[i], window, !totals->snapshots);
		unseen -= changes[i].seen;
		missing += changes[i].missing;
	}
	/* Holders may have gained more than a moving collection was estimated to promote. */
	totals->promoted += window->bytes - min64(unseen, 0);
	unseen = max64(unseen, 0);

	double part = missing > unseen ? (double)unseen / (double)missing : 1;

	for (size_t i = 0; i < totals->rows.count; i++) {
		int64_t estimated = (int64_t)((double)changes[i].missing * part);

		update(&rows[i], &changes[i], estimated);
		unseen -= estimated;
	}
	totals->unattributed += unseen;
}

static int compare_rows(const void *a, const void *b)
{
	const struct promoted_holder *left = a;
	const struct promoted_holder *right = b;

	return largest_first(left->promoted, right->promoted)
		       ?: compare_holders(&left->holder, &right->holder);
}

int promoted_holders_take(struct promoted_holders *totals, const struct heap_summary *summary,
			  const struct promotion_window *window)
{
	size_t most = totals->rows.count + summary->holders.count + 1;
	struct change *changes = calloc(most, sizeof(*changes));
	bool *is_paired = calloc(most, sizeof(*is_paired));
	int error = changes && is_paired && ARRAY_RESERVE(&totals->rows, most) ? 0 : -ENOMEM;

	if (!error) {
		struct promoted_holder *rows = totals->rows.items;
		size_t kept = 0;

		pair_all(totals, summary, changes, is_paired);
		attribute(totals, changes, window);
		for (size_t i = 0; i < totals->rows.count; i++)
			if (rows[i].is_present || rows[i].promoted)
				rows[kept++] = rows[i];
		totals->rows.count = kept;
		qsort(rows, kept, sizeof(*rows), compare_rows);
		totals->snapshots++;
		totals->moving_collections += window->moving_collections;
	}
	free(changes);
	free(is_paired);
	return error;
}
