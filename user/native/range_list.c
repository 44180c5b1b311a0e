// SPDX-License-Identifier: MIT
#include "user/native/range_list.h"

#include "model/array.h"

bool range_list_add(struct range_list *list, uint64_t start, uint64_t end)
{
	return ARRAY_PUSH(list, (struct address_range){ start, end });
}

bool range_list_add_all(struct range_list *list, const struct range_list *more)
{
	for (size_t i = 0; i < more->count; i++)
		if (!ARRAY_PUSH(list, more->items[i]))
			return false;
	return true;
}

int64_t range_list_bytes(const struct range_list *list)
{
	uint64_t bytes = 0;

	for (size_t i = 0; i < list->count; i++)
		bytes += list->items[i].end - list->items[i].start;
	return plausible(bytes);
}

static int by_start(const void *left, const void *right)
{
	const struct address_range *a = left;
	const struct address_range *b = right;

	return (a->start > b->start) - (a->start < b->start);
}

void range_list_order(struct range_list *list)
{
	uint64_t covered = 0;
	size_t kept = 0;

	if (list->count)
		qsort(list->items, list->count, sizeof(*list->items), by_start);
	for (size_t i = 0; i < list->count; i++) {
		struct address_range range = list->items[i];

		if (range.start < covered)
			range.start = covered;
		if (range.start >= range.end)
			continue;
		list->items[kept++] = range;
		covered = range.end;
	}
	list->count = kept;
}

const struct address_range *range_list_from(const struct range_list *list, uint64_t address)
{
	size_t low = 0;

	for (size_t high = list->count; low < high;) {
		size_t middle = low + (high - low) / 2;

		if (list->items[middle].end <= address)
			low = middle + 1;
		else
			high = middle;
	}
	return low < list->count ? &list->items[low] : NULL;
}

const struct address_range *range_list_find(const struct range_list *list, uint64_t address)
{
	const struct address_range *range = range_list_from(list, address);

	return range && range->start <= address ? range : NULL;
}

static bool add_or_extend(struct range_list *list, uint64_t start, uint64_t end)
{
	if (!list->count || list->items[list->count - 1].end != start)
		return range_list_add(list, start, end);
	list->items[list->count - 1].end = end;
	return true;
}

bool range_list_subtract(struct range_list *rest, const struct range_list *all,
			 const struct range_list *taken)
{
	rest->count = 0;
	for (size_t i = 0; i < all->count; i++) {
		uint64_t end = all->items[i].end;

		for (uint64_t at = all->items[i].start; at < end;) {
			const struct address_range *next = range_list_from(taken, at);
			uint64_t stop = next && next->start < end ? next->start : end;

			if (at < stop && !add_or_extend(rest, at, stop))
				return false;
			at = stop < end ? next->end : end;
		}
	}
	return true;
}
