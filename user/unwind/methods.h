/* SPDX-License-Identifier: MIT */
/* The names and line numbers of Java methods. */
#pragma once

#include "model/hash.h"
#include "user/hotspot/klass.h"

/* A table is full at this size. */
#define MOST_METHOD_BYTES (32 * MB)

#define CONST_METHOD_FLAGS "ConstMethod::_flags._flags|ConstMethod::_flags"

struct java_method {
	UT_hash_handle hh;
	int64_t bytes; /* of this copy */
	uint64_t address;
	uint64_t class;
	uint64_t bytecodes;
	int64_t bytecode_count;
	struct unsigned5 lines;
	char *file;  /* its class's SourceFile attribute, or empty */
	char name[]; /* package.Class.method */
};

/* A cache by Method address. Start it zeroed. */
struct methods {
	struct java_method *table;
	int64_t bytes;
};

/* NULL if there is no method at that address, or it is new and the table is full. */
const struct java_method *methods_find(struct methods *methods, const struct vmstructs *vmstructs,
				       uint64_t address);
bool methods_are_full(const struct methods *methods);
void methods_forget(struct methods *methods);
/* Empties `from`. Where both have an address, its method wins. */
void methods_move(struct methods *to, struct methods *from);

/* UNKNOWN for a native method, or one compiled without line numbers. */
int64_t methods_line(const struct java_method *method, int64_t bytecode_index);
