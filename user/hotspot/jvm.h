/* SPDX-License-Identifier: MIT */
/* A HotSpot JVM seen from outside. Nothing here stops it, signals it or writes to it. */
#pragma once

#include "user/elf/core_file.h"
#include "user/hotspot/collector_names.h"
#include "user/hotspot/processor.h"

#define NO_MEMORY_ACCESS                                                                           \
	"no permission to read the memory of process %d: run as root (sudo), or with "             \
	"CAP_SYS_PTRACE"

/* How far a JVM has been read. Each level includes the last, at several times its cost. */
enum depth {
	DEPTH_PERFDATA,	 /* the hsperfdata file */
	DEPTH_VMSTRUCTS, /* vmStructs and flags, from its memory */
	DEPTH_SYMBOLS,	 /* libjvm's whole symbol table */
};

struct jvm {
	enum depth depth;
	struct memory *memory;
	char name[64];		/* in messages: its pid, if it has one */
	struct process process; /* pid 0 and no descriptors, unless it is live */
	struct core_file *core; /* NULL unless it is in a core file */
	struct mapping library_mapping;
	struct libjvm library;
	const struct processor *processor; /* NULL at DEPTH_PERFDATA */
	struct symbols symbols;
	struct vmstructs vmstructs;
	struct flags flags;
	struct perfdata perfdata;
	const struct collector_names *names; /* NULL at DEPTH_PERFDATA */
	struct jvm_identity identity;
	int64_t started_ns; /* the zero of its uptime, on CLOCK_MONOTONIC */
	/* Of a core file: when it was written, and the uptime then or UNKNOWN */
	int64_t dumped_ns;
	int64_t dumped_uptime_ns;
	struct fault left_out; /* why its Java objects or classes cannot be read; usually empty */
};

/*
 * Opens a JVM to DEPTH_SYMBOLS from any memory, such as a core file's, which must outlast it.
 * Takes over the descriptor of its libjvm.so, whose first byte is mapped at `load_address`.
 */
int jvm_open_memory(struct jvm **opened, struct memory *memory, int libjvm_fd,
		    uint64_t load_address, const char *name, struct fault *fault);

/*
 * Opens a live JVM. It reads deeper than asked if there is no hsperfdata file, and only that file
 * if the JVM's memory may not be read. -EAGAIN: it is, or may be, a JVM that is still starting.
 */
int jvm_open(struct jvm **opened, pid_t pid, enum depth depth, struct fault *fault);

/* The same, but gives a JVM that is still starting a few seconds. */
int jvm_open_started(struct jvm **jvm, pid_t pid, enum depth depth, struct fault *fault);

/* Once, from DEPTH_PERFDATA. If it fails, the JVM is as usable as it was. */
int jvm_deepen(struct jvm *jvm, enum depth depth, struct fault *fault);

void jvm_close(struct jvm *jvm);

/* Whether its heap has a young and an old memory pool. False at DEPTH_PERFDATA. */
static inline bool jvm_is_generational(const struct jvm *jvm)
{
	return jvm->names && jvm->names->pools[JGC_EDEN];
}

/* How many classes it has unloaded by now; UNKNOWN without performance counters. */
int64_t jvm_unloaded_classes(const struct jvm *jvm);

/* An observation of that type, made now or when its core file was written. */
struct observation jvm_stamp(const struct jvm *jvm, enum observation_type type);
