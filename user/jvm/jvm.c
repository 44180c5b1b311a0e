// SPDX-License-Identifier: MIT
#include "user/jvm/jvm.h"

#include <errno.h>
#include <limits.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <unistd.h>

#include "model/rules.h"
#include "user/base/system.h"
#include "user/base/text.h"

#define STARTUP_WAIT_NS (10 * SECOND)
#define STARTUP_POLL_US 10000

/* JDK 8 calls itself by HotSpot's old number, 25.472-b08; later ones say 17.0.15+6. */
static void read_version(struct jvm *jvm)
{
	const struct structs *structs = &jvm->structs;
	struct jvm_facts *facts = &jvm->facts;
	char release[sizeof(facts->version)];
	char *rest;

	process_string(&jvm->process,
		       structs_follow_static(structs, "Abstract_VM_Version::_s_vm_release"),
		       release, sizeof(release));
	release[strspn(release, "0123456789.")] = 0;

	long major = strtol(release, &rest, 10);

	if (known(structs_find(structs, "Abstract_VM_Version::_vm_security_version"))) {
		facts->jdk = major;
		TEXT_COPY(facts->version, release);
	} else {
		facts->jdk = major - 17;
		snprintf(facts->version, sizeof(facts->version), "1.%d.0_%.8s", (int)facts->jdk,
			 rest + (*rest == '.'));
	}
}

void jvm_main_name(char *to, size_t size, const char *command)
{
	size_t length = strcspn(command, " ");
	const char *slash = memrchr(command, '/', length);
	const char *name = slash ? slash + 1 : command;

	text_copy(to, min64(size, command + length - name + 1), name);
}

/* The clock of the JVM's own logs if a symbol leads to it, and else the process's start. */
static int64_t find_start(const struct jvm *jvm)
{
	int64_t now_ns = clock_ns(CLOCK_MONOTONIC);
	int64_t own_ns =
		process_number(&jvm->process, jvm->symbols.addresses[SYMBOL_START_TIME], WORD);
	struct process_stat stat;

	process_stat(&jvm->process, &stat);

	int64_t process_ns = now_ns - stat.age_ns;

	/* In another time namespace, its clock is not ours. */
	return known(own_ns) && own_ns >= process_ns - SECOND && own_ns <= now_ns ? own_ns
										  : process_ns;
}

static void read_facts(struct jvm *jvm)
{
	struct jvm_facts *facts = &jvm->facts;
	const struct flags *flags = &jvm->flags;
	char command[PATH_MAX];

	jvm_facts_init(facts);
	facts->pid = jvm->process.pid;
	read_version(jvm);
	jvm->names = collectors_identify(flags, facts->jdk);
	facts->collector = jvm->names->collector;
	process_string(&jvm->process,
		       structs_follow_static(&jvm->structs, "Arguments::_java_command"), command,
		       sizeof(command));
	jvm_main_name(facts->main, sizeof(facts->main), command);
	facts->max_heap = flags_number(flags, "MaxHeapSize");
	facts->max_threshold = flags_number(flags, "MaxTenuringThreshold");
	facts->target_survivor_percent = flags_number(flags, "TargetSurvivorRatio");
	facts->average_weight =
		flags_number(flags, facts->collector == COLLECTOR_CMS ? "CMSExpAvgFactor"
								      : "AdaptiveSizePolicyWeight");
	facts->average_padding = flags_number(flags, "PromotedPadding");
	facts->pretenure = flags_number(flags, "PretenureSizeThreshold");
	facts->survivor_ratio = flags_number(flags, "SurvivorRatio");
	facts->adaptive = flags_number(flags, "UseAdaptiveSizePolicy");
	facts->never_tenure = flags_number(flags, "NeverTenure") > 0;
	if (!jvm->symbols.stripped)
		facts->full_after_young = jvm->symbols.addresses[SYMBOL_PARALLEL_SEQUEL] != 0;
	rule_defaults(facts);
	if (facts->collector == COLLECTOR_G1)
		facts->region = plausible(structs_follow_static(
			&jvm->structs, "HeapRegion::GrainBytes|G1HeapRegion::GrainBytes"));
	jvm->started_ns = find_start(jvm);
}

static int read_jvm(struct jvm *jvm, struct fault *fault)
{
	const struct process *process = &jvm->process;
	uint64_t word;
	int error = symbols_read(&jvm->symbols, &jvm->library);
	uint64_t table = jvm->symbols.addresses[SYMBOL_VM_STRUCTS];

	if (!error && !table)
		return fail(fault, ENOTSUP,
			    "process %d is not a HotSpot JVM: its libjvm.so is another",
			    process->pid);
	if (!error && !process_read(process, table, &word, sizeof(word)) && errno == EPERM)
		return fail(
			fault, EPERM,
			"no permission to read the memory of process %d: run as root (sudo), or "
			"with CAP_SYS_PTRACE",
			process->pid);
	if (!error)
		error = structs_read(&jvm->structs, process, &jvm->symbols);
	/* The main thread is registered once the heap is set up. */
	if (!error &&
	    process_number(process, structs_static(&jvm->structs, "Threads::_number_of_threads"),
			   4) <= 0)
		error = -EAGAIN;
	if (!error)
		error = flags_read(&jvm->flags, &jvm->structs);
	if (!error)
		error = counters_read(&jvm->counters, &jvm->structs);
	if (!error)
		read_facts(jvm);
	if (process_ended(process))
		return fail(fault, ESRCH, "process %d has ended", process->pid);
	if (error == -EAGAIN)
		return fail(fault, EAGAIN, "JVM %d is still starting: try again once it runs",
			    process->pid);
	if (error)
		return fail(fault, -error, "cannot read the tables of JVM %d: %s", process->pid,
			    strerror(-error));
	return 0;
}

int jvm_open(struct jvm **opened, pid_t pid, struct fault *fault)
{
	struct jvm *jvm = calloc(1, sizeof(*jvm));

	*opened = NULL;
	if (!jvm)
		return fail(fault, ENOMEM, "out of memory");
	jvm->library.image.fd = -1;

	int error = process_open(&jvm->process, pid, fault);

	if (!error)
		error = library_open(&jvm->library, &jvm->process, fault);
	if (!error)
		error = read_jvm(jvm, fault);
	if (error)
		jvm_close(jvm);
	else
		*opened = jvm;
	return error;
}

int jvm_open_started(struct jvm **jvm, pid_t pid, struct fault *fault)
{
	int64_t deadline_ns = clock_ns(CLOCK_MONOTONIC) + STARTUP_WAIT_NS;
	int error;

	while ((error = jvm_open(jvm, pid, fault)) == -EAGAIN &&
	       clock_ns(CLOCK_MONOTONIC) < deadline_ns)
		usleep(STARTUP_POLL_US);
	return error;
}

void jvm_close(struct jvm *jvm)
{
	if (!jvm)
		return;
	counters_free(&jvm->counters);
	flags_free(&jvm->flags);
	structs_free(&jvm->structs);
	library_close(&jvm->library);
	process_close(&jvm->process);
	free(jvm);
}
