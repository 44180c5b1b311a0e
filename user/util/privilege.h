/* SPDX-License-Identifier: MIT */
/* Giving up capabilities. */
#pragma once

#include <linux/capability.h>
#include <stdint.h>

#define CAPABILITY(name) (1ULL << CAP_##name)

/* Keeps at most these, for this thread and those that it starts; and none for a program that it
 * runs. */
int privilege_keep_only(uint64_t kept);

/* Leaves none to a program that this one runs, unless that is run as root. */
int privilege_lend_none(void);
