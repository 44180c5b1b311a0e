/* SPDX-License-Identifier: MIT */
/* A HotSpot JVM seen from outside. Nothing here stops it, signals it or writes to it. */
#pragma once

#include "user/jvm/collectors.h"
#include "user/jvm/counters.h"

struct jvm {
	struct process process;
	struct library library;
	struct symbols symbols;
	struct structs structs;
	struct flags flags;
	struct counters counters;
	const struct collector_names *names;
	struct jvm_facts facts;
	int64_t started_ns; /* the zero of its uptime, on CLOCK_MONOTONIC */
};

/* -EAGAIN: it is, or may be, a JVM that is still starting. */
int jvm_open(struct jvm **opened, pid_t pid, struct fault *fault);

/* The same, but gives a JVM that is still starting a few seconds. */
int jvm_open_started(struct jvm **jvm, pid_t pid, struct fault *fault);

void jvm_close(struct jvm *jvm);

/* From a JVM's command, keeps the main class or the jar's name: arguments often hold secrets. */
void jvm_main_name(char *to, size_t size, const char *command);
