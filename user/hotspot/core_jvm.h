/* SPDX-License-Identifier: MIT */
/* The JVM in a core file. */
#pragma once

#include "user/hotspot/jvm.h"

/* Also true of a compressed core, for which core_jvm_open() says how to unpack it. */
bool core_jvm_is(const char *path);

/* `jdk` is the folder of the JDK that it ran on, or NULL for the paths in the core. */
int core_jvm_open(struct jvm **opened, const char *path, const char *jdk, struct fault *fault);

/* The running JVM with that pid, to `depth`; or if the pid is 0, the one in the core file. */
int core_jvm_open_either(struct jvm **opened, pid_t pid, const char *path, const char *jdk,
			 enum depth depth, struct fault *fault);
