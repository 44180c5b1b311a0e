/* SPDX-License-Identifier: MIT */
/* The host's JVMs, a line's worth about each. */
#pragma once

#include "model/overview.h"
#include "user/jvm/host.h"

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
