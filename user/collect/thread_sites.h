/* SPDX-License-Identifier: MIT */
/* Which of the threads that were started are still alive. Each is known by its Java id. */
#pragma once

#include "model/analysis/creations.h"
#include "user/hotspot/jvm.h"

/* The offset of that id in a java.lang.Thread, or UNKNOWN. */
int64_t thread_sites_id_offset(const struct jvm *jvm);

/* Sets the `bytes` of those that are alive to what is resident of their stacks. */
int thread_sites_weigh(struct creations *started, const struct jvm *jvm, int64_t id_offset,
		       struct fault *fault);
