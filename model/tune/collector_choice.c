// SPDX-License-Identifier: MIT
#include "model/tune/collector_choice.h"

#include "model/policy/sizing.h"
#include "model/tune/container.h"
#include "model/tune/search.h"

#define LONG_FULL_NS (100 * MILLISECOND)
/* In a heap of fewer times its live data, G1 may need full collections too. */
#define G1_HEAP_OVER_LIVE 3
/* Before it, G1's own full collection has one thread. */
#define LEAST_G1_JDK 11
/* A shorter pause has too little work to share between threads. */
#define LEAST_SHARED_PAUSE_NS (15 * MILLISECOND)

static double worst_ns(const struct workload *workload)
{
	return (double)histogram_percentile(&workload->totals.pauses, 100);
}

/* Whether the worst pause was a long full collection, of the kind that G1 does not need. */
static bool suffers_full_collections(const struct workload *workload)
{
	double young_ns = 0;

	for (int64_t at = 0; at < workload->count; at++) {
		if (workload->intervals[at].kind == GC_INTERVAL_REQUESTED)
			return false;
		young_ns = fmax(young_ns, workload->intervals[at].pause_ns);
	}
	return workload->full_ns > 0 && worst_ns(workload) >= fmax(LONG_FULL_NS, 2 * young_ns);
}

static bool suits_g1(const struct workload *workload, const struct live_verdict *live)
{
	const struct jvm_identity *jvm = &workload->jvm;

	return !traits_of(jvm)->marks_concurrently && jvm->jdk >= LEAST_G1_JDK &&
	       live->state == LIVE_STEADY && jvm->max_heap / G1_HEAP_OVER_LIVE >= live->most &&
	       container_need(workload, jvm->max_heap) <=
		       known_or(workload->deployment.memory_limit, INT64_MAX) &&
	       suffers_full_collections(workload);
}

static bool suits_parallel(const struct workload *workload)
{
	const struct totals *totals = &workload->totals;

	return workload->jvm.collector == COLLECTOR_SERIAL && !container_has_one_cpu(workload) &&
	       totals_gc_percent(totals) >= GOOD_PERCENT &&
	       histogram_percentile(&totals->pauses, 50) >= LEAST_SHARED_PAUSE_NS;
}

struct collector_choice collector_choice_make(const struct workload *workload,
					      const struct live_verdict *live)
{
	struct collector_choice choice = {
		.is_by_accident = container_picked_serial(workload),
		.may_have_one_cpu = !(workload->deployment.cpu_quota >= SERVER_CPUS),
	};

	settings_init(&choice.flags);
	if (suits_g1(workload, live)) {
		choice.better = COLLECTOR_G1;
		choice.flags.use_g1 = 1;
		choice.flags.pause_goal_ms =
			min64(round_down((int64_t)worst_ns(workload) / 4 / MILLISECOND, 10),
			      G1_PAUSE_GOAL_MS);
	} else if (suits_parallel(workload)) {
		choice.better = COLLECTOR_PARALLEL;
		choice.flags.use_parallel = 1;
	}
	return choice;
}
