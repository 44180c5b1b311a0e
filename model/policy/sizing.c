// SPDX-License-Identifier: MIT
#include "model/policy/sizing.h"

#include <stdio.h>

#include "model/policy/rules.h"
#include "model/text.h"

#define HEAP_ALIGNMENT (2 * MB)
#define SPACE_ALIGNMENT (64 * KB)

static bool is_server(int64_t cpus, int64_t memory)
{
	return cpus >= SERVER_CPUS && memory >= SERVER_MEMORY;
}

enum collector sizing_default_collector(int64_t jdk, int64_t cpus, int64_t memory)
{
	if (!is_server(cpus, memory))
		return COLLECTOR_SERIAL;
	return release_has(jdk, DEFAULT_IS_PARALLEL) ? COLLECTOR_PARALLEL : COLLECTOR_G1;
}

void sizing_explain_default(char *text, size_t size, int64_t jdk, int64_t cpus, int64_t memory)
{
	snprintf(text, size,
		 "No flag names a collector: JDK %d picks %s, as %d CPU%s and %lldM %s a server "
		 "(%d CPUs and %lldM)",
		 (int)jdk, collector_traits[sizing_default_collector(jdk, cpus, memory)].name,
		 (int)cpus, cpus == 1 ? "" : "s", memory / MB,
		 is_server(cpus, memory) ? "make" : "are less than", SERVER_CPUS,
		 SERVER_MEMORY / MB);
}

static int64_t align_heap(const struct sizing *sizing, int64_t bytes)
{
	return round_up(bytes, max64(HEAP_ALIGNMENT, sizing->jvm.region));
}

static const char *choose_collector(struct jvm_identity *jvm, const struct settings *given)
{
	bool cms = given->use_cms > 0;
	bool parnew_alone = given->use_parnew > 0 && !cms;
	int named = (given->use_serial > 0) + parnew_alone + cms + (given->use_parallel > 0) +
		    (given->use_g1 > 0);

	if (named > 1)
		return "the flags name more than one collector";
	if (cms && !release_has(given->jdk, HAS_CMS))
		return "CMS was removed in JDK 14";
	if (parnew_alone && !release_has(given->jdk, HAS_PARNEW_ALONE))
		return "ParNew without CMS was removed in JDK 9";
	jvm->collector = cms					 ? COLLECTOR_CMS
			 : given->use_serial > 0 || parnew_alone ? COLLECTOR_SERIAL
			 : given->use_parallel > 0		 ? COLLECTOR_PARALLEL
								 : COLLECTOR_G1;
	if (!named) {
		jvm->collector = sizing_default_collector(given->jdk, given->cpus, given->memory);
		sizing_explain_default(jvm->remark, sizeof(jvm->remark), given->jdk, given->cpus,
				       given->memory);
	}
	return NULL;
}

static const char *size_generations(struct sizing *sizing, const struct settings *given)
{
	const struct settings *settled = &sizing->settings;
	int64_t step = sizing->alignment;
	int64_t least = traits_of(&sizing->jvm)->shares_regions ? step : 3 * step;
	int64_t parts = settled->new_ratio + 1;
	int64_t by_default = max64(min64(settled->max_heap / parts, sizing->default_young_limit),
				   given->initial_young);
	int64_t most = known_or(given->young, known_or(given->max_young, by_default));
	int64_t first = known_or(given->young,
				 known_or(given->initial_young, settled->initial_heap / parts));

	sizing->max_young = max64(round_down(most, step), least);
	if (sizing->max_young >= settled->max_heap)
		return "the young generation must be smaller than the heap";
	if (settled->initial_heap == settled->max_heap)
		first = sizing->max_young;
	sizing->initial_young = min64(max64(round_down(first, step), least), sizing->max_young);
	sizing->max_old = settled->max_heap - sizing->max_young;
	sizing->initial_old =
		min64(max64(settled->initial_heap - sizing->initial_young, step), sizing->max_old);
	return NULL;
}

static void settle_ageing(struct sizing *sizing, const struct settings *given)
{
	struct settings *settled = &sizing->settings;
	struct jvm_identity *jvm = &sizing->jvm;

	jvm->never_tenure = given->never_tenure > 0;
	jvm->max_threshold = jvm->never_tenure		? AGES
			     : given->always_tenure > 0 ? 0
							: given->max_threshold;
	jvm->target_survivor_percent = given->target_survivor_percent;
	jvm->pretenure = given->pretenure;
	jvm->adaptive = given->adaptive;
	rule_defaults(jvm);
	settled->initial_threshold = jvm->max_threshold;
	settled->survivor_ratio = known_or(given->survivor_ratio, 8);
	sizing->survivor_divisor = settled->survivor_ratio + 2;
}

const char *sizing_from(struct sizing *sizing, const struct settings *given)
{
	struct settings *settled = &sizing->settings;
	struct jvm_identity *jvm = &sizing->jvm;

	*sizing = (struct sizing){ *given, .alignment = SPACE_ALIGNMENT,
				   .default_young_limit = INT64_MAX };
	jvm_identity_init(jvm);
	jvm->jdk = given->jdk;

	const char *problem = choose_collector(jvm, given);

	if (problem)
		return problem;
	settled->max_heap =
		known_or(given->max_heap, max64(given->memory / 4, given->initial_heap));
	settled->initial_heap = known_or(given->initial_heap, settled->max_heap);
	if (settled->initial_heap > settled->max_heap)
		return "-Xms must not be larger than -Xmx";
	sizing->has_new_ratio = known(given->new_ratio);
	settled->new_ratio = known_or(given->new_ratio, 2);
	settled->dead_percent = known_or(given->dead_percent, 5);
	settled->cms_percent = known_or(given->cms_percent, 92);
	settled->g1_percent = known_or(given->g1_percent, 45);
	if (settled->g1_new_percent > known_or(given->g1_max_new_percent, G1_MAX_NEW_PERCENT))
		return "G1NewSizePercent must not be larger than G1MaxNewSizePercent";
	settle_ageing(sizing, given);
	if (rules_of(jvm)->ergonomics)
		rules_of(jvm)->ergonomics(sizing, given);
	jvm->max_heap = settled->max_heap = align_heap(sizing, settled->max_heap);
	settled->initial_heap = align_heap(sizing, settled->initial_heap);
	return size_generations(sizing, given);
}

int64_t sizing_survivor(const struct sizing *sizing, int64_t young)
{
	return max64(round_down(young / sizing->survivor_divisor, sizing->alignment),
		     sizing->alignment);
}

int64_t sizing_eden(const struct sizing *sizing, int64_t young)
{
	return young - 2 * sizing_survivor(sizing, young);
}
