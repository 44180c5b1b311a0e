// SPDX-License-Identifier: MIT
#include "model/tune/flags.h"

/* HotSpot stores -Xmn as these two. */
static bool has_xmn(const struct settings *chosen)
{
	return known(chosen->max_young) && chosen->initial_young == chosen->max_young;
}

static int64_t unless_default(int64_t value, int64_t usual, bool is_named)
{
	return is_named || value != usual ? value : UNKNOWN;
}

struct settings flags_removed(const struct tuner *tuner, const struct settings *changes)
{
	const struct settings *chosen = &tuner->load->flags;
	struct settings removed;

	settings_init(&removed);
	if (known(changes->young)) {
		removed.new_ratio = chosen->new_ratio;
		removed.initial_young = has_xmn(chosen) ? UNKNOWN : chosen->initial_young;
		removed.max_young = has_xmn(chosen) ? UNKNOWN : chosen->max_young;
	}
	if (known(changes->max_threshold)) {
		removed.always_tenure = chosen->always_tenure;
		removed.never_tenure = chosen->never_tenure;
	}
	return removed;
}

/* What the run was given, less the choice of collector and the number of threads. */
static struct settings chosen_heap_flags(const struct tuner *tuner, const struct settings *changes)
{
	struct settings flags = tuner->load->flags;
	struct settings removed = flags_removed(tuner, changes);

	flags.use_serial = flags.use_parnew = flags.use_cms = flags.use_parallel = flags.use_g1 =
		flags.cpus = flags.gc_threads = UNKNOWN;
	if (has_xmn(&flags)) {
		flags.young = flags.max_young;
		flags.initial_young = flags.max_young = UNKNOWN;
	}
	for (size_t at = 0; at < sizeof(flags); at += sizeof(int64_t))
		if (known(*settings_at(&removed, at)))
			*settings_at(&flags, at) = UNKNOWN;
	return flags;
}

struct settings flags_after(const struct tuner *tuner, const struct trial_heap *heap,
			    const struct settings *changes)
{
	const struct settings *settled = &heap->sizing.settings;
	const struct jvm_facts *jvm = &heap->sizing.jvm;
	bool is_fixed_parallel = jvm->collector == COLLECTOR_PARALLEL && !jvm->adaptive;
	struct settings flags = settings_overlay(chosen_heap_flags(tuner, changes), *changes);

	flags.max_heap = jvm->max_heap;
	if (known(changes->initial_heap))
		flags.initial_heap = jvm->max_heap;
	if (jvm->collector == COLLECTOR_G1)
		return flags;

	/* A log may not name its flags, so these come from its sizes. */
	if (!known(flags.max_young))
		flags.young = settled->young;
	flags.survivor_ratio = unless_default(settled->survivor_ratio, 8,
					      is_fixed_parallel || known(flags.survivor_ratio));
	flags.target_survivor_percent = unless_default(jvm->target_survivor_percent, 50,
						       known(flags.target_survivor_percent));
	flags.max_threshold =
		unless_default(jvm->max_threshold, jvm->collector == COLLECTOR_CMS ? 6 : MAX_AGE,
			       known(flags.max_threshold));
	if (is_fixed_parallel)
		flags.adaptive = 0;
	return flags;
}
