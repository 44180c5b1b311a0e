/* SPDX-License-Identifier: MIT */
/* The growing array. Start one zeroed, and free() its items. */
#pragma once

#include <stdlib.h>

#include "model/number.h"

#define ARRAY(type)                                                                                \
	struct {                                                                                   \
		type *items;                                                                       \
		size_t count;                                                                      \
		size_t capacity;                                                                   \
	}

/* Returns the items, moved if they had to grow. Without memory they and `capacity` stay. */
static inline void *array_grow(void *items, size_t *capacity, size_t needed, size_t item_size)
{
	size_t larger = max64(2 * (int64_t)*capacity, (int64_t)needed);
	void *moved = needed > *capacity ? reallocarray(items, larger, item_size) : NULL;

	*capacity = moved ? larger : *capacity;
	return moved ?: items;
}

/* Makes room for `needed` items in all, and returns whether there is. */
#define ARRAY_RESERVE(array, needed)                                                               \
	((array)->items = array_grow((array)->items, &(array)->capacity, needed,                   \
				     sizeof(typeof(*(array)->items))),                             \
	 (array)->capacity >= (size_t)(needed))

/* Appends an item that is not initialized, and returns it; or NULL without memory. */
#define ARRAY_APPEND(array)                                                                        \
	(ARRAY_RESERVE(array, (array)->count + 1) ? &(array)->items[(array)->count++] : NULL)

/* Appends a value, and returns whether there was memory for it. */
#define ARRAY_PUSH(array, ...)                                                                     \
	(ARRAY_RESERVE(array, (array)->count + 1) &&                                               \
	 ((array)->items[(array)->count++] = (__VA_ARGS__), true))
