/* SPDX-License-Identifier: MIT */
/*
 * Whether an untrusted .eh_frame is cheap to interpret. libdw allocates by the register numbers in
 * it, up to 2G for one instruction, and copies that for each DW_CFA_remember_state.
 */
#pragma once

#include "user/elf/image.h"

/* Returns the bytes of .eh_frame and its index, which it has read; UNKNOWN unless they pass. */
int64_t cfi_check(const struct image *image, int64_t most_bytes);
