// SPDX-License-Identifier: MIT
#include "model/tune/heap_flags.h"

struct settings heap_flags_given(const struct workload *workload)
{
	struct settings flags = workload->flags;

	if (known(flags.max_young) && flags.initial_young == flags.max_young) {
		flags.young = flags.max_young;
		flags.initial_young = flags.max_young = UNKNOWN;
	}
	/* The JVM clears these itself when it is given MaxTenuringThreshold. */
	flags.always_tenure = flags.always_tenure ?: UNKNOWN;
	flags.never_tenure = flags.never_tenure ?: UNKNOWN;
	return flags;
}

static int64_t unless_default(int64_t value, int64_t usual, bool is_named)
{
	return is_named || value != usual ? value : UNKNOWN;
}

struct settings heap_flags_removed(const struct tuner *tuner, const struct settings *changes)
{
	struct settings given = heap_flags_given(tuner->workload);
	struct settings removed;

	settings_init(&removed);
	if (known(changes->young)) {
		removed.new_ratio = given.new_ratio;
		removed.initial_young = given.initial_young;
		removed.max_young = given.max_young;
	}
	if (changes->young == DEFAULT_YOUNG)
		removed.young = given.young;
	if (known(changes->max_threshold)) {
		removed.always_tenure = given.always_tenure;
		removed.never_tenure = given.never_tenure;
	}
	return removed;
}

struct settings heap_flags_after(const struct tuner *tuner, const struct candidate_heap *heap,
				 const struct settings *changes)
{
	const struct settings *settled = &heap->sizing.settings;
	const struct jvm_identity *jvm = &heap->sizing.jvm;
	bool is_fixed_parallel = traits_of(jvm)->has_size_policy && !jvm->adaptive;
	struct settings flags = heap_flags_given(tuner->workload);
	struct settings removed = heap_flags_removed(tuner, changes);

	/* The collector and its number of threads are not heap flags. */
	flags.use_serial = flags.use_parnew = flags.use_cms = flags.use_parallel = flags.use_g1 =
		flags.cpus = flags.gc_threads = UNKNOWN;
	for (size_t at = 0; at < sizeof(flags); at += sizeof(int64_t))
		if (known(*settings_at(&removed, at)))
			*settings_at(&flags, at) = UNKNOWN;
	flags = settings_overlay(flags, *changes);
	flags.young = flags.young == DEFAULT_YOUNG ? UNKNOWN : flags.young;
	flags.max_heap = jvm->max_heap;
	if (known(changes->initial_heap))
		flags.initial_heap = jvm->max_heap;
	if (traits_of(jvm)->shares_regions)
		return flags;

	/* A log may not name its flags, so these come from its sizes. */
	if (!known(flags.max_young))
		flags.young = settled->young;
	flags.survivor_ratio = unless_default(settled->survivor_ratio, 8,
					      is_fixed_parallel || known(flags.survivor_ratio));
	flags.target_survivor_percent = unless_default(jvm->target_survivor_percent, 50,
						       known(flags.target_survivor_percent));
	flags.max_threshold =
		unless_default(jvm->max_threshold, traits_of(jvm)->default_max_threshold,
			       known(flags.max_threshold));
	if (is_fixed_parallel)
		flags.adaptive = 0;
	return flags;
}

void heap_flags_name_collector(struct settings *flags, const struct tuner *tuner)
{
	const struct settings *run = &tuner->settings;

	flags->use_serial = run->use_serial ?: UNKNOWN;
	flags->use_parallel = run->use_parallel ?: UNKNOWN;
	flags->use_g1 = run->use_g1 ?: UNKNOWN;
}
