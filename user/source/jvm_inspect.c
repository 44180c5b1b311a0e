// SPDX-License-Identifier: MIT
#include "user/source/jvm_inspect.h"

#include <errno.h>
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

/* What a person set, then what the JVM chose, then the rest. */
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

static int read_settings(struct dossier *dossier, const struct flags *flags, bool reveal)
{
	dossier->settings = calloc(flags->count + 1, sizeof(*dossier->settings));
	if (!dossier->settings)
		return -ENOMEM;

	struct page_cache cache;

	process_begin_burst(&cache);
	for (size_t i = 0; i < flags->count; i++) {
		struct setting *setting = &dossier->settings[dossier->setting_count++];

		flags_describe(flags, &flags->list[i], setting);
		setting->masked = setting->is_text && setting->value[0] && !reveal;
		if (setting->masked)
			TEXT_COPY(setting->value, "***");
	}
	qsort(dossier->settings, dossier->setting_count, sizeof(struct setting), compare_settings);
	return process_end_burst(flags->process) ? 0 : -ESRCH;
}

static void explain_collector(struct dossier *dossier, const struct jvm *jvm)
{
	const char *name = jvm->names && jvm->names->flag ? jvm->names->flag : "UseSerialGC";
	int64_t cpus = process_number(&jvm->process, jvm->symbols.addresses[SYMBOL_PROCESSORS], 4);
	int64_t memory = min64(sysconf(_SC_PHYS_PAGES) * sysconf(_SC_PAGESIZE),
			       flags_number(&jvm->flags, "UseContainerSupport") > 0
				       ? known_or(dossier->limits.memory_limit, INT64_MAX)
				       : INT64_MAX);
	char *text = dossier->why_collector;
	size_t size = sizeof(dossier->why_collector);

	for (size_t i = 0; i < dossier->setting_count; i++) {
		const struct setting *setting = &dossier->settings[i];

		if (!rank(setting) && !strcmp(setting->value, "true") &&
		    (!strcmp(setting->name, name) ||
		     (jvm->facts.collector == COLLECTOR_PARALLEL &&
		      !strcmp(setting->name, "UseParallelOldGC")))) {
			snprintf(text, size, "-XX:+%s asks for it", setting->name);
			return;
		}
	}
	if (cpus > 0 &&
	    sizing_default_collector(jvm->facts.jdk, cpus, memory) == jvm->facts.collector)
		sizing_explain_default(text, size, jvm->facts.jdk, cpus, memory);
	else if (dossier->setting_count)
		snprintf(text, size,
			 "No flag names a collector: the JVM chose by the machine that it saw");
}

/* The program is loaded, to know that it can be, and attached to nothing. */
static void find_way_in(struct dossier *dossier, struct jvm *jvm)
{
	struct probes *probes = NULL;
	struct fault obstacle = { "" };
	struct polled polled;
	struct plan plan;

	if (plan_make(&plan, jvm, WAY_BEST, &obstacle) ||
	    probes_open(&probes, &(struct probe_plan){ 0 }, &obstacle)) {
		TEXT_COPY(dossier->to_unlock, obstacle.text);
		polled_attach(&polled, jvm, (struct sink){ 0 });
		return;
	}
	plan_describe(&plan, jvm);
	TEXT_COPY(jvm->facts.attach, probes_route_name(probes));
	if (jvm->facts.blind_to[0])
		TEXT_COPY(dossier->to_unlock, jvm->symbols.stripped
						      ? "use a JDK build that is not stripped"
						      : "start the JVM without -XX:-UsePerfData");
	probes_close(probes);
}

static void take(void *context, const struct observation *observation)
{
	struct dossier *dossier = context;

	if (observation->type == OBSERVED_JVM) {
		dossier->jvm = *observation;
		dossier->setting_count = 0;
		dossier->occupancy =
			(struct occupancy){ unknown_spaces, unknown_spaces, unknown_spaces };
		dossier->limits = no_limits;
		TEXT_COPY(dossier->command, observation->jvm.main);
	} else if (observation->type == OBSERVED_FLAG &&
		   dossier->setting_count < MOST_RECORDED_FLAGS) {
		dossier->settings[dossier->setting_count++] = observation->flag;
	} else if (observation->type == OBSERVED_SAMPLE) {
		dossier->occupancy = observation->sample.occupancy;
		dossier->limits = observation->sample.limits;
	} else if (observation->type == OBSERVED_GC && known(observation->gc.after.heap)) {
		dossier->occupancy.used = observation->gc.after;
		dossier->occupancy.capacity = observation->gc.capacity;
	}
	dossier->jvm.time_ns = observation->time_ns;
	dossier->jvm.uptime_ns = observation->uptime_ns;
}

int inspect_file(struct dossier *dossier, const struct source_request *request, struct fault *fault)
{
	*dossier =
		(struct dossier){ .settings = calloc(MOST_RECORDED_FLAGS, sizeof(struct setting)) };
	if (!dossier->settings)
		return fail(fault, ENOMEM, "out of memory");

	int error = source_read_all(source_open, request, (struct sink){ take, dossier }, fault);

	qsort(dossier->settings, dossier->setting_count, sizeof(struct setting), compare_settings);
	return error;
}

int inspect(struct dossier *dossier, pid_t pid, bool reveal, struct fault *fault)
{
	struct cgroup cgroup;
	struct jvm *jvm;
	int error = jvm_open_started(&jvm, pid, DEPTH_SYMBOLS, fault);

	*dossier = (struct dossier){ 0 };
	if (error)
		return error;
	error = read_settings(dossier, &jvm->flags, reveal);
	if (error)
		fail(fault, -error, "cannot read the flags of JVM %d: %s", pid, strerror(-error));
	place_find(&jvm->facts.place, &jvm->process);
	occupancy_read(&dossier->occupancy, jvm);
	cgroup_open(&cgroup, &jvm->process);
	cgroup_read(&cgroup, &dossier->limits);
	explain_collector(dossier, jvm);
	find_way_in(dossier, jvm);
	facts_command(jvm, dossier->command, sizeof(dossier->command));
	if (!reveal)
		snprintf(dossier->command, sizeof(dossier->command), "%s%s", jvm->facts.main,
			 strchr(dossier->command, ' ') ? " ***" : "");
	dossier->jvm = jvm_stamp(jvm, OBSERVED_JVM);
	dossier->jvm.jvm = jvm->facts;
	jvm_close(jvm);
	return error;
}
