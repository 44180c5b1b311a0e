// SPDX-License-Identifier: MIT
#include "model/analysis/heap_growth.h"

#include "model/analysis/amount.h"
#include "model/analysis/holder_path.h"

/* A snapshot has fewer, unless its recording is damaged. Matching takes the square of this. */
#define MOST_MATCHED 1024
/* A holder is shown, however small, if it has one in this many of all bytes gained. */
#define SHOWN_ONE_IN 20
/* Below one in this many of its parts' later size, how an earlier size is split hardly matters. */
#define NEGLIGIBLE_ONE_IN 10

struct side {
	const struct holder *holders;
	size_t count;
	bool is_matched[MOST_MATCHED];
};

/* A loss of one byte would read as unknown. Sizes are multiples of 8, so it is no real one. */
static int64_t difference(int64_t later, int64_t earlier)
{
	if (!known(later) || !known(earlier))
		return UNKNOWN;
	return later - earlier == UNKNOWN ? 0 : later - earlier;
}

static bool continues(const struct holder *inner, const struct holder *outer)
{
	return holder_path_continues(inner->path, outer->path);
}

static bool is_alike(const struct holder *a, const struct holder *b)
{
	return !strcmp(a->class, b->class) && continues(a, b) && continues(b, a);
}

/* Marks the holders that `fit` the given one, and returns their size; UNKNOWN if there is none. */
static int64_t take(struct side *side, const struct holder *holder,
		    bool (*fit)(const struct holder *, const struct holder *))
{
	int64_t bytes = UNKNOWN;

	for (size_t i = 0; i < side->count; i++) {
		if (side->is_matched[i] || !fit(&side->holders[i], holder))
			continue;
		side->is_matched[i] = true;
		add_known(&bytes, holder_bytes(&side->holders[i]));
	}
	return bytes;
}

/*
 * The earlier snapshot has one holder where the later has its parts. Unless it was small, only
 * their sum is known to have grown, so they become that holder again. Returns whether it has any.
 */
static bool match_parts(struct holder *holders, struct side *later, const struct holder *earlier)
{
	struct side before = *later;
	int64_t bytes = take(later, earlier, continues);
	struct holder whole = *earlier;
	struct holder *first = NULL;

	whole.retained = whole.matching = (struct amount){ UNKNOWN, UNKNOWN };
	whole.growth = difference(bytes, holder_bytes(earlier));
	whole.is_minor = true;
	for (size_t i = 0; i < later->count && bytes > 0; i++) {
		struct holder *part = &holders[i];

		if (before.is_matched[i] == later->is_matched[i])
			continue;
		if (holder_bytes(part) == bytes) {
			part->growth = whole.growth;
		} else if (holder_bytes(earlier) < bytes / NEGLIGIBLE_ONE_IN) {
			part->growth = (int64_t)((double)holder_bytes(part) / (double)bytes *
						 (double)min64(whole.growth, PLAUSIBLE_MAX));
		} else {
			holder_add(&whole, part);
			whole.is_minor &= part->is_minor;
			part->path[0] = 0;
			first = first ?: part;
		}
	}
	if (first)
		*first = whole;
	return known(bytes);
}

static void match_by(struct holder *holders, struct side *later, struct side *earlier,
		     bool (*fit)(const struct holder *, const struct holder *))
{
	for (size_t i = 0; i < later->count; i++) {
		int64_t before = later->is_matched[i] ? UNKNOWN : take(earlier, &holders[i], fit);

		if (known(before)) {
			later->is_matched[i] = true;
			holders[i].growth = difference(holder_bytes(&holders[i]), before);
		}
	}
}

static void match_holders(struct heap_summary *summary, const struct heap_summary *previous,
			  int64_t absent_bytes)
{
	struct holder *holders = summary->holders.items;
	struct side later = { holders, min64(summary->holders.count, MOST_MATCHED) };
	struct side earlier = { previous->holders.items,
				min64(previous->holders.count, MOST_MATCHED) };
	size_t kept = 0;

	for (size_t i = 0; i < later.count; i++)
		holders[i].growth = difference(holder_bytes(&holders[i]), absent_bytes);
	match_by(holders, &later, &earlier, holder_is_identical);
	match_by(holders, &later, &earlier, is_alike);
	match_by(holders, &later, &earlier, continues);
	for (size_t i = 0; i < earlier.count; i++)
		if (!earlier.is_matched[i])
			earlier.is_matched[i] = match_parts(holders, &later, &earlier.holders[i]);
	match_by(holders, &later, &earlier, holder_ends_alike);
	for (size_t i = 0; i < summary->holders.count; i++)
		if (holders[i].path[0])
			holders[kept++] = holders[i];
	summary->holders.count = kept;
}

static int compare_growth(const void *a, const void *b)
{
	const struct holder *left = a;
	const struct holder *right = b;

	/* UNKNOWN is -1: after all that may have grown, and before all that shrank. */
	return largest_first(left->growth, right->growth) ?: compare_holders(left, right);
}

static void show_growing(struct heap_summary *summary)
{
	int64_t gained = 0;

	for (size_t i = 0; i < summary->holders.count; i++)
		add_known(&gained, summary->holders.items[i].growth);
	for (size_t i = 0; i < summary->holders.count; i++)
		if (summary->holders.items[i].growth > gained / SHOWN_ONE_IN)
			summary->holders.items[i].is_minor = false;
}

static int compare_names(const void *a, const void *b)
{
	return strcmp((*(const struct heap_class *const *)a)->name,
		      (*(const struct heap_class *const *)b)->name);
}

/* Without memory, growth stays unknown. */
static void match_classes(struct heap_summary *later, const struct heap_summary *earlier,
			  int64_t absent_bytes)
{
	size_t count = earlier->classes.count;
	const struct heap_class **by_name = calloc(count + 1, sizeof(struct heap_class *));

	if (!by_name)
		return;
	for (size_t i = 0; i < count; i++)
		by_name[i] = &earlier->classes.items[i];
	qsort(by_name, count, sizeof(struct heap_class *), compare_names);
	for (size_t i = 0; i < later->classes.count; i++) {
		struct heap_class *class = &later->classes.items[i];
		const struct heap_class **found =
			bsearch(&class, by_name, count, sizeof(struct heap_class *), compare_names);

		class->growth = difference(class->reachable.bytes,
					   found ? (*found)->reachable.bytes : absent_bytes);
	}
	free(by_name);
}

void heap_growth_rank(struct heap_summary *later, const struct heap_summary *earlier)
{
	int64_t absent_bytes = earlier->totals.reading.quality == HEAP_PARTIAL ? UNKNOWN : 0;

	match_classes(later, earlier, absent_bytes);
	match_holders(later, earlier, absent_bytes);
	show_growing(later);
	if (later->holders.count)
		qsort(later->holders.items, later->holders.count, sizeof(struct holder),
		      compare_growth);
}
