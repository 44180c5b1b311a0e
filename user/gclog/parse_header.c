// SPDX-License-Identifier: MIT
#include "user/gclog/parse_header.h"

#include <stddef.h>

#include "model/policy/rules.h"
#include "model/policy/sizing.h"
#include "user/util/text.h"

#define IN_RUN(member) offsetof(struct run, member)

static const struct {
	const char *name;
	size_t offset;
} sizes[] = {
	{ "Heap Max Capacity:", IN_RUN(jvm.max_heap) },
	{ "Max Capacity:", IN_RUN(jvm.max_heap) },
	{ "Heap Region Size:", IN_RUN(jvm.region) },
	{ "Heap region size:", IN_RUN(jvm.region) },
};

static const struct {
	const char *flag;
	const char *line;
	enum collector collector;
} collectors[] = {
	{ "-XX:+UseSerialGC", "Using Serial", COLLECTOR_SERIAL },
	{ "-XX:+UseConcMarkSweepGC", "Using Concurrent Mark Sweep", COLLECTOR_CMS },
	{ "-XX:+UseParallel", "Using Parallel", COLLECTOR_PARALLEL },
	{ "-XX:+UseG1GC", "Using G1", COLLECTOR_G1 },
	{ "-XX:+UseZGC", "Using The Z Garbage Collector", COLLECTOR_ZGC },
	{ "-XX:+UseShenandoahGC", "Using Shenandoah", COLLECTOR_SHENANDOAH },
	{ "-XX:+UseEpsilonGC", "Using Epsilon", COLLECTOR_EPSILON },
};

static void set(struct run *run, size_t offset, int64_t value)
{
	if (known(value))
		memcpy((char *)run + offset, &value, sizeof(value));
}

static enum collector collector_named(const char *line)
{
	if (begins(line, "Using "))
		for (size_t i = 0; i < COUNT(collectors); i++)
			if (!strcmp(line, collectors[i].line))
				return collectors[i].collector;
	return COLLECTOR_UNKNOWN;
}

static bool is_banner(const char *line)
{
	return (begins(line, "OpenJDK ") || begins(line, "Java HotSpot")) && strstr(line, " JRE (");
}

static bool is_version(const char *line)
{
	return take(&line, "Version: ") && is_digit(*line) &&
	       (text_ends(line, "(release)") || text_ends(line, "debug)"));
}

bool header_is_opening(const char *line)
{
	return is_banner(line) || collector_named(line) || is_version(line) ||
	       begins(line, "Heap region size: ") || begins(line, "Initializing The Z");
}

bool header_opens_run(const struct run *run, const char *line)
{
	if (is_banner(line))
		return !run->rotated;
	if (collector_named(line))
		return run->announced || run->jvm.collector;
	return run->announced && header_is_opening(line);
}

/* Only sizes and switches are kept: the rest of a command line may hold secrets. */
static void read_flags(struct run *run, const char *line)
{
	struct settings settings;
	struct sizing sizing;

	for (size_t i = 0; i < COUNT(collectors); i++)
		if (strstr(line, collectors[i].flag))
			run->jvm.collector = collectors[i].collector;
	run_hint_jdk(run, 8);
	run->jvm.average_weight = count_after(line, "-XX:AdaptiveSizePolicyWeight=");
	run->jvm.average_padding = count_after(line, "-XX:PromotedPadding=");
	settings_init(&settings);
	for (const char *at = line; *at; at = skip_spaces(at + strcspn(at, " "))) {
		char flag[64];

		text_copy(flag, min64((int64_t)strcspn(at, " ") + 1, sizeof(flag)), at);
		settings_take(&settings, flag);
	}
	/* The line names whatever the JVM chose from the machine, and Serial by naming nothing. */
	settings.jdk = known_or(run->jvm.jdk, 8);
	settings.cpus = 1;
	settings.memory = settings.max_heap;
	if (settings.max_heap > 0)
		run->jvm.max_heap = settings.max_heap;
	if (settings.max_heap <= 0 || run->jvm.collector > COLLECTOR_G1 ||
	    sizing_from(&sizing, &settings))
		return;
	run->jvm.collector = sizing.jvm.collector;
	run->jvm.max_heap = sizing.jvm.max_heap;
	run->jvm.region = sizing.jvm.region;
	run->jvm.max_threshold = sizing.jvm.max_threshold;
	run->jvm.target_survivor_percent = sizing.jvm.target_survivor_percent;
	run->jvm.survivor_ratio = sizing.jvm.survivor_ratio;
	run->jvm.pretenure = sizing.jvm.pretenure;
	run->jvm.adaptive = sizing.jvm.adaptive;
	run->jvm.never_tenure = sizing.jvm.never_tenure;
	if (run->jvm.collector != COLLECTOR_G1)
		run->layout.old_max = sizing.max_old;
	if (run->jvm.collector <= COLLECTOR_CMS)
		run->layout.survivor_ratio = sizing.settings.survivor_ratio;
}

/* "1.8.0_121-b13)", or "17.0.15+6-Debian" */
static void read_version(struct jvm_identity *jvm, const char *version)
{
	size_t length = strspn(version, "0123456789._");

	text_copy(jvm->version, min64((int64_t)length + 1, sizeof(jvm->version)), version);
	take(&version, "1.");

	int64_t jdk = take_count(&version);

	jvm->jdk = jdk < 1000 ? jdk : UNKNOWN;
}

static bool read_size(struct run *run, const char *line)
{
	for (size_t i = 0; i < COUNT(sizes); i++)
		if (begins(line, sizes[i].name)) {
			set(run, sizes[i].offset, size_after(line, sizes[i].name));
			return true;
		}
	if (!begins(line, "Heap address: "))
		return false;
	run->jvm.max_heap =
		known_or(run->jvm.max_heap, known_product(count_after(line, "size:"), MB));
	return true;
}

bool header_take(struct run *run, const char *line)
{
	if (is_banner(line)) {
		read_version(&run->jvm, text_after(text_after(line, " JRE ("),
						   strstr(line, "(Zulu") ? ") (" : ""));
	} else if (is_version(line)) {
		read_version(&run->jvm, text_after(line, ":"));
	} else if (begins(line, "CommandLine flags:")) {
		read_flags(run, line);
	} else if (collector_named(line)) {
		run->jvm.collector = collector_named(line);
		run_hint_jdk(run, 11);
	} else {
		return !run->announced && read_size(run, line);
	}
	run->has_header = true;
	run_begin(run);
	return true;
}

void header_conclude(struct run *run)
{
	struct jvm_identity *jvm = &run->jvm;

	if (!known(jvm->adaptive) && traits_of(jvm)->copies_young)
		TEXT_COPY(jvm->remark, "the log lists no flags, so HotSpot's defaults are assumed");
	if (*run->sender)
		run_remark(run, "these are the lines of ", run->sender);
	rule_defaults(jvm);
	if (jvm->collector != COLLECTOR_G1 || jvm->region <= 0)
		jvm->region = UNKNOWN;
}
