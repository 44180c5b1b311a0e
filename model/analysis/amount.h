/* SPDX-License-Identifier: MIT */
/* Summing and ordering the sizes of a heap snapshot. */
#pragma once

#include <string.h>

#include "model/events/heap.h"

static inline void amount_add(struct amount *sum, struct amount part)
{
	sum->objects += part.objects;
	sum->bytes += part.bytes;
}

/* For qsort(). */
static inline int largest_first(int64_t left, int64_t right)
{
	return (left < right) - (left > right);
}

/* What a holder is ranked by. */
static inline int64_t holder_bytes(const struct holder *holder)
{
	return known_or(holder->matching.bytes, holder->retained.bytes);
}

/* For qsort(): the largest first. */
static inline int compare_holders(const void *a, const void *b)
{
	const struct holder *left = a;
	const struct holder *right = b;

	return largest_first(holder_bytes(left), holder_bytes(right))
		       ?: strcmp(left->path, right->path) ?: strcmp(left->class, right->class);
}

static inline bool holder_is_identical(const struct holder *a, const struct holder *b)
{
	return !strcmp(a->path, b->path) && !strcmp(a->class, b->class);
}

static inline void holder_add(struct holder *sum, const struct holder *part)
{
	add_known(&sum->retained.objects, part->retained.objects);
	add_known(&sum->retained.bytes, part->retained.bytes);
	add_known(&sum->matching.objects, part->matching.objects);
	add_known(&sum->matching.bytes, part->matching.bytes);
	for (int i = 0; i < TENURES; i++)
		sum->tenured[i] += part->tenured[i];
}
