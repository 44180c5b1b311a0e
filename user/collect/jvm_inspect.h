/* SPDX-License-Identifier: MIT */
/* Finds how a JVM is set up, and which source kind would work, without attaching to it. */
#pragma once

#include "model/events/jvm_info.h"
#include "user/hotspot/jvm.h"

/* Needs DEPTH_SYMBOLS. free() its settings. Unless `reveal`, whatever may be secret is masked. */
int jvm_inspect(struct jvm_info *info, struct jvm *jvm, bool reveal, struct fault *fault);

/* Those that the user set come first, then those of ergonomics, then the defaults. */
void jvm_inspect_sort_flags(struct jvm_info *info);
