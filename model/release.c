// SPDX-License-Identifier: MIT
#include "model/release.h"

/* The first and last release with each trait. */
static const struct {
	int first;
	int last;
} releases[TRAITS] = {
	[G1_SURVIVORS_IN_REGIONS] = { 7, 12 },
	[G1_FIRST_LAYOUT] = { 7, 8 },
};

bool release_has(int64_t jdk, enum trait trait)
{
	return jdk >= releases[trait].first && jdk <= releases[trait].last;
}
