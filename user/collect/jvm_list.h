/* SPDX-License-Identifier: MIT */
/* The host's JVMs, a line's worth about each. */
#pragma once

#include "model/events/jvm_summary.h"
#include "user/hotspot/jvm_discovery.h"

struct roster {
	bool with_arguments;
	struct host host;
	struct jvm **jvms; /* NULL for one that we may not read */
	struct overview *rows;
	size_t count;
	size_t room;
};

/* Start it zeroed. */
int roster_refresh(struct roster *roster, struct fault *fault);
void roster_free(struct roster *roster);
