/* SPDX-License-Identifier: MIT */
/* One JVM, as `jgctop ps` lists it. */
#pragma once

#include "model/events/observation.h"

struct jvm_summary {
	struct jvm_identity jvm;
	bool unreadable; /* it is only known by its process's name */
	int64_t time_ns;
	int64_t uptime_ns;
	int64_t heap_used;
	int64_t resident;
	int64_t gc_ns;
	int64_t cpu_ns;
	double cpu; /* percent of one core: lately, or at first over its life */
	char command[4096];
};
