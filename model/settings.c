// SPDX-License-Identifier: MIT
#include "model/settings.h"

#include <ctype.h>
#include <stdlib.h>
#include <string.h>
#include <strings.h>

#define AT(member) offsetof(struct settings, member)
#define TB (1024 * GB)

/* A name that starts with a dash is followed by its value; the others are -XX flags. */
static const struct known_flag {
	const char *name;
	size_t offset;
	int64_t least;
	int64_t most;
	const char *expected; /* NULL: a switch */
} flags[] = {
#define HEAP_SIZE 2 * MB, 16 * TB, "a heap size from 2M to 16T"
#define YOUNG_SIZE 192 * KB, 16 * TB, "a size from 192K to 16T"
#define PERCENT 0, 100, "a percentage from 0 to 100"
#define POSITIVE 1, 1000000, "a whole number from 1 to 1000000"
	{ "-Xmx", AT(max_heap), HEAP_SIZE },
	{ "MaxHeapSize", AT(max_heap), HEAP_SIZE },
	{ "-Xms", AT(initial_heap), HEAP_SIZE },
	{ "InitialHeapSize", AT(initial_heap), HEAP_SIZE },
	{ "-Xmn", AT(young), YOUNG_SIZE },
	{ "NewSize", AT(initial_young), YOUNG_SIZE },
	{ "MaxNewSize", AT(max_young), YOUNG_SIZE },
	{ "NewRatio", AT(new_ratio), POSITIVE },
	{ "SurvivorRatio", AT(survivor_ratio), POSITIVE },
	{ "TargetSurvivorRatio", AT(target_survivor_percent), PERCENT },
	{ "MaxTenuringThreshold", AT(max_threshold), 0, AGES, "an age from 0 to 16" },
	{ "InitialTenuringThreshold", AT(initial_threshold), 0, AGES, "an age from 0 to 16" },
	{ "PretenureSizeThreshold", AT(pretenure), 0, 16 * TB, "a size, such as 1M" },
	{ "ActiveProcessorCount", AT(cpus), POSITIVE },
	{ "ParallelGCThreads", AT(gc_threads), POSITIVE },
	{ "MarkSweepDeadRatio", AT(dead_percent), PERCENT },
	{ "CMSInitiatingOccupancyFraction", AT(cms_percent), PERCENT },
	{ "InitiatingHeapOccupancyPercent", AT(g1_percent), PERCENT },
	{ "G1HeapRegionSize", AT(region), MB, 512 * MB, "a size from 1M to 512M" },
	{ "UseSerialGC", AT(use_serial) },
	{ "UseParNewGC", AT(use_parnew) },
	{ "UseConcMarkSweepGC", AT(use_cms) },
	{ "UseParallelGC", AT(use_parallel) },
	{ "UseParallelOldGC", AT(use_parallel) },
	{ "UseG1GC", AT(use_g1) },
	{ "AlwaysTenure", AT(always_tenure) },
	{ "NeverTenure", AT(never_tenure) },
	{ "UseTLAB", AT(use_tlab) },
	{ "UseAdaptiveSizePolicy", AT(adaptive) },
	{ "UseCMSInitiatingOccupancyOnly", AT(cms_occupancy_only) },
};

/* How flags start that change nothing in the model, so that a real command line can be pasted. */
static const char *const harmless[] = {
	"-D",
	"-Xlog",
	"-Xss",
	"-Xshare",
	"-Xint",
	"-verbose",
	"-server",
	"-ea",
	"Print",
	"Unlock",
	"HeapDump",
	"ExitOnOutOf",
	"Metaspace",
	"MaxMetaspace",
	"PermSize",
	"MaxPermSize",
	"UseCompressed",
	"AlwaysPreTouch",
	"UsePerfData",
	"PerfDisable",
	"UseGCLogFile",
	"NumberOfGCLog",
	"GCLogFile",
	"ReservedCodeCache",
	"MaxDirectMemory",
	"Tiered",
	"ConcGCThreads",
	"MaxGCPauseMillis",
	"G1UseAdaptiveIHOP",
	"OldPLAB",
	"CMSWaitDuration",
	"YoungPLAB",
	"MinTLAB",
};

void settings_init(struct settings *settings)
{
	_Static_assert(UNKNOWN == ~0, "all bits set");
	memset(settings, 0xff, sizeof(*settings));
}

int64_t settings_parse_size(const char *text)
{
	static const char units[] = "kmgt";
	char *unit;
	double size = strtod(text, &unit);
	const char *found = *unit ? strchr(units, tolower((unsigned char)*unit)) : NULL;

	if (unit == text || unit != text + strspn(text, "0123456789."))
		return UNKNOWN;
	if (found) {
		size *= (double)(KB << 10 * (found - units));
		unit += 1 + !strcasecmp(unit + 1, "ib");
	}
	return (!*unit || !strcasecmp(unit, "b")) && size < (double)PLAUSIBLE_MAX ? (int64_t)size
										  : UNKNOWN;
}

static const char *store(struct settings *settings, const struct known_flag *row, char sign,
			 const char *value)
{
	int64_t *to = (int64_t *)((char *)settings + row->offset);

	if (!row->expected) {
		if (!sign || value)
			return "a switch, as in -XX:+Name or -XX:-Name";
		*to = sign == '+';
		return NULL;
	}

	int64_t number = value && !sign ? settings_parse_size(value) : UNKNOWN;

	if (!value || number < row->least || number > row->most ||
	    (row->most < MB && strchr(value, '.')))
		return row->expected;
	*to = number;
	return NULL;
}

const char *settings_take(struct settings *settings, const char *flag)
{
	bool is_xx = !strncmp(flag, "-XX:", 4);
	char sign = is_xx && (flag[4] == '+' || flag[4] == '-') ? flag[4] : 0;
	const char *name = flag + (is_xx ? 4 + !!sign : 0);

	if (*flag != '-')
		return "a flag, such as -Xmx20M";
	for (const struct known_flag *row = flags; row < flags + COUNT(flags); row++) {
		const char *rest = name + strnlen(name, strlen(row->name));

		if (strncmp(name, row->name, strlen(row->name)) != 0)
			continue;
		if (!is_xx)
			return store(settings, row, 0, rest);
		if (!*rest || *rest == '=')
			return store(settings, row, sign, *rest ? rest + 1 : NULL);
	}
	for (size_t i = 0; i < COUNT(harmless); i++)
		if (!strncmp(name, harmless[i], strlen(harmless[i])))
			return NULL;
	return "a heap flag of Serial, CMS, Parallel or G1 that the model knows";
}
