/* SPDX-License-Identifier: MIT */
/* The child process that traces one JVM's live set now and then. */
#pragma once

#include "model/events/live_set.h"
#include "user/util/fault.h"

/*
 * Its command line is this word and the JVM's pid. Each of its messages is a struct live_set, with
 * times on the monotonic clock. For an old gen with free lists, no cohort has `promoted`.
 */
#define LIVE_SET_WORKER_COMMAND "live-set-worker"

/* The child's main(). `operands` follow the command, and end with NULL. */
int live_set_worker_run(char *const *operands, struct fault *fault);
