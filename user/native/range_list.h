/* SPDX-License-Identifier: MIT */
/* Ranges of addresses. Start a list zeroed, add to it as to an ARRAY, and free() its items. */
#pragma once

#include "user/heap/walk.h"

struct range_list {
	struct address_range *items;
	size_t count;
	size_t capacity;
};

bool range_list_add(struct range_list *list, uint64_t start, uint64_t end);
bool range_list_add_all(struct range_list *list, const struct range_list *more);
int64_t range_list_bytes(const struct range_list *list);

/* Sorts it, and cuts off each range what those before it cover. The functions below need that. */
void range_list_order(struct range_list *list);

/* The first range that ends after an address, or NULL. */
const struct address_range *range_list_from(const struct range_list *list, uint64_t address);

/* The range that holds an address, or NULL. */
const struct address_range *range_list_find(const struct range_list *list, uint64_t address);

/* Fills `rest` with what `taken` leaves of `all`. Ranges that touch become one. */
bool range_list_subtract(struct range_list *rest, const struct range_list *all,
			 const struct range_list *taken);
