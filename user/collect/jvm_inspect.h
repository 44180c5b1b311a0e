/* SPDX-License-Identifier: MIT */
/* Finding out how a JVM is set up, and which way in there is, without attaching to it. */
#pragma once

#include "model/events/jvm_info.h"
#include "user/source/source.h"

/* free() its settings. Unless `reveal`, whatever may hold a secret is masked. */
int jvm_inspect(struct jvm_info *info, pid_t pid, bool reveal, struct fault *fault);

/* The same, as far as a recording or a log has it at its end. */
int jvm_inspect_file(struct jvm_info *info, const struct source_request *request,
		     struct fault *fault);
