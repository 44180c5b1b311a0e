/* SPDX-License-Identifier: MIT */
/* Which JDK a core file needs. Without its libjvm no table can be read, so this searches. */
#pragma once

#include "user/elf/core_file.h"

#define CORE_VERSION_BYTES 64

/* Such as 1.8.0_472-b08 or 17.0.15+6; empty if it is not found. `libjvm` is its mapped path. */
void core_version_find(struct core_file *core, const char *libjvm,
		       char version[CORE_VERSION_BYTES]);
