// SPDX-License-Identifier: MIT
#include "user/hotspot/collector_names.h"

#include <stdio.h>
#include <string.h>

#include "user/util/text.h"

#define BEAN_NAME_BYTES sizeof(((struct bean_names *)0)->managers[0])

static bool z_is_generational(const struct flags *flags, int64_t jdk)
{
	return jdk >= 24 || flags_number(flags, "ZGenerational") > 0;
}

static bool shenandoah_is_generational(const struct flags *flags, int64_t jdk)
{
	char mode[16];

	(void)jdk;
	flags_string(flags, "ShenandoahGCMode", mode, sizeof(mode));
	return !strcmp(mode, "generational");
}

static bool z_has_one_manager(const struct flags *flags, int64_t jdk)
{
	(void)flags;
	return jdk < 17;
}

static bool old_is_serial(const struct flags *flags, int64_t jdk)
{
	(void)jdk;
	return flags_number(flags, "UseConcMarkSweepGC") <= 0;
}

static bool young_is_serial(const struct flags *flags, int64_t jdk)
{
	(void)jdk;
	return flags_number(flags, "UseParNewGC") == 0;
}

#define POOLS(eden, survivor, old) .pools = { eden, survivor, old, "Metaspace" }
#define COPY "Copy", JGC_ROLE_YOUNG, "CopyMemoryManager"
#define PARNEW "ParNew", JGC_ROLE_YOUNG, "ParNewMemoryManager"
#define COMPACT "MarkSweepCompact", JGC_ROLE_FULL, "MSCMemoryManager"
#define CMS "ConcurrentMarkSweep", JGC_ROLE_FULL_OR_CYCLE, "CMSMemoryManager"

/* The first row that fits is used. Serial is last: as JDK 8's default it sets no flag. */
static const struct collector_names collectors[] = {
	{ COLLECTOR_G1, "UseG1GC", POOLS("G1 Eden Space", "G1 Survivor Space", "G1 Old Gen"),
	  .managers = { { "G1 Young Generation", JGC_ROLE_YOUNG, "G1YoungGenMemoryManager" },
			{ "G1 Old Generation", JGC_ROLE_FULL, "G1OldGenMemoryManager" },
			{ "G1 Concurrent GC", JGC_ROLE_PAUSE } } },
	{ COLLECTOR_PARALLEL, "UseParallelGC",
	  POOLS("PS Eden Space", "PS Survivor Space", "PS Old Gen"),
	  .managers = { { "PS Scavenge", JGC_ROLE_YOUNG, "PSScavengeMemoryManager" },
			{ "PS MarkSweep", JGC_ROLE_FULL, "PSMarkSweepMemoryManager" } } },
	{ COLLECTOR_SERIAL, "UseParNewGC", old_is_serial,
	  POOLS("Par Eden Space", "Par Survivor Space", "Tenured Gen"),
	  .managers = { { PARNEW }, { COMPACT } } },
	{ COLLECTOR_CMS, "UseConcMarkSweepGC", young_is_serial,
	  POOLS("Eden Space", "Survivor Space", "CMS Old Gen"), .managers = { { COPY }, { CMS } },
	  .weight_flag = "CMSExpAvgFactor" },
	{ COLLECTOR_CMS, "UseConcMarkSweepGC",
	  POOLS("Par Eden Space", "Par Survivor Space", "CMS Old Gen"),
	  .managers = { { PARNEW }, { CMS } }, .weight_flag = "CMSExpAvgFactor" },
	{ COLLECTOR_ZGC, "UseZGC", z_is_generational,
	  POOLS("ZGC Young Generation", NULL, "ZGC Old Generation"),
	  .managers = { { "ZGC Minor Cycles", JGC_ROLE_CYCLE },
			{ "ZGC Major Cycles", JGC_ROLE_CYCLE } } },
	{ COLLECTOR_ZGC, "UseZGC", z_has_one_manager, POOLS(NULL, NULL, "ZHeap"),
	  .managers = { { "ZGC", JGC_ROLE_CYCLE } } },
	{ COLLECTOR_ZGC, "UseZGC", POOLS(NULL, NULL, "ZHeap"),
	  .managers = { { "ZGC Cycles", JGC_ROLE_CYCLE } } },
	{ COLLECTOR_SHENANDOAH, "UseShenandoahGC", shenandoah_is_generational,
	  POOLS("Shenandoah Young Gen", NULL, "Shenandoah Old Gen"),
	  .managers = { { "Shenandoah Cycles", JGC_ROLE_CYCLE } } },
	{ COLLECTOR_SHENANDOAH, "UseShenandoahGC", POOLS(NULL, NULL, "Shenandoah"),
	  .managers = { { "Shenandoah Cycles", JGC_ROLE_CYCLE } } },
	{ COLLECTOR_EPSILON, "UseEpsilonGC", POOLS(NULL, NULL, "Epsilon Heap") },
	{ COLLECTOR_SERIAL, NULL, POOLS("Eden Space", "Survivor Space", "Tenured Gen"),
	  .managers = { { COPY }, { COMPACT } } },
};

const struct collector_names *collector_names_identify(const struct flags *flags, int64_t jdk)
{
	const struct collector_names *row = collectors;

	while (row->flag &&
	       (flags_number(flags, row->flag) <= 0 || (row->applies && !row->applies(flags, jdk))))
		row++;
	return row;
}

/* The bean for the pauses of a concurrent collector is named after that for its cycles. */
static void name_concurrent(char managers[GC_KINDS][BEAN_NAME_BYTES], const char *cycles)
{
	const char *last_word = strrchr(cycles, ' ');

	for (int kind = 0; kind < GC_KINDS; kind++)
		if (kind == GC_CYCLE || !last_word)
			text_copy(managers[kind], BEAN_NAME_BYTES, cycles);
		else
			snprintf(managers[kind], BEAN_NAME_BYTES, "%.*s Pauses",
				 (int)(last_word - cycles), cycles);
}

void collector_names_of_beans(struct bean_names *beans, enum collector collector,
			      const struct collector_names *names)
{
	for (size_t i = COUNT(collectors); !names && i--;)
		names = collectors[i].collector == collector ? &collectors[i] : NULL;
	*beans = (struct bean_names){ 0 };
	if (!names)
		return;

	const struct manager_name *managers = names->managers;

	for (int i = 0; i < JGC_POOLS; i++)
		TEXT_COPY(beans->pools[i], names->pools[i] ?: "");
	if (!collector_traits[collector].copies_young) {
		name_concurrent(beans->minor_managers, managers[0].name ?: "");
		name_concurrent(beans->managers, managers[1].name ?: managers[0].name ?: "");
		return;
	}
	for (int kind = 0; kind < GC_KINDS; kind++) {
		int manager = gc_kind_is_young(kind)		     ? 0
			      : kind == GC_PAUSE && managers[2].name ? 2
								     : 1;

		TEXT_COPY(beans->managers[kind], managers[manager].name);
	}
}

enum collector collector_names_from_perfdata(const struct perfdata *perfdata)
{
	static const struct {
		const char *counter;
		const char *part;
		enum collector collector;
	} markers[] = {
		{ "sun.gc.policy.name", "GarbageFirst", COLLECTOR_G1 },
		{ "sun.gc.policy.name", "ParScav:", COLLECTOR_PARALLEL },
		{ "sun.gc.policy.name", ":CMS", COLLECTOR_CMS },
		{ "sun.gc.policy.name", ":MSC", COLLECTOR_SERIAL },
		{ "sun.gc.collector.1.name", "Shenandoah", COLLECTOR_SHENANDOAH },
		{ "sun.gc.collector.2.name", "Z", COLLECTOR_ZGC },
		{ "sun.gc.generation.1.name", "Heap", COLLECTOR_EPSILON },
	};
	char text[64];

	for (size_t i = 0; i < COUNT(markers); i++)
		if (perfdata_text(perfdata, markers[i].counter, text, sizeof(text)) &&
		    strstr(text, markers[i].part))
			return markers[i].collector;
	return COLLECTOR_UNKNOWN;
}

const char *collector_names_z_cause(int64_t jdk, uint64_t code)
{
	static const struct {
		const char *name;
		uint32_t on_21;
		uint32_t on_25;
	} causes[] = {
		{ "System.gc()", 0, 0 },
		{ "JvmtiEnv ForceGarbageCollection", 4, 4 },
		{ "Heap Inspection Initiated GC", 6, 5 },
		{ "Heap Dump Initiated GC", 7, 6 },
		{ "CodeCache GC Threshold", 14, 13 },
		{ "CodeCache GC Aggressive", 15, 14 },
		{ "Metadata GC Threshold", 16, 15 },
		{ "Metadata GC Clear Soft References", 17, 16 },
		{ "Diagnostic Command", 23, 21 },
		{ "Timer", 28, 27 },
		{ "Warmup", 29, 28 },
		{ "Allocation Rate", 30, 29 },
		{ "Allocation Stall", 31, 30 },
		{ "Proactive", 32, 31 },
		{ "High Usage", 33, 32 },
	};

	for (size_t i = 0; i < COUNT(causes); i++)
		if ((jdk == 21 && causes[i].on_21 == code) ||
		    (jdk == 25 && causes[i].on_25 == code))
			return causes[i].name;
	return "";
}
