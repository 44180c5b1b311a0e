/* SPDX-License-Identifier: MIT */
/* The names and line numbers of Java methods. */
#pragma once

#include "user/base/hash.h"
#include "user/jvm/classes.h"

struct java_method {
	UT_hash_handle hh;
	uint64_t address;
	uint64_t bytecodes;
	int64_t bytecode_count;
	struct packed lines;
	char name[]; /* package.Class.method */
};

/* From a table of those that were met before. NULL if there is no method at that address. */
const struct java_method *methods_find(struct java_method **table, const struct structs *structs,
				       uint64_t address);
void methods_forget(struct java_method **table);
/* Empties `from`. Where both have an address, its method wins. */
void methods_move(struct java_method **to, struct java_method **from);

/* UNKNOWN for a native method, or one compiled without line numbers. */
int64_t methods_line(const struct java_method *method, int64_t bytecode_index);
