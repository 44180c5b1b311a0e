/* SPDX-License-Identifier: MIT */
/* When to try again what has failed, and whether to say so. */
#pragma once

#include <stdbool.h>
#include <stdint.h>

/* Start it zeroed. */
struct retry {
	int64_t failures;
	int64_t due_ns;
	int error; /* the last */
};

/*
 * The delay doubles from a second: up to four while descriptors or memory are short, and otherwise
 * up to a minute. Returns whether the error differs from the last one, and so is worth logging.
 */
bool retry_fail(struct retry *retry, int error, int64_t now_ns);
