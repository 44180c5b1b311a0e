/* SPDX-License-Identifier: MIT */
/* Finds how a running JVM is set up, and which source kind would work, without attaching to it. */
#pragma once

#include <sys/types.h>

#include "model/events/jvm_info.h"
#include "user/util/fault.h"

/* free() its settings. Unless `reveal`, whatever may hold a secret is masked. */
int jvm_inspect(struct jvm_info *info, pid_t pid, bool reveal, struct fault *fault);

/* Those that the user set come first, then those of ergonomics, then the defaults. */
void jvm_inspect_sort_flags(struct jvm_info *info);
