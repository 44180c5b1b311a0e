// SPDX-License-Identifier: MIT
#include "user/gclog/parse_header.h"

#include "model/policy/sizing.h"

static enum collector collector_named(const char *line)
{
	if (take(&line, "Using "))
		for (int i = 0; i < COLLECTORS; i++)
			if (collector_traits[i].log_name &&
			    !strcmp(line, collector_traits[i].log_name))
				return i;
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
	struct jvm_identity *jvm = &run->jvm;
	struct settings settings;
	struct sizing sizing;

	run_hint_jdk(run, 8);
	jvm->average_weight = count_after(line, "-XX:AdaptiveSizePolicyWeight=");
	jvm->average_padding = count_after(line, "-XX:PromotedPadding=");
	settings_init(&settings);
	for (const char *at = line; *at; at = skip_spaces(at + strcspn(at, " "))) {
		char flag[64];
		const char *name = flag;

		COPY_PART(flag, at, strcspn(at, " "));
		settings_take(&settings, flag);
		if (take(&name, "-XX:+"))
			for (int i = 0; i < COLLECTORS; i++)
				if (collector_traits[i].flag &&
				    !strcmp(name, collector_traits[i].flag))
					jvm->collector = i;
	}
	if (settings.use_parallel > 0) /* also by -XX:+UseParallelOldGC */
		jvm->collector = COLLECTOR_PARALLEL;
	if (settings.max_heap <= 0)
		return;
	/* The line includes the flags that ergonomics chose, so no collector means Serial. */
	settings.jdk = known_or(jvm->jdk, 8);
	settings.cpus = 1;
	jvm->max_heap = settings.memory = settings.max_heap;
	if ((jvm->collector && !traits_of(jvm)->copies_young) || sizing_from(&sizing, &settings))
		return;
	jvm->collector = sizing.jvm.collector;
	jvm->max_heap = sizing.jvm.max_heap;
	jvm->region = sizing.jvm.region;
	jvm->max_threshold = sizing.jvm.max_threshold;
	jvm->target_survivor_percent = sizing.jvm.target_survivor_percent;
	jvm->survivor_ratio = sizing.jvm.survivor_ratio;
	jvm->pretenure = sizing.jvm.pretenure;
	jvm->adaptive = sizing.jvm.adaptive;
	jvm->never_tenure = sizing.jvm.never_tenure;
	if (traits_of(jvm)->has_fixed_generations)
		run->layout.old_max = sizing.max_old;
	if (traits_of(jvm)->has_defnew)
		run->layout.survivor_ratio = sizing.settings.survivor_ratio;
}

/* "1.8.0_121-b13)", or "17.0.15+6-Debian" */
static void read_version(struct jvm_identity *jvm, const char *version)
{
	COPY_PART(jvm->version, version, strspn(version, "0123456789._"));
	take(&version, "1.");

	int64_t jdk = take_count(&version);

	jvm->jdk = jdk < 1000 ? jdk : UNKNOWN;
}

static bool read_size(struct jvm_identity *jvm, const char *line)
{
	if (begins(line, "Heap Max Capacity:") || begins(line, "Max Capacity:"))
		jvm->max_heap = known_or(size_after(line, ":"), jvm->max_heap);
	else if (begins(line, "Heap Region Size:") || begins(line, "Heap region size:"))
		jvm->region = known_or(size_after(line, ":"), jvm->region);
	else if (begins(line, "Heap address: "))
		jvm->max_heap =
			known_or(jvm->max_heap, known_product(count_after(line, "size:"), MB));
	else
		return false;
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
		return !run->announced && read_size(&run->jvm, line);
	}
	run->has_header = true;
	run_begin(run);
	return true;
}
