// SPDX-License-Identifier: MIT
#include "user/hotspot/jvm.h"

#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <unistd.h>

#include "model/policy/release.h"
#include "user/hotspot/identity.h"
#include "user/util/system.h"

#define STARTUP_WAIT_NS (10 * SECOND)
#define STARTUP_POLL_US 10000
#define STARTING "JVM %s is still starting: try again once it runs"

static int read_tables(struct jvm *jvm, bool all_symbols, struct fault *fault)
{
	uint64_t word;
	int error = symbols_read(&jvm->symbols, &jvm->library, all_symbols);
	uint64_t table = jvm->symbols.addresses[SYMBOL_VM_STRUCTS];

	if (!error && !table)
		return fail(fault, ENOTSUP,
			    "process %s is not a HotSpot JVM: its libjvm.so exports no vmStructs",
			    jvm->name);
	if (!error && !memory_read(jvm->memory, table, &word, sizeof(word)) && errno == EPERM)
		return fail(fault, EPERM, NO_MEMORY_ACCESS, jvm->process.pid);
	if (!error)
		error = vmstructs_read(&jvm->vmstructs, jvm->memory, &jvm->symbols);
	/* The main thread is registered once the heap is set up. */
	if (!error &&
	    vmstructs_static_number(&jvm->vmstructs, "Threads::_number_of_threads", 4) <= 0)
		error = -EAGAIN;
	if (!error)
		error = flags_read(&jvm->flags, &jvm->vmstructs);
	if (error == -EAGAIN)
		return fail(fault, EAGAIN, STARTING, jvm->name);
	if (error)
		return fail(fault, -error, "cannot read the tables of JVM %s: %s", jvm->name,
			    strerror(-error));
	return 0;
}

/* Reads all that is known of a JVM from its memory and its libjvm. Takes over the descriptor. */
static int read_from_memory(struct jvm *jvm, int libjvm_fd, uint64_t load_address, enum depth depth,
			    struct fault *fault)
{
	int error = libjvm_open(&jvm->library, libjvm_fd, load_address, jvm->name, fault);

	if (!error)
		error = read_tables(jvm, depth == DEPTH_SYMBOLS, fault);
	if (error)
		return error;
	jvm->depth = depth;
	jvm->processor = processor_of(jvm->library.image.header.e_machine);
	perfdata_free(&jvm->perfdata);
	jvm->perfdata.memory = jvm->memory;
	jvm->perfdata.address = vmstructs_follow_static(&jvm->vmstructs, "PerfMemory::_start");
	perfdata_refresh(&jvm->perfdata);
	identity_read(jvm);
	jvm->vmstructs.unsigned5_bias = release_has(jvm->identity.jdk, PACKING_AVOIDS_ZERO);
	return 0;
}

int jvm_deepen(struct jvm *jvm, enum depth depth, struct fault *fault)
{
	int fd = mapping_open(&jvm->library_mapping, &jvm->process);

	if (fd < 0)
		return fail(fault, -fd, "cannot open the libjvm.so of process %s: %s%s", jvm->name,
			    strerror(-fd), error_is_shortage(fd) ? "" : "; run as root");
	return read_from_memory(jvm, fd, jvm->library_mapping.start, depth, fault);
}

/* Needs no access to the JVM's memory, which some kernels deny even to its owner. */
static int read_perfdata_file(struct jvm *jvm, const struct mapping *mapping, struct fault *fault)
{
	if (!mapping->start)
		return -ENOENT;
	jvm->perfdata.memory = jvm->memory;
	jvm->perfdata.address = mapping->start;
	jvm->perfdata.file = mapping_open(mapping, &jvm->process);
	if (perfdata_refresh(&jvm->perfdata))
		return -ENOENT;
	if (!jvm->perfdata.ready)
		return fail(fault, EAGAIN, STARTING, jvm->name);
	identity_read(jvm);
	return 0;
}

static int read_from_process(struct jvm *jvm, enum depth depth, struct fault *fault)
{
	struct mappings mappings;
	int error = libjvm_find(&mappings, &jvm->process, fault);

	if (error)
		return error;
	jvm->library_mapping = mappings.library;
	if (depth == DEPTH_PERFDATA && !read_perfdata_file(jvm, &mappings.counters, fault))
		return 0;
	error = jvm_deepen(jvm, depth == DEPTH_PERFDATA ? DEPTH_VMSTRUCTS : depth, fault);
	if (error != -EPERM && error != -EACCES)
		return error;

	int shallow =
		jvm->perfdata.count ? -EAGAIN : read_perfdata_file(jvm, &mappings.counters, fault);

	return shallow == -ENOENT ? error : shallow;
}

/* Without `memory`, it is that of the JVM's process. */
static struct jvm *allocate(struct memory *memory)
{
	struct jvm *jvm = calloc(1, sizeof(*jvm));

	if (!jvm)
		return NULL;
	jvm->library.image.fd = jvm->perfdata.file = jvm->process.pidfd = jvm->process.directory =
		-1;
	jvm->vmstructs.memory = jvm->flags.memory = jvm->memory = memory ?: &jvm->process.memory;
	return jvm;
}

static int keep_or_close(struct jvm **jvm, int error)
{
	if (error) {
		jvm_close(*jvm);
		*jvm = NULL;
	}
	return error;
}

int jvm_open_memory(struct jvm **opened, struct memory *memory, int libjvm_fd,
		    uint64_t load_address, const char *name, struct fault *fault)
{
	struct jvm *jvm = *opened = allocate(memory);

	if (!jvm) {
		close_fd(&libjvm_fd);
		return fail(fault, ENOMEM, "out of memory");
	}
	snprintf(jvm->name, sizeof(jvm->name), "%s", name);
	return keep_or_close(opened,
			     read_from_memory(jvm, libjvm_fd, load_address, DEPTH_SYMBOLS, fault));
}

int jvm_open(struct jvm **opened, pid_t pid, enum depth depth, struct fault *fault)
{
	struct jvm *jvm = *opened = allocate(NULL);

	if (!jvm)
		return fail(fault, ENOMEM, "out of memory");

	int error = process_open(&jvm->process, pid, fault);

	if (!error) {
		snprintf(jvm->name, sizeof(jvm->name), "%d", jvm->process.pid);
		error = read_from_process(jvm, depth, fault);
		if (process_ended(&jvm->process))
			error = fail(fault, ESRCH, "process %s has ended", jvm->name);
	}
	return keep_or_close(opened, error);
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
	perfdata_free(&jvm->perfdata);
	flags_free(&jvm->flags);
	vmstructs_free(&jvm->vmstructs);
	image_close(&jvm->library.image);
	process_close(&jvm->process);
	core_file_close(jvm->core);
	free(jvm);
}

int64_t jvm_unloaded_classes(const struct jvm *jvm)
{
	return memory_number(jvm->memory,
			     perfdata_address(&jvm->perfdata, "java.cls.unloadedClasses"), WORD);
}

struct observation jvm_stamp(const struct jvm *jvm, enum observation_type type)
{
	if (jvm->core)
		return (struct observation){ type, jvm->dumped_ns, jvm->dumped_uptime_ns };
	return (struct observation){ type, clock_ns(CLOCK_REALTIME),
				     max64(clock_ns(CLOCK_MONOTONIC) - jvm->started_ns, 0) };
}
