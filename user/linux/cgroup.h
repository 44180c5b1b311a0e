/* SPDX-License-Identifier: MIT */
/* A process's control group, version 1 or 2: its limits, and how near it is to them. */
#pragma once

#include <limits.h>
#include <stdio.h>

#include "model/events/observation.h"
#include "user/linux/process.h"

struct cgroup_folder {
	char path[PATH_MAX]; /* empty if the controller is not mounted here */
	size_t mount_length; /* of the part of that where the hierarchy begins */
	bool is_v2;
};

struct cgroup {
	struct cgroup_folder memory;
	struct cgroup_folder cpu;
};

void cgroup_open(struct cgroup *cgroup, const struct process *process);

/* The same, from the text of the process's `cgroup` file and of our own `mountinfo`. */
void cgroup_locate(struct cgroup *cgroup, const char *groups, FILE *mounts);

/*
 * Each limit is the lowest among the cgroup and its ancestors, with the usage of the one that sets
 * it.
 */
void cgroup_read(const struct cgroup *cgroup, struct limits *limits);

/*
 * All but `own_tmpfs` and `others`, which it leaves alone, as it does what cannot be read. Unless
 * `is_whole`, it counts no processes, and reads nothing of a cgroup without a limit.
 */
void cgroup_read_memory(const struct cgroup *cgroup, bool is_whole,
			struct container_memory *container);

/* What it could still be charged, after its inactive page cache is dropped; UNKNOWN: no limit. */
int64_t cgroup_spare_memory(const struct cgroup *cgroup);

int64_t cgroup_oom_kills(const struct cgroup *cgroup);
