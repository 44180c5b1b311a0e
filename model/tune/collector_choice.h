/* SPDX-License-Identifier: MIT */
/* Whether another collector would suit a load. These are rules from reruns: nothing is replayed. */
#pragma once

#include "model/tune/live_trend.h"
#include "model/tune/workload.h"

struct collector_choice {
	enum collector better; /* or 0 */
	struct settings flags; /* that select it */
	bool is_by_accident;   /* the run's Serial was the JVM's default */
	bool may_have_one_cpu; /* no quota says otherwise */
};

struct collector_choice collector_choice_make(const struct workload *workload,
					      const struct live_verdict *live);
