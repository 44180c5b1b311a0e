// SPDX-License-Identifier: MIT
#include "model/policy/settings.h"

#include <ctype.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <strings.h>

#include "model/text.h"

#define TB (1024 * GB)

/*
 * A name that starts with a dash is followed by its value; the others are -XX flags. Of two names
 * for one setting, the first is printed.
 */
static const struct known_flag {
	const char *name;
	size_t offset;
	int64_t least;
	int64_t most;
	const char *expected; /* NULL: a switch */
	const char *unlock;   /* the flag that must come before it */
} flags[] = {
#define HEAP_SIZE 2 * MB, 16 * TB, "a heap size from 2M to 16T"
#define YOUNG_SIZE 192 * KB, 16 * TB, "a size from 192K to 16T"
#define PERCENT 0, 100, "a percentage from 0 to 100"
#define POSITIVE 1, 1000000, "a whole number from 1 to 1000000"
#define EXPERIMENTAL "-XX:+UnlockExperimentalVMOptions"
	{ "-Xms", SETTING(initial_heap), HEAP_SIZE },
	{ "InitialHeapSize", SETTING(initial_heap), HEAP_SIZE },
	{ "-Xmx", SETTING(max_heap), HEAP_SIZE },
	{ "MaxHeapSize", SETTING(max_heap), HEAP_SIZE },
	{ "-Xmn", SETTING(young), YOUNG_SIZE },
	{ "NewSize", SETTING(initial_young), YOUNG_SIZE },
	{ "MaxNewSize", SETTING(max_young), YOUNG_SIZE },
	{ "NewRatio", SETTING(new_ratio), POSITIVE },
	{ "SurvivorRatio", SETTING(survivor_ratio), POSITIVE },
	{ "TargetSurvivorRatio", SETTING(target_survivor_percent), PERCENT },
	{ "MaxTenuringThreshold", SETTING(max_threshold), 0, AGES, "an age from 0 to 16" },
	{ "InitialTenuringThreshold", SETTING(initial_threshold), 0, AGES, "an age from 0 to 16" },
	{ "PretenureSizeThreshold", SETTING(pretenure), 0, 16 * TB, "a size, such as 1M" },
	{ "ActiveProcessorCount", SETTING(cpus), POSITIVE },
	{ "ParallelGCThreads", SETTING(gc_threads), POSITIVE },
	{ "MarkSweepDeadRatio", SETTING(dead_percent), PERCENT },
	{ "CMSInitiatingOccupancyFraction", SETTING(cms_percent), PERCENT },
	{ "G1HeapRegionSize", SETTING(region), MB, 512 * MB, "a size from 1M to 512M" },
	{ "InitiatingHeapOccupancyPercent", SETTING(g1_percent), PERCENT },
	{ "MaxGCPauseMillis", SETTING(pause_goal_ms), POSITIVE },
	{ "GCTimeRatio", SETTING(gc_time_ratio), POSITIVE },
	{ "G1ReservePercent", SETTING(g1_reserve_percent), 0, 50, "a percentage from 0 to 50" },
	{ "G1HeapWastePercent", SETTING(g1_waste_percent), PERCENT },
	{ "G1MixedGCCountTarget", SETTING(g1_mixed_count), POSITIVE },
	{ "G1NewSizePercent", SETTING(g1_new_percent), PERCENT, EXPERIMENTAL },
	{ "G1MaxNewSizePercent", SETTING(g1_max_new_percent), PERCENT, EXPERIMENTAL },
	{ "G1MixedGCLiveThresholdPercent", SETTING(g1_live_percent), PERCENT, EXPERIMENTAL },
	{ "G1UsePreventiveGC", SETTING(g1_preventive), .unlock = "-XX:+UnlockDiagnosticVMOptions" },
	{ "UseSerialGC", SETTING(use_serial) },
	{ "UseParNewGC", SETTING(use_parnew) },
	{ "UseConcMarkSweepGC", SETTING(use_cms) },
	{ "UseParallelGC", SETTING(use_parallel) },
	{ "UseParallelOldGC", SETTING(use_parallel) },
	{ "UseG1GC", SETTING(use_g1) },
	{ "AlwaysTenure", SETTING(always_tenure) },
	{ "NeverTenure", SETTING(never_tenure) },
	{ "UseTLAB", SETTING(use_tlab) },
	{ "UseAdaptiveSizePolicy", SETTING(adaptive) },
	{ "UseCMSInitiatingOccupancyOnly", SETTING(cms_occupancy_only) },
	{ "G1UseAdaptiveIHOP", SETTING(g1_adaptive_percent) },
};

/* How flags start that have no bearing on a heap's collections. */
static const char *const unrelated[] = {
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
};

/* A flag's text, in its parts. */
struct parsed_flag {
	const char *name; /* to the end of the text */
	char sign;
	const struct known_flag *row; /* or NULL */
	const char *value;	      /* or NULL */
};

void settings_init(struct settings *settings)
{
	_Static_assert(UNKNOWN == ~0, "all bits set");
	memset(settings, 0xff, sizeof(*settings));
}

struct settings settings_overlay(struct settings settings, struct settings changes)
{
	for (size_t at = 0; at < sizeof(settings); at += sizeof(int64_t))
		if (known(*settings_at(&changes, at)))
			*settings_at(&settings, at) = *settings_at(&changes, at);
	return settings;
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
	int64_t *to = settings_at(settings, row->offset);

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

static struct parsed_flag parse(const char *text)
{
	bool is_xx = text_starts(text, "-XX:");
	char sign = is_xx && (text[4] == '+' || text[4] == '-') ? text[4] : 0;
	const char *name = text + (is_xx ? 4 + !!sign : 0);

	for (const struct known_flag *row = flags; row < flags + COUNT(flags); row++) {
		const char *rest = name + strnlen(name, strlen(row->name));

		if (!text_starts(name, row->name))
			continue;
		if (!is_xx)
			return (struct parsed_flag){ name, 0, row, rest };
		if (!*rest || *rest == '=')
			return (struct parsed_flag){ name, sign, row, *rest ? rest + 1 : NULL };
	}
	return (struct parsed_flag){ name };
}

const char *settings_take(struct settings *settings, const char *flag)
{
	struct parsed_flag parsed = parse(flag);

	if (*flag != '-')
		return "a flag, such as -Xmx20M";
	return parsed.row ? store(settings, parsed.row, parsed.sign, parsed.value)
			  : "a heap flag of Serial, CMS, Parallel or G1 that the model knows";
}

void settings_take_chosen(struct settings *settings, const struct setting *flag)
{
	char text[sizeof(*flag) + 8];

	if (flag->origin == FROM_DEFAULT || flag->origin == FROM_ERGONOMICS)
		return;
	if (!strcmp(flag->value, "true") || !strcmp(flag->value, "false"))
		snprintf(text, sizeof(text), "-XX:%c%s", *flag->value == 't' ? '+' : '-',
			 flag->name);
	else
		snprintf(text, sizeof(text), "-XX:%s=%s", flag->name, flag->value);
	settings_take(settings, text);
}

int64_t settings_offset_of(const char *flag)
{
	const struct known_flag *row = parse(flag).row;

	return row ? (int64_t)row->offset : UNKNOWN;
}

bool settings_is_unrelated(const char *flag)
{
	const char *name = parse(flag).name;

	for (size_t i = 0; *flag == '-' && i < COUNT(unrelated); i++)
		if (text_starts(name, unrelated[i]))
			return true;
	return false;
}

static void print_flag(char *text, size_t size, const struct known_flag *row, long long value)
{
	bool is_xx = *row->name != '-';
	const char *unit = "";

	if (!row->expected) {
		text_add(text, size, "-XX:%c%s", value ? '+' : '-', row->name);
		return;
	}
	if (row->most >= MB && value % KB == 0) {
		unit = value % MB ? "k" : "m";
		value /= value % MB ? KB : MB;
	}
	text_add(text, size, is_xx ? "-XX:%s=%lld%s" : "%s%lld%s", row->name, value, unit);
}

void settings_print(char *text, size_t size, struct settings settings)
{
	*text = 0;
	for (const struct known_flag *row = flags; row < flags + COUNT(flags); row++) {
		int64_t *value = settings_at(&settings, row->offset);

		if (!known(*value))
			continue;
		if (row->unlock && !strstr(text, row->unlock))
			text_add(text, size, "%s%s", *text ? " " : "", row->unlock);
		text_add(text, size, "%s", *text ? " " : "");
		print_flag(text, size, row, *value);
		*value = UNKNOWN;
	}
}
