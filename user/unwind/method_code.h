/* SPDX-License-Identifier: MIT */
/* Reads a Method's code, exception table and constants from a JVM, for their type flow. */
#pragma once

#include "user/hotspot/vmstructs.h"
#include "user/unwind/type_flow.h"

/* As type_flow_solve(). NULL too if the method cannot be read, or has a debugger's breakpoint. */
struct type_flow *method_code_solve(const struct vmstructs *vmstructs, uint64_t method,
				    size_t *bytes);
