/* SPDX-License-Identifier: MIT */
/* The code cache: the CodeBlob at an address, and the methods that an nmethod was compiled from. */
#pragma once

#include "model/hash.h"
#include "model/number.h"
#include "user/hotspot/klass.h"

#define CODE_HEAPS 4
/* No more is copied once the copies have this size. */
#define MOST_CODE_BYTES (64 * MB)

enum blob_kind {
	BLOB_COMPILED,
	BLOB_INTERPRETER,
	BLOB_STUB,
};

/* HotSpot's PcDesc. */
struct pc_desc {
	int32_t offset;
	int32_t scope;
	int32_t unused[2];
};

struct blob {
	UT_hash_handle hh;
	uint64_t address;
	int64_t checked; /* in which round it was last seen to be the same */
	bool is_gone;
	enum blob_kind kind;
	char name[64];
	uint64_t code;
	uint64_t end;
	int64_t frame_bytes;
	int64_t complete_offset; /* from here on, a stub's frame is built */
	uint64_t oop_maps;
	bool holds_arguments; /* a stub that resolves a call: they are in no OopMap */
	/* Of compiled code */
	uint64_t oops; /* the objects that it refers to */
	size_t oop_count;
	int64_t compile_id;
	uint64_t method;
	uint64_t entry;
	uint64_t deopt_handlers[2]; /* what a return address is replaced by */
	int64_t original_pc_offset;
	const struct pc_desc *pc_descs;
	size_t pc_desc_count;
	const uint64_t *metadata;
	size_t metadata_count;
	struct unsigned5 scopes;
	uint64_t copies[];
};

struct code_heap {
	uint64_t low;
	uint64_t high;
	uint64_t map;
	int shift;
};

struct pc_entry;

struct code_cache {
	const struct vmstructs *vmstructs;
	struct code_heap heaps[CODE_HEAPS];
	int64_t round; /* raise it whenever the JVM may have replaced some code */
	struct blob *blobs;
	struct pc_entry *places;
	struct blob *retired; /* a list through hh.next: a walk may still hold one */
	int64_t bytes;	      /* of all three */
};

void code_cache_init(struct code_cache *code, const struct vmstructs *vmstructs);
bool code_cache_is_full(const struct code_cache *code);
void code_cache_forget(struct code_cache *code);

bool code_cache_contains(const struct code_cache *code, uint64_t pc);

/* Valid until code_cache_forget(). NULL where there is none, and for a new one when full. */
const struct blob *code_cache_find(struct code_cache *code, uint64_t pc);

/* The PcDesc at that address or, unless `exactly`, the next one. */
const struct pc_desc *code_cache_pc_desc(const struct blob *blob, uint64_t pc, bool exactly);

/* The method and bytecode index of a scope, which then moves on to its caller's, or to 0. */
bool code_cache_next_scope(const struct blob *blob, int64_t *scope, uint64_t *method,
			   int64_t *index);
