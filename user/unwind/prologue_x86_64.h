/* SPDX-License-Identifier: MIT */
/* How much of a compiled method's frame exists at an instruction, on x86-64. */
#pragma once

#include "user/unwind/code_cache.h"

struct built {
	int64_t bytes;	 /* from the stack pointer to just above the return address */
	bool holds_fp;	 /* the caller's frame pointer lies below the return address, not in its
			    register */
	bool is_at_edge; /* in the prologue or the epilogue */
};

struct built prologue_built(struct memory *memory, const struct blob *blob, uint64_t pc);

/* Whether the instruction before an address is a call. */
bool prologue_follows_call(struct memory *memory, uint64_t pc);

/* An adapter for calls from compiled code notes the caller's sp in r13, and then lowers its own. */
enum adapting {
	ADAPTER_UNMOVED,
	ADAPTER_MOVING,
	ADAPTER_MOVED,
};

enum adapting prologue_adapting(struct memory *memory, const struct blob *blob, uint64_t pc);
