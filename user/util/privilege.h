/* SPDX-License-Identifier: MIT */
/* Giving up capabilities. */
#pragma once

#include <linux/capability.h>
#include <stdint.h>

#define CAPABILITY(name) (1ULL << CAP_##name)
/* To read other users' JVMs */
#define CAPABILITIES_TO_READ                                                                       \
	(CAPABILITY(SYS_PTRACE) | CAPABILITY(DAC_READ_SEARCH) | CAPABILITY(CHECKPOINT_RESTORE))

/* Keeps at most these, for this thread and its future threads. An exec() gains none. */
int privilege_keep_only(uint64_t kept);

/* Clears the inheritable and ambient sets, so that a non-root exec() gets none. */
int privilege_clear_inheritable(void);
