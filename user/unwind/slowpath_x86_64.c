// SPDX-License-Identifier: MIT
#include "user/unwind/slowpath_x86_64.h"

#include <string.h>

#include "model/number.h"

/* On either side of the store: at the end of a loop, the branch follows it. */
#define SEARCHED_BYTES (8 * KB)
/* The compiler may schedule a few instructions before the store. */
#define MOST_SCHEDULED_BYTES 64
/* The longest comparison without its prefix, and the longest branch. */
#define INSTRUCTION_BYTES 6

#define CMP_FROM_OPERAND 0x3b
#define CMP_TO_OPERAND 0x39
#define MODRM_REGISTERS 0xc0
#define MODRM_WITHOUT_REGISTER 0xc7
#define MODRM_R15_DISP8 0x47
#define MODRM_R15_DISP32 0x87
#define TWO_BYTE_OPCODE 0x0f
#define JCC_SHORT 0x70
#define JCC_NEAR 0x80

enum condition {
	BELOW = 2,
	ABOVE_OR_EQUAL = 3,
	BELOW_OR_EQUAL = 6,
	ABOVE = 7,
};

/* Where each outcome of a comparison leads. */
struct branch {
	uint64_t if_below;
	uint64_t if_above;
};

/* With a field of the thread, which r15 points to, or with another register. */
static bool follows_compare(const uint8_t *at)
{
	return (at[-6] == CMP_FROM_OPERAND &&
		(at[-5] & MODRM_WITHOUT_REGISTER) == MODRM_R15_DISP32) ||
	       (at[-3] == CMP_FROM_OPERAND &&
		(at[-2] & MODRM_WITHOUT_REGISTER) == MODRM_R15_DISP8) ||
	       ((at[-2] == CMP_FROM_OPERAND || at[-2] == CMP_TO_OPERAND) &&
		at[-1] >= MODRM_REGISTERS);
}

/* All 0 for any other instruction. */
static struct branch branch_at(const uint8_t *at, uint64_t address)
{
	bool is_near = at[0] == TWO_BYTE_OPCODE;
	int condition = is_near ? at[1] - JCC_NEAR : at[0] - JCC_SHORT;
	uint64_t next = address + (is_near ? 6 : 2);
	int32_t distance;

	memcpy(&distance, at + 2, sizeof(distance));

	uint64_t target = next + (is_near ? distance : (int8_t)at[1]);

	if (condition == BELOW || condition == BELOW_OR_EQUAL)
		return (struct branch){ target, next };
	if (condition == ABOVE || condition == ABOVE_OR_EQUAL)
		return (struct branch){ next, target };
	return (struct branch){ 0 };
}

/* The new top is compared with the TLAB's end, by the branch that leads closest to the store. */
static uint64_t find_start(struct memory *memory, const struct blob *blob, uint64_t pc)
{
	uint8_t code[2 * SEARCHED_BYTES];
	uint64_t start = max64((int64_t)blob->code, (int64_t)pc - SEARCHED_BYTES);
	int64_t size = min64((int64_t)(blob->end - start), sizeof(code));
	struct branch closest = { pc - MOST_SCHEDULED_BYTES };

	if (size <= 0 || !memory_read(memory, start, code, size))
		return 0;
	for (int64_t i = INSTRUCTION_BYTES; i + INSTRUCTION_BYTES <= size; i++) {
		struct branch branch = branch_at(code + i, start + i);

		if (branch.if_below > closest.if_below && branch.if_below < pc &&
		    follows_compare(code + i))
			closest = branch;
	}
	return closest.if_above;
}

uint64_t slowpath_return(struct memory *memory, const struct blob *blob, uint64_t pc)
{
	uint64_t start = find_start(memory, blob, pc);
	const struct code_point *point = start >= blob->code && start < blob->end
						 ? code_cache_point_at(blob, start + 1, false)
						 : NULL;

	return point ? blob->code + point->offset : 0;
}
