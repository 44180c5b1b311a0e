/* SPDX-License-Identifier: MIT */
/* What never changes about a JVM: from vmStructs and its flags, or else from perfdata. */
#pragma once

#include "user/hotspot/jvm.h"

void identity_read(struct jvm *jvm);

/* The main class or jar with its arguments, which often hold secrets. */
void identity_command(const struct jvm *jvm, char *to, size_t size);

/* The JDK release that wrote some counters, or UNKNOWN. */
int64_t identity_release(const struct perfdata *perfdata);
