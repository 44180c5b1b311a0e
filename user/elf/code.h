/* SPDX-License-Identifier: MIT */
/*
 * Where to probe an x86-64 function's entry and exits. A probe inside an instruction would
 * corrupt the process, so code is only decoded along its branches, and never past an unknown
 * instruction.
 */
#pragma once

#include "user/elf/image.h"

/* A file's executable segment. It comes from the file, which has no tracer's breakpoints. */
struct code {
	const struct image *image;
	uint64_t address;
	size_t size;
	uint8_t *bytes;
	uint8_t *marks; /* for each byte */
};

/* The segment that holds `address`. Free it even when this fails. */
bool code_read(struct code *code, const struct image *image, uint64_t address);
void code_free(struct code *code);

/* Where a function that returns a pointer leaves, with the stack pointer that it began with. */
struct code_exit {
	uint64_t address;
	bool is_jump; /* to memset or its like, which returns its first argument; else a `ret` */
};

/*
 * Finds those of a function and of the functions that it jumps to, but none behind a computed jump.
 * Returns how many, or -1 if there are more than `most` or the code makes no sense.
 */
int code_find_exits(struct code *code, uint64_t function, struct code_exit *exits, int most);

/*
 * The kernel emulates a probed push or branch, and single-steps anything else, which in a virtual
 * machine costs twenty times as much. This finds the first such instruction that still has the
 * function's stack pointer and first `arguments`, of four at most, or returns 0.
 */
uint64_t code_find_emulated_entry(const struct code *code, uint64_t function, int arguments);
