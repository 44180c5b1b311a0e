/* SPDX-License-Identifier: MIT */
/* How one JVM is set up. */
#pragma once

#include <stddef.h>

#include "model/events/observation.h"

struct jvm_info {
	struct observation jvm;
	struct occupancy occupancy;
	struct limits limits;
	char command[4096];
	char why_collector[256];
	char to_unlock[512];	  /* empty when nothing is locked */
	struct setting *settings; /* the changed ones first */
	size_t setting_count;
};
