// SPDX-License-Identifier: MIT
#include "model/tune/parallel_flags.h"

#include "model/tune/fixed_generations.h"

/* Without -Xmn, neither generation can outgrow NewRatio's share. */
static int64_t young_of(const struct workload *workload, const struct settings *settings)
{
	int64_t by_ratio = settings->max_heap / (settings->new_ratio + 1);
	int64_t beside_old = settings->max_heap - workload->old_size;

	if (known(workload->flags.max_young))
		return workload->flags.max_young;
	if (!known(workload->jvm.max_heap))
		return UNKNOWN;
	if (workload->eden_size + workload->survivor_size > by_ratio + MB)
		return min64(workload->young_size, beside_old);
	return beside_old < by_ratio - MB ? beside_old : UNKNOWN;
}

/*
 * -Xms is the least that the heap shrinks to. Its capacity leaves out one survivor space, which is
 * at most a third of young.
 */
static int64_t initial_heap_of(const struct workload *workload, const struct settings *settings)
{
	int64_t young = known_or(settings->young, settings->max_heap / (settings->new_ratio + 1));
	int64_t least = settings->max_heap;

	if (known(workload->flags.initial_heap))
		return min64(workload->flags.initial_heap, least);
	for (int64_t at = 0; at < workload->count; at++)
		least = min64(least, (int64_t)workload->intervals[at].heap);
	return least > 0 && least + young / 3 + MB < settings->max_heap ? least : UNKNOWN;
}

void parallel_read_settings(const struct workload *workload, struct settings *settings)
{
	const struct settings *flags = &workload->flags;

	settings->dead_percent = flags->dead_percent;
	settings->gc_time_ratio = flags->gc_time_ratio;
	settings->initial_threshold = flags->initial_threshold;
	if (!size_policy_is_on(&workload->jvm))
		return fixed_read_settings(workload, settings);

	int64_t young = young_of(workload, settings);

	if (known(young))
		settings->young = round_down(young, 64 * KB);
	/* Only a SurvivorRatio that somebody set limits the survivor spaces. */
	settings->survivor_ratio = flags->survivor_ratio;
	settings->initial_heap = initial_heap_of(workload, settings);
}
