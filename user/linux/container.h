/* SPDX-License-Identifier: MIT */
/* Whose a process is and where it runs, from its cgroup and the kubelet's folder names alone. */
#pragma once

#include "model/events/observation.h"
#include "user/linux/process.h"

void container_find(struct place *place, const struct process *process);

/* All but the user, from the text of a `cgroup` file and the folder that holds the kubelet's logs.
 */
void container_from_groups(struct place *place, const char *groups, const char *logs);
