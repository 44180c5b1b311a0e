/* SPDX-License-Identifier: MIT */
/* A process's user, container, pod and systemd unit, from its cgroup and the kubelet's folders. */
#pragma once

#include "model/events/observation.h"
#include "user/linux/process.h"

void container_find(struct place *place, const struct process *process);

/* All but the user, from the text of a `cgroup` file and the kubelet's log folder. */
void container_from_groups(struct place *place, const char *groups, const char *logs);
