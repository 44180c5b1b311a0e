/* SPDX-License-Identifier: MIT */
/* The host's JVMs, with a summary of each for `ps` and `top`. */
#pragma once

#include "model/array.h"
#include "model/events/jvm_summary.h"
#include "user/hotspot/jvm_discovery.h"

struct jvm_list {
	bool with_arguments;
	struct jvm_discovery host;
	ARRAY(struct jvm *) jvms; /* one for each row; NULL if we may not read it */
	struct jvm_summary *rows;
	size_t count;
	size_t capacity;
};

/* Start it zeroed. */
int jvm_list_refresh(struct jvm_list *list, struct fault *fault);
void jvm_list_free(struct jvm_list *list);
