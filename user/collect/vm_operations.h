/* SPDX-License-Identifier: MIT */
/* The VM operations that are pauses of a concurrent collector. */
#pragma once

#include "model/events/observation.h"

struct pause_operation {
	const char *prefix;
	const char *phase;
	enum gc_kind kind;
	bool replaces_cycle; /* the JVM wraps it in a "cycle" in which nothing runs concurrently */
};

/* NULL for any other operation. */
const struct pause_operation *vm_operations_find(const char *name);
