/* SPDX-License-Identifier: MIT */
/* The files that a process has mapped, as far as they make it a JVM. */
#pragma once

#include <limits.h>

#include "user/linux/process.h"

struct mapping {
	uint64_t start; /* 0: there is none */
	uint64_t end;
	char path[PATH_MAX];
};

struct mappings {
	bool any;
	bool launcher;
	bool openj9;
	struct mapping library;	 /* the first part of libjvm */
	struct mapping counters; /* its own hsperfdata file */
};

int mappings_read(struct mappings *mappings, const struct process *process);

/* The very file that is mapped, whatever has its name by now; or a negative errno value. */
int mapping_open(const struct mapping *mapping, const struct process *process);

/* For libjvm: the process is ending, or has become another program, whose memory is not ours to
 * read. */
bool mapping_is_gone(const struct mapping *mapping, const struct process *process);
