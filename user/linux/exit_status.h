/* SPDX-License-Identifier: MIT */
/* How a process that is not our child has ended, as far as the kernel tells. */
#pragma once

#include "user/linux/cgroup.h"

/* The counts of OOM kills in a cgroup and on the host. */
struct oom_kills {
	int64_t in_group;
	int64_t on_host;
};

struct oom_kills exit_status_oom_kills(const struct cgroup *cgroup);

struct exit_code {
	int64_t wait_status; /* or UNKNOWN */
	bool is_oom_victim;
};

/* Of a process that has ended. UNKNOWN once it has been reaped, before Linux 6.15. */
int64_t exit_status_read(const struct process *process);

/* Whether the OOM killer may have caused that status. */
bool exit_status_may_be_kill(int64_t wait_status);

/* Whether the counts have risen since `before`, which is from a moment before the end. */
bool exit_status_oom_kills_rose(const struct cgroup *cgroup, struct oom_kills before,
				int64_t wait_status);

struct ending exit_status_of(struct exit_code code);
