// SPDX-License-Identifier: MIT
#include "model/tune/flag_changes.h"

#include "model/text.h"
#include "model/tune/heap_flags.h"

#define SERIAL (1U << COLLECTOR_SERIAL)
#define CMS (1U << COLLECTOR_CMS)
#define PARALLEL (1U << COLLECTOR_PARALLEL)
#define G1 (1U << COLLECTOR_G1)
#define ALL (SERIAL | CMS | PARALLEL | G1)

static const struct modelled_flag {
	size_t offset;
	unsigned collectors;
	const char *name; /* NULL: names a collector, which tuner_heap() holds to be the run's */
} modelled[] = {
	{ SETTING(max_heap), ALL, "-Xmx" },
	{ SETTING(initial_heap), ALL, "-Xms" },
	{ SETTING(young), ALL, "-Xmn" },
	{ SETTING(max_young), ALL & ~G1, "MaxNewSize" },
	{ SETTING(new_ratio), ALL & ~G1, "NewRatio" },
	{ SETTING(survivor_ratio), ALL & ~G1, "SurvivorRatio" },
	{ SETTING(target_survivor_percent), ALL & ~PARALLEL, "TargetSurvivorRatio" },
	{ SETTING(max_threshold), ALL, "MaxTenuringThreshold" },
	{ SETTING(adaptive), PARALLEL, "UseAdaptiveSizePolicy" },
	{ SETTING(cms_percent), CMS, "CMSInitiatingOccupancyFraction" },
	{ SETTING(cms_occupancy_only), CMS, "UseCMSInitiatingOccupancyOnly" },
	{ SETTING(pause_goal_ms), G1, "MaxGCPauseMillis" },
	{ SETTING(g1_reserve_percent), G1, "G1ReservePercent" },
	{ SETTING(g1_new_percent), G1, "G1NewSizePercent" },
	{ SETTING(g1_max_new_percent), G1, "G1MaxNewSizePercent" },
	{ SETTING(region), G1, "G1HeapRegionSize" },
	{ SETTING(g1_percent), G1, "InitiatingHeapOccupancyPercent" },
	{ SETTING(g1_adaptive_percent), G1, "G1UseAdaptiveIHOP" },
	{ SETTING(use_serial), ALL },
	{ SETTING(use_cms), ALL },
	{ SETTING(use_parallel), ALL },
	{ SETTING(use_g1), ALL },
};

const char *flag_changes_check(const char *flag)
{
	struct settings ignored;

	return *flag == '-' && !known(settings_offset_of(flag)) ? NULL
								: settings_take(&ignored, flag);
}

bool flag_changes_take(struct settings *changes, const struct workload *workload, const char *flag)
{
	int64_t offset = settings_offset_of(flag);
	struct settings given = settings_overlay(workload->flags, heap_flags_given(workload));
	struct settings asked = given;

	if (!strcmp(flag, "-XX:+UnlockExperimentalVMOptions"))
		return true;
	if (settings_take(&asked, flag))
		return false;
	for (const struct modelled_flag *row = modelled; row < modelled + COUNT(modelled); row++)
		if ((int64_t)row->offset == offset &&
		    row->collectors & 1U << workload->jvm.collector)
			return !settings_take(changes, flag);
	return *settings_at(&asked, offset) == *settings_at(&given, offset);
}

void flag_changes_list(char *text, size_t size, enum collector collector)
{
	*text = 0;
	for (const struct modelled_flag *row = modelled; row < modelled + COUNT(modelled); row++)
		if (row->name && row->collectors & 1U << collector)
			text_add(text, size, "%s%s", *text ? ", " : "", row->name);
}

const char *flag_changes_past_model(const struct settings *changes, const struct tuner *tuner)
{
	const struct settings *given = &tuner->workload->flags;
	const struct jvm_identity *then = &tuner->recorded.sizing.jvm;

	if (known(changes->initial_heap) && changes->initial_heap != given->initial_heap &&
	    changes->initial_heap < known_or(changes->max_heap, tuner->settings.max_heap))
		return "-Xms is modelled only when it equals -Xmx";
	if (changes->max_threshold > max64(then->max_threshold, MAX_AGE))
		return "MaxTenuringThreshold is modelled only up to 15";
	if (known(changes->region) && changes->region < then->region)
		return "G1HeapRegionSize is modelled only from the run's size upwards";
	if (known(changes->g1_adaptive_percent) &&
	    changes->g1_adaptive_percent != given->g1_adaptive_percent &&
	    (changes->g1_adaptive_percent || !known(changes->g1_percent)))
		return "G1UseAdaptiveIHOP is modelled only when it is turned off, beside "
		       "InitiatingHeapOccupancyPercent";
	return NULL;
}
