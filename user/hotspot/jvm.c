// SPDX-License-Identifier: MIT
#include "user/hotspot/jvm.h"

#include <errno.h>
#include <limits.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <unistd.h>

#include "model/policy/release.h"
#include "user/hotspot/identity.h"
#include "user/util/system.h"
#include "user/util/text.h"

#define STARTUP_WAIT_NS (10 * SECOND)
#define STARTUP_POLL_US 10000
#define STARTING "JVM %d is still starting: try again once it runs"

static int read_tables(struct jvm *jvm, bool all_symbols, struct fault *fault)
{
	const struct process *process = &jvm->process;
	uint64_t word;
	int error = symbols_read(&jvm->symbols, &jvm->library, all_symbols);
	uint64_t table = jvm->symbols.addresses[SYMBOL_VM_VMSTRUCTS];

	if (!error && !table)
		return fail(fault, ENOTSUP,
			    "process %d is not a HotSpot JVM: its libjvm.so is another",
			    process->pid);
	if (!error && !memory_read(jvm->memory, table, &word, sizeof(word)) && errno == EPERM)
		return fail(fault, EPERM, NO_MEMORY_ACCESS, process->pid);
	if (!error)
		error = vmstructs_read(&jvm->vmstructs, jvm->memory, &jvm->symbols);
	/* The main thread is registered once the heap is set up. */
	if (!error &&
	    vmstructs_static_number(&jvm->vmstructs, "Threads::_number_of_threads", 4) <= 0)
		error = -EAGAIN;
	if (!error)
		error = flags_read(&jvm->flags, &jvm->vmstructs);
	if (error == -EAGAIN)
		return fail(fault, EAGAIN, STARTING, process->pid);
	if (error)
		return fail(fault, -error, "cannot read the tables of JVM %d: %s", process->pid,
			    strerror(-error));
	return 0;
}

int jvm_deepen(struct jvm *jvm, enum depth depth, struct fault *fault)
{
	int error = libjvm_open(&jvm->library, &jvm->library_mapping, &jvm->process, fault);

	if (!error)
		error = read_tables(jvm, depth == DEPTH_SYMBOLS, fault);
	if (error)
		return error;
	jvm->depth = depth;
	jvm->processor = processor_of(jvm->library.image.header.e_machine);
	perfdata_free(&jvm->counters);
	jvm->counters.memory = jvm->memory;
	jvm->counters.address = vmstructs_follow_static(&jvm->vmstructs, "PerfMemory::_start");
	perfdata_refresh(&jvm->counters);
	identity_read(jvm);
	jvm->vmstructs.packing_bias = release_has(jvm->facts.jdk, PACKING_AVOIDS_ZERO);
	return 0;
}

/* Its file needs no right to the JVM's memory, which some kernels deny even to its owner. */
static int read_counters(struct jvm *jvm, const struct mapping *mapping, struct fault *fault)
{
	if (!mapping->start)
		return -ENOENT;
	jvm->counters.memory = jvm->memory;
	jvm->counters.address = mapping->start;
	jvm->counters.file = mapping_open(mapping, &jvm->process);
	if (perfdata_refresh(&jvm->counters))
		return -ENOENT;
	if (!jvm->counters.ready)
		return fail(fault, EAGAIN, STARTING, jvm->process.pid);
	identity_read(jvm);
	return 0;
}

static int read_jvm(struct jvm *jvm, enum depth depth, struct fault *fault)
{
	struct mappings mappings;
	int error = libjvm_find(&mappings, &jvm->process, fault);

	if (error)
		return error;
	jvm->library_mapping = mappings.library;
	if (depth == DEPTH_COUNTERS && !read_counters(jvm, &mappings.counters, fault))
		return 0;
	error = jvm_deepen(jvm, max64(depth, DEPTH_TABLES), fault);
	if (error != -EPERM && error != -EACCES)
		return error;

	int shallow = jvm->counters.count ? -EAGAIN : read_counters(jvm, &mappings.counters, fault);

	return shallow == -ENOENT ? error : shallow;
}

int jvm_open(struct jvm **opened, pid_t pid, enum depth depth, struct fault *fault)
{
	struct jvm *jvm = calloc(1, sizeof(*jvm));

	*opened = NULL;
	if (!jvm)
		return fail(fault, ENOMEM, "out of memory");
	jvm->library.image.fd = jvm->counters.file = -1;
	jvm->vmstructs.memory = jvm->flags.memory = jvm->memory = &jvm->process.memory;

	int error = process_open(&jvm->process, pid, fault);

	if (!error) {
		error = read_jvm(jvm, depth, fault);
		if (process_ended(&jvm->process))
			error = fail(fault, ESRCH, "process %d has ended", jvm->process.pid);
	}
	if (error)
		jvm_close(jvm);
	else
		*opened = jvm;
	return error;
}

int jvm_open_started(struct jvm **jvm, pid_t pid, enum depth depth, struct fault *fault)
{
	int64_t deadline_ns = clock_ns(CLOCK_MONOTONIC) + STARTUP_WAIT_NS;
	int error;

	while ((error = jvm_open(jvm, pid, depth, fault)) == -EAGAIN &&
	       clock_ns(CLOCK_MONOTONIC) < deadline_ns)
		usleep(STARTUP_POLL_US);
	return error;
}

void jvm_close(struct jvm *jvm)
{
	if (!jvm)
		return;
	perfdata_free(&jvm->counters);
	flags_free(&jvm->flags);
	vmstructs_free(&jvm->vmstructs);
	libjvm_close(&jvm->library);
	process_close(&jvm->process);
	free(jvm);
}

struct observation jvm_stamp(const struct jvm *jvm, enum observation_type type)
{
	return (struct observation){ type, clock_ns(CLOCK_REALTIME),
				     max64(clock_ns(CLOCK_MONOTONIC) - jvm->started_ns, 0) };
}
