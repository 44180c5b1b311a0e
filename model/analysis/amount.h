/* SPDX-License-Identifier: MIT */
/* Summing and ordering the sizes of a heap snapshot. */
#pragma once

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
