/* SPDX-License-Identifier: MIT */
/* Every way in which the collectors' behaviour differs from one JDK release to another. */
#pragma once

#include "model/number.h"

enum trait {
	/* G1's pools count survivors in whole regions, and take the difference out of old. */
	G1_SURVIVORS_IN_REGIONS,
	/* G1's region allocators keep no statistics of their own. */
	G1_FIRST_LAYOUT,
	TRAITS,
};

bool release_has(int64_t jdk, enum trait trait);
