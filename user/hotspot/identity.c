// SPDX-License-Identifier: MIT
#include "user/hotspot/identity.h"

#include <limits.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>

#include "model/policy/rules.h"
#include "user/util/system.h"
#include "user/util/text.h"

/* JDK 8 calls itself by HotSpot's old number, 25.472-b08; later ones say 17.0.15+6. */
static void read_version(struct jvm *jvm)
{
	const struct vmstructs *vmstructs = &jvm->vmstructs;
	struct jvm_identity *identity = &jvm->identity;
	char release[sizeof(identity->version)];
	char *rest;

	memory_string(jvm->memory,
		      vmstructs_follow_static(vmstructs, "Abstract_VM_Version::_s_vm_release"),
		      release, sizeof(release));
	release[strspn(release, "0123456789.")] = 0;

	long major = strtol(release, &rest, 10);

	if (known(vmstructs_find(vmstructs, "Abstract_VM_Version::_vm_security_version"))) {
		identity->jdk = major;
		TEXT_COPY(identity->version, release);
	} else {
		identity->jdk = major - 17;
		snprintf(identity->version, sizeof(identity->version), "1.%d.0_%.8s",
			 (int)identity->jdk, rest + (*rest == '.'));
	}
}

/* From a JVM's command, keeps the main class or the jar's name: arguments often hold secrets. */
static void copy_main_name(char *to, size_t size, const char *command)
{
	size_t length = strcspn(command, " ");
	const char *slash = memrchr(command, '/', length);
	const char *name = slash ? slash + 1 : command;

	text_copy(to, min64(size, command + length - name + 1), name);
}

/* The zero of the uptime in the JVM's logs if it can be read, and else the process's start. */
static int64_t find_start(const struct jvm *jvm)
{
	int64_t now_ns = clock_ns(CLOCK_MONOTONIC);
	int64_t own_ns =
		memory_number(jvm->memory, jvm->symbols.addresses[SYMBOL_START_TIME], WORD);
	int64_t began_ms = perfdata_number(&jvm->perfdata, "sun.rt.createVmBeginTime");
	struct process_stat stat;

	if (!known(own_ns) && began_ms > 0)
		own_ns = now_ns -
			 known_or(known_product(known_excess(clock_ns(CLOCK_REALTIME) / MILLISECOND,
							     began_ms),
						MILLISECOND),
				  now_ns + 1);
	process_stat(&jvm->process, &stat);

	int64_t process_ns = now_ns - stat.age_ns;

	/* In another time namespace, its clock is not ours. */
	return known(own_ns) && own_ns >= process_ns - SECOND && own_ns <= now_ns ? own_ns
										  : process_ns;
}

int64_t identity_release(const struct perfdata *perfdata)
{
	char version[32];

	perfdata_text(perfdata, "java.property.java.version", version, sizeof(version));
	return text_number(version, text_starts(version, "1.") ? "1." : "");
}

void identity_command(const struct jvm *jvm, char *to, size_t size)
{
	if (jvm->depth == DEPTH_PERFDATA)
		perfdata_text(&jvm->perfdata, "sun.rt.javaCommand", to, size);
	else
		memory_string(jvm->memory,
			      vmstructs_follow_static(&jvm->vmstructs, "Arguments::_java_command"),
			      to, size);
}

static void read_from_counters(struct jvm *jvm)
{
	const struct perfdata *perfdata = &jvm->perfdata;
	struct jvm_identity *identity = &jvm->identity;

	perfdata_text(perfdata, "java.property.java.version", identity->version,
		      sizeof(identity->version));
	identity->version[strspn(identity->version, "0123456789._")] = 0;
	identity->jdk = identity_release(perfdata);
	identity->collector = collector_names_from_perfdata(perfdata);
	/* G1 pads it by a word. */
	identity->max_heap = perfdata_number(perfdata, "sun.gc.generation.1.maxCapacity");
	identity->max_heap -= max64(identity->max_heap % KB, 0);
	if (traits_of(identity)->has_fixed_generations || identity->collector == COLLECTOR_UNKNOWN)
		identity->max_heap =
			known_sum(identity->max_heap,
				  perfdata_number(perfdata, "sun.gc.generation.0.maxCapacity"));
	identity->max_threshold = perfdata_number(perfdata, "sun.gc.policy.maxTenuringThreshold");
}

static void read_from_tables(struct jvm *jvm)
{
	struct jvm_identity *identity = &jvm->identity;
	const struct flags *flags = &jvm->flags;

	read_version(jvm);
	jvm->names = collector_names_identify(flags, identity->jdk);
	identity->collector = jvm->names->collector;
	identity->max_heap = flags_number(flags, "MaxHeapSize");
	identity->max_threshold = flags_number(flags, "MaxTenuringThreshold");
	identity->target_survivor_percent = flags_number(flags, "TargetSurvivorRatio");
	identity->average_weight =
		flags_number(flags, jvm->names->weight_flag ?: "AdaptiveSizePolicyWeight");
	identity->average_padding = flags_number(flags, "PromotedPadding");
	identity->pretenure = flags_number(flags, "PretenureSizeThreshold");
	identity->survivor_ratio = flags_number(flags, "SurvivorRatio");
	identity->adaptive = flags_number(flags, "UseAdaptiveSizePolicy");
	if (traits_of(identity)->can_degenerate)
		identity->paces = flags_number(flags, "ShenandoahPacing");
	identity->never_tenure = flags_number(flags, "NeverTenure") > 0;
	if (!jvm->symbols.stripped)
		identity->full_after_young = jvm->symbols.addresses[SYMBOL_PARALLEL_FOLLOWUP] != 0;

	if (traits_of(identity)->shares_regions)
		identity->region = plausible(vmstructs_follow_static(
			&jvm->vmstructs, "HeapRegion::GrainBytes|G1HeapRegion::GrainBytes"));
}

void identity_read(struct jvm *jvm)
{
	struct jvm_identity *identity = &jvm->identity;
	char command[PATH_MAX];

	jvm_identity_init(identity);
	identity->pid = jvm->process.pid ?: UNKNOWN;
	(jvm->depth == DEPTH_PERFDATA ? read_from_counters : read_from_tables)(jvm);
	rule_defaults(identity);
	collector_names_of_beans(&identity->beans, identity->collector, jvm->names);
	identity_command(jvm, command, sizeof(command));
	copy_main_name(identity->main, sizeof(identity->main), command);
	jvm->started_ns = find_start(jvm);
}
