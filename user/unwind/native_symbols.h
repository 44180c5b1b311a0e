/* SPDX-License-Identifier: MIT */
/* The names of native functions in a process. */
#pragma once

#include "user/linux/process.h"

/* Beyond this, a function is named by its file. */
#define MOST_SYMBOL_BYTES (128 * MB)

struct native_file;

/* Start it zeroed. */
struct native_symbols {
	struct native_file *files;
	int64_t file_count;
	int64_t bytes; /* of the symbols that were read, kept or not */
	int64_t read_ns;
};

/* The function, or else its file in brackets; NULL outside code. Valid until freed. */
const char *native_symbols_name(struct native_symbols *natives, const struct process *process,
				uint64_t pc);
void native_symbols_free(struct native_symbols *natives);
