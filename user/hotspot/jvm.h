/* SPDX-License-Identifier: MIT */
/* A HotSpot JVM seen from outside. Nothing here stops it, signals it or writes to it. */
#pragma once

#include "user/hotspot/collector_names.h"
#include "user/hotspot/processor.h"

#define NO_MEMORY_ACCESS                                                                           \
	"no permission to read the memory of process %d: run as root (sudo), or with "             \
	"CAP_SYS_PTRACE"

/* How far a JVM has been read. Each step costs several times the one before. */
enum depth {
	DEPTH_COUNTERS,
	DEPTH_TABLES, /* vmStructs and flags, from its memory */
	DEPTH_SYMBOLS,
};

struct jvm {
	enum depth depth;
	struct memory *memory;
	struct process process;
	struct mapping library_mapping;
	struct libjvm library;
	const struct processor *processor; /* NULL at DEPTH_COUNTERS */
	struct symbols symbols;
	struct vmstructs vmstructs;
	struct flags flags;
	struct perfdata counters;
	const struct collector_names *names; /* NULL at DEPTH_COUNTERS */
	struct jvm_identity facts;
	int64_t started_ns; /* the zero of its uptime, on CLOCK_MONOTONIC */
};

/*
 * It goes deeper where there is no counters file, and stays with that file where the JVM's memory
 * may not be read. -EAGAIN: it is, or may be, a JVM that is still starting.
 */
int jvm_open(struct jvm **opened, pid_t pid, enum depth depth, struct fault *fault);

/* The same, but gives a JVM that is still starting a few seconds. */
int jvm_open_started(struct jvm **jvm, pid_t pid, enum depth depth, struct fault *fault);

/* Once, from DEPTH_COUNTERS. If it fails, the JVM is as usable as it was. */
int jvm_deepen(struct jvm *jvm, enum depth depth, struct fault *fault);

void jvm_close(struct jvm *jvm);

/* Whether its heap has a young and an old memory pool. False at DEPTH_COUNTERS. */
static inline bool jvm_is_generational(const struct jvm *jvm)
{
	return jvm->names && jvm->names->pools[JGC_EDEN];
}

/* From a JVM's command, keeps the main class or the jar's name: arguments often hold secrets. */
void jvm_main_name(char *to, size_t size, const char *command);

/* An observation of that type, made now. */
struct observation jvm_stamp(const struct jvm *jvm, enum observation_type type);
