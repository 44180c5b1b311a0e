// SPDX-License-Identifier: MIT
#include "user/collect/jvm_inspect.h"

#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <unistd.h>

#include "model/policy/sizing.h"
#include "user/collect/gc_perfdata.h"
#include "user/heap/occupancy.h"
#include "user/hotspot/identity.h"
#include "user/linux/cgroup.h"
#include "user/linux/container.h"
#include "user/probe/gc_probes.h"
#include "user/util/text.h"

static int rank(const struct setting *setting)
{
	return setting->origin == FROM_DEFAULT ? 2 : setting->origin == FROM_ERGONOMICS;
}

static int compare_settings(const void *a, const void *b)
{
	return rank(a) - rank(b)
		       ?: strcmp(((const struct setting *)a)->name,
				 ((const struct setting *)b)->name);
}

void jvm_inspect_sort_flags(struct jvm_info *info)
{
	qsort(info->settings, info->setting_count, sizeof(struct setting), compare_settings);
}

static int read_settings(struct jvm_info *info, const struct flags *flags, bool reveal)
{
	info->settings = calloc(flags->count + 1, sizeof(*info->settings));
	if (!info->settings)
		return -ENOMEM;

	struct page_cache cache;

	memory_cache_begin(flags->memory, &cache);
	for (size_t i = 0; i < flags->count; i++) {
		struct setting *setting = &info->settings[info->setting_count++];

		flags_describe(flags, &flags->list[i], setting);
		setting->masked = setting->is_text && setting->value[0] && !reveal;
		if (setting->masked)
			TEXT_COPY(setting->value, "***");
	}
	jvm_inspect_sort_flags(info);
	return memory_cache_end(flags->memory) ? 0 : -ESRCH;
}

static void explain_collector(struct jvm_info *info, const struct jvm *jvm)
{
	const char *name = jvm->names && jvm->names->flag ? jvm->names->flag : "UseSerialGC";
	int64_t cpus = memory_number(jvm->memory, jvm->symbols.addresses[SYMBOL_PROCESSORS], 4);
	int64_t memory = min64(sysconf(_SC_PHYS_PAGES) * sysconf(_SC_PAGESIZE),
			       flags_number(&jvm->flags, "UseContainerSupport") > 0
				       ? known_or(info->limits.memory_limit, INT64_MAX)
				       : INT64_MAX);
	char *text = info->why_collector;
	size_t size = sizeof(info->why_collector);

	for (size_t i = 0; i < info->setting_count; i++) {
		const struct setting *setting = &info->settings[i];

		if (!rank(setting) && !strcmp(setting->value, "true") &&
		    (!strcmp(setting->name, name) ||
		     (!strcmp(name, "UseParallelGC") &&
		      !strcmp(setting->name, "UseParallelOldGC")))) {
			snprintf(text, size, "-XX:+%s asks for it", setting->name);
			return;
		}
	}
	/* A core file does not tell how much memory its machine had. */
	if (cpus > 0 && !jvm->core &&
	    sizing_default_collector(jvm->identity.jdk, cpus, memory) == jvm->identity.collector)
		sizing_explain_default(text, size, jvm->identity.jdk, cpus, memory);
	else if (info->setting_count)
		snprintf(text, size, "No flag names a collector: JVM ergonomics chose it");
}

/* Loads the BPF program to learn whether that works, and attaches it to nothing. */
static void find_source_kind(struct jvm_info *info, struct jvm *jvm)
{
	struct gc_probes *probes = NULL;
	struct fault obstacle = { "" };
	struct gc_perfdata gc_perfdata;
	struct gc_sites sites;

	if (gc_sites_find(&sites, jvm, SOURCE_BEST, &obstacle) ||
	    gc_probes_open(&probes, &(struct gc_probes_options){ 0 }, &obstacle)) {
		TEXT_COPY(info->to_unlock, obstacle.text);
		gc_perfdata_attach(&gc_perfdata, jvm, (struct sink){ 0 });
		return;
	}
	gc_probes_describe(probes, &sites, jvm);
	if (jvm->identity.blind_to[0])
		TEXT_COPY(info->to_unlock, jvm->symbols.stripped
						   ? "use a JDK build that is not stripped"
						   : "start the JVM without -XX:-UsePerfData");
	gc_probes_close(probes);
}

static void inspect_process(struct jvm_info *info, struct jvm *jvm)
{
	struct cgroup cgroup;

	container_find(&jvm->identity.place, &jvm->process);
	cgroup_open(&cgroup, &jvm->process);
	cgroup_read(&cgroup, &info->limits);
	find_source_kind(info, jvm);
}

int jvm_inspect(struct jvm_info *info, struct jvm *jvm, bool reveal, struct fault *fault)
{
	*info = (struct jvm_info){ .limits = no_limits };

	int error = read_settings(info, &jvm->flags, reveal);

	if (error)
		fail(fault, -error, "cannot read the flags of JVM %s: %s", jvm->name,
		     strerror(-error));
	occupancy_read(&info->occupancy, jvm);
	if (!jvm->core)
		inspect_process(info, jvm);
	explain_collector(info, jvm);
	identity_command(jvm, info->command, sizeof(info->command));
	if (!reveal)
		snprintf(info->command, sizeof(info->command), "%s%s", jvm->identity.main,
			 strchr(info->command, ' ') ? " ***" : "");
	info->jvm = jvm_stamp(jvm, OBSERVED_JVM);
	info->jvm.jvm = jvm->identity;
	return error;
}
