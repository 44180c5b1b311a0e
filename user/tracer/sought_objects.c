// SPDX-License-Identifier: MIT
#include "user/tracer/sought_objects.h"

#define NEAR_BYTES 2048

static size_t filter_index(uint64_t address)
{
	return address / NEAR_BYTES % SOUGHT_FILTER;
}

void sought_objects_add(struct sought_objects *sought, uint64_t address)
{
	if (sought->count == MOST_SOUGHT)
		return;
	sought->addresses[sought->count++] = address;
	for (int64_t offset = -NEAR_BYTES; offset <= NEAR_BYTES; offset += NEAR_BYTES)
		sought->may_be_near[filter_index(address + offset)] = true;
}

bool sought_objects_are_near(const struct sought_objects *sought, uint64_t address)
{
	if (!sought->may_be_near[filter_index(address)])
		return false;
	for (size_t i = 0; i < sought->count; i++)
		if (address - (sought->addresses[i] - NEAR_BYTES) < 2ULL * NEAR_BYTES)
			return true;
	return false;
}
