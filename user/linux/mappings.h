/* SPDX-License-Identifier: MIT */
/* What a process has mapped: all its areas, and the files that make it a JVM. */
#pragma once

#include <limits.h>

#include "user/linux/process.h"

/* What the kernel appends to the path of a mapped file that was deleted or replaced. */
#define DELETED " (deleted)"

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

/* A line of /proc/PID/maps. */
struct vma {
	uint64_t start;
	uint64_t end;
	uint64_t file_offset;
	const char *permissions; /* as in "rwxp" */
	const char *path;	 /* or a name in brackets; empty if it has neither */
};

/* Calls back for each, until one call returns false. Returns whether it came to the end. */
bool mappings_each_vma(const struct process *process,
		       bool (*each)(void *context, const struct vma *vma), void *context);

/* Whether a mapped file's path ends so, deleted or not. */
bool mapping_has_name(const char *path, const char *ending);

int mappings_read(struct mappings *mappings, const struct process *process);

/* Opens the mapped file, even if it was deleted or replaced. Or a negative errno value. */
int mapping_open(const struct mapping *mapping, const struct process *process);

/* Whether libjvm is no longer mapped there: the process is exiting, or has called exec. */
bool mapping_is_gone(const struct mapping *mapping, const struct process *process);
