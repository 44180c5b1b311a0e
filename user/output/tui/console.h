/* SPDX-License-Identifier: MIT */
/* top on a terminal. */
#pragma once

#include "user/cmd/follow.h"
#include "user/output/tui/controls.h"

/* Opens on the JVM with that pid, or with 0 on the host's list. */
int console_run(const struct options *options, pid_t pid, enum pane pane, struct fault *fault);

/* Whether the output is a terminal, and no option asks for anything but a screen. */
bool console_is_wanted(const struct options *options, FILE *out);

/* What top asks of a live JVM. */
struct source_request console_request(const struct options *options);
