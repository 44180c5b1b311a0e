/* SPDX-License-Identifier: MIT */
/* Giving up capabilities. */
#pragma once

#include <linux/capability.h>
#include <stdint.h>

#define CAPABILITY(name) (1ULL << CAP_##name)

/* Keeps at most these, for this thread and its future threads. None survives an exec(). */
int privilege_keep_only(uint64_t kept);

/* Clears the inheritable and ambient sets, so that a non-root exec() gets none. */
int privilege_clear_inheritable(void);
