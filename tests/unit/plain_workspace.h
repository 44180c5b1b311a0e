/* SPDX-License-Identifier: MIT */
/* A workspace on malloc, which counts what it hands out and can be made to fail. */
#pragma once

#include <stdatomic.h>

#include "model/graph/workspace.h"

struct plain_workspace {
	struct workspace workspace;
	atomic_int_least64_t bytes; /* in use */
	atomic_int_least64_t peak_bytes;
	/* Each call counts one of these down, and fails if it was 0. They start at -1. */
	atomic_int_least64_t allocations_left;
	atomic_int_least64_t reports_left;
};

/* Returns its `workspace`. There is nothing to close. */
struct workspace *plain_workspace_init(struct plain_workspace *plain, int workers);
