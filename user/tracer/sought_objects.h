/* SPDX-License-Identifier: MIT */
/* A few addresses, and a test of whether another is near one that is cheap enough for a scan. */
#pragma once

#include <stdbool.h>
#include <stddef.h>
#include <stdint.h>

#define MOST_SOUGHT 40
#define SOUGHT_FILTER 4096

/* Start it zeroed. */
struct sought_objects {
	uint64_t addresses[MOST_SOUGHT];
	size_t count;
	bool may_be_near[SOUGHT_FILTER]; /* by a few bits of an address */
};

/* Ignores those beyond MOST_SOUGHT. */
void sought_objects_add(struct sought_objects *sought, uint64_t address);
bool sought_objects_are_near(const struct sought_objects *sought, uint64_t address);
