/* SPDX-License-Identifier: MIT */
/* Where an ELF file keeps the addresses of the functions that it calls in other files. */
#pragma once

#include "user/elf/image.h"

/* The address of the function's slot in the global offset table, or 0. */
uint64_t imports_find_slot(const struct image *image, const char *function);
