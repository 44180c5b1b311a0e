/* SPDX-License-Identifier: MIT */
/* The operand of the commands that read a JVM's memory: a pid or a core file. */
#pragma once

#include "user/source/source.h"

/* Whether it is either. Otherwise it is a recording, a log or a command to start. */
bool jvm_operand_is(const struct source_request *source);

/* `depth` is for a running JVM. Says on stderr if a core file is cut short. */
int jvm_operand_open(struct jvm **jvm, const struct source_request *source, enum depth depth,
		     struct fault *fault);
