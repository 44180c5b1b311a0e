/* SPDX-License-Identifier: MIT */
/*
 * Which slots of an interpreted frame hold references. As in HotSpot's GenerateOopMap, one does if
 * it does on every path to the instruction, whether or not it is read again. This does no I/O.
 */
#pragma once

#include "user/unwind/bytecodes.h"

#define SLOT_REFERENCE UINT16_MAX

/* Before an instruction. */
struct slot_types {
	const uint16_t *slots; /* the locals, then the operand stack; valid until the next call */
	int locals;
	int depth;
	int arguments; /* how many slots on top of the stack an invoke passes on */
};

struct type_flow;

/* One block of `bytes` to free(). NULL for code that is not valid, or past the limits on work. */
struct type_flow *type_flow_solve(const struct method_code *code, size_t *bytes);

/* False unless a reachable instruction starts there. A native method has only bci 0. */
bool type_flow_at(struct type_flow *flow, int64_t bci, struct slot_types *types);
