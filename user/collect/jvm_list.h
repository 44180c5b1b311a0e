/* SPDX-License-Identifier: MIT */
/* The host's JVMs, a line's worth about each. */
#pragma once

#include "model/events/jvm_summary.h"
#include "user/hotspot/jvm_discovery.h"

struct jvm_list {
	bool with_arguments;
	struct jvm_discovery host;
	struct jvm **jvms; /* NULL for one that we may not read */
	struct jvm_summary *rows;
	size_t count;
	size_t room;
};

/* Start it zeroed. */
int jvm_list_refresh(struct jvm_list *jvm_list, struct fault *fault);
void jvm_list_free(struct jvm_list *jvm_list);
