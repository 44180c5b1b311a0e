/* SPDX-License-Identifier: MIT */
/* The names of native functions in a process, and the rules that unwind their frames. */
#pragma once

#include "user/linux/process.h"
#include "user/unwind/cfi.h"

/* Beyond this, a function is named by its file. */
#define MOST_SYMBOL_BYTES (128 * MB)
/* Of all files' call frame information. At this size it is dropped, and read again as needed. */
#define MOST_RULE_BYTES (64 * MB)

struct native_file;

/* Start it zeroed. */
struct native_symbols {
	struct native_file *files;
	int64_t file_count;
	int64_t bytes; /* of the symbols that were read, kept or not */
	int64_t rule_bytes;
	int64_t read_ns;
};

/* The function, or else its file in brackets; NULL outside code. Valid until freed. */
const char *native_symbols_name(struct native_symbols *natives, const struct process *process,
				uint64_t pc);
/* False outside code. The rule is NULL where the file has none, and valid until the next call. */
bool native_symbols_rule(struct native_symbols *natives, const struct process *process, uint64_t pc,
			 const struct cfi_rule **rule);
void native_symbols_free(struct native_symbols *natives);
