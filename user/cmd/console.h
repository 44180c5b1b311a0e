/* SPDX-License-Identifier: MIT */
/* top on a terminal. */
#pragma once

#include "user/cmd/follow.h"

/* Opens on the JVM with that pid, or with 0 on the host's list. */
int console_run(const struct options *options, pid_t pid, struct fault *fault);

/* What top asks of a live JVM. */
struct source_request console_request(const struct options *options);
