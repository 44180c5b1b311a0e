/* SPDX-License-Identifier: MIT */
/* For the commands that take in a whole run before they answer. */
#pragma once

#include "user/cmd/command.h"

#define TAKES_REVIEW (TAKES(DIR) | TAKES(DURATION) | TAKES(SOURCE) | TAKES(ATTACH) | TAKES_SOURCE)

/* Reads the SOURCE; for a pid, what the daemon has kept of it, if any. Returns as a command does.
 */
int review(const struct options *options, struct sink sink, FILE *out, struct fault *fault);

/* The same, but it stops early once the sink has set `done`. */
int review_until(const struct options *options, struct sink sink, const bool *done, FILE *out,
		 struct fault *fault);
