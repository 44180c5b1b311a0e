/* SPDX-License-Identifier: MIT */
/* From an inline allocation in compiled code to the call on its slow path, on x86-64. */
#pragma once

#include "user/unwind/code_cache.h"

/*
 * Only that call has a record of the allocation's method and line. `pc` follows the store to the
 * TLAB's top. Returns the call's return address, or 0.
 */
uint64_t slowpath_return(struct memory *memory, const struct blob *blob, uint64_t pc);
