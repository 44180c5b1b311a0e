/* SPDX-License-Identifier: MIT */
/* How a process that is not our child has ended, as far as the kernel tells. */
#pragma once

#include "user/jvm/cgroup.h"

/* How often the OOM killer has struck: in a cgroup, and on the host. */
struct oom_kills {
	int64_t in_group;
	int64_t on_host;
};

struct oom_kills ending_oom_kills(const struct cgroup *cgroup);

/* `before` is from a moment before the end. Without a cgroup, a kill is just a signal. */
struct ending ending_find(const struct process *process, const struct cgroup *cgroup,
			  struct oom_kills before);
