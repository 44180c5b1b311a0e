/* SPDX-License-Identifier: MIT */
/* A file's call frame information (.eh_frame), read by libdw and kept as one rule an address. */
#pragma once

#include "user/elf/image.h"

/* By DWARF's numbers for x86-64. The last is the return address. */
#define CFI_REGISTERS 17

/* Bases other than a register. */
enum {
	CFI_FRAME_ADDRESS = CFI_REGISTERS, /* the CFA */
	CFI_UNCHANGED,
	CFI_UNDEFINED,
	CFI_UNSUPPORTED,
};

/* base + offset; or with `loads`, the word at that address + addend. */
struct cfi_value {
	int32_t offset;
	int16_t addend;
	uint8_t base;
	bool loads;
};

/* How to find the caller's registers. */
struct cfi_rule {
	struct cfi_value frame_address; /* CFI_UNDEFINED: the file has no rule for this address */
	struct cfi_value registers[CFI_REGISTERS];
	bool is_signal_frame; /* the caller was interrupted, so its pc is no return address */
};

struct cfi;

/* Takes over the image and closes its descriptor. NULL if it has none, or more than `room` bytes.
 */
struct cfi *cfi_open(struct image *image, int64_t room);
void cfi_close(struct cfi *cfi);

/* At an address of the file. NULL if it has no rule there. Valid until it is closed. */
const struct cfi_rule *cfi_rule_at(struct cfi *cfi, uint64_t address);

/* The memory that it holds, which grows with each new address. */
int64_t cfi_bytes(const struct cfi *cfi);
