/* SPDX-License-Identifier: MIT */
/* The JVM in a core file. */
#pragma once

#include "user/hotspot/jvm.h"

/* Also true of a compressed core, for which core_jvm_open() says how to unpack it. */
bool core_jvm_is(const char *path);

/* `jdk` is the folder of the JDK that it ran on, or NULL for the paths in the core. */
int core_jvm_open(struct jvm **opened, const char *path, const char *jdk, struct fault *fault);
