/* SPDX-License-Identifier: MIT */
/* Where an ELF file keeps the addresses of the functions that it calls in other files. */
#pragma once

#include "user/elf/image.h"

/* The address of the function's slot in the global offset table, or 0. */
uint64_t imports_find_slot(const struct image *image, const char *function);

/* The function that a slot is for. */
struct import {
	const char *name; /* NULL if it has none, as when the file itself chooses one for the
			     processor */
	uint64_t address; /* if the file itself defines it; else 0 */
};

/* False if there is no such slot. The name is valid until the image is closed. */
bool imports_describe_slot(const struct image *image, uint64_t slot, struct import *import);
