// SPDX-License-Identifier: MIT
#include "user/unwind/prologue_x86_64.h"

#include "model/number.h"

#define PROLOGUE_BYTES 96
/* Between an epilogue's pop and its ret lies the poll for a safepoint. */
#define POLL_BYTES 20
#define LOOK_BACK (POLL_BYTES + 8)

#define MOST_ADAPTER_BYTES 4096
#define ADAPTER_MOVE_BYTES 15

#define PUSH_RBP 0x55
#define POP_RBP 0x5d
#define RET 0xc3
#define SUB_RSP 0xec
#define ADD_RSP 0xc4

/* The length of an instruction that moves rsp by a constant, or 0. */
static int moves_rsp(const uint8_t *at, uint8_t how, int64_t *amount)
{
	int32_t wide;

	if (at[0] != 0x48 || (at[1] != 0x83 && at[1] != 0x81) || at[2] != how)
		return 0;
	memcpy(&wide, at + 3, sizeof(wide));
	*amount = at[1] == 0x83 ? at[3] : wide;
	return at[1] == 0x83 ? 4 : 7;
}

/* A frame is either pushed and then extended, or extended at once with rbp stored after. */
static bool in_prologue(struct memory *memory, const struct blob *blob, uint64_t pc,
			struct built *built)
{
	uint8_t code[PROLOGUE_BYTES + 8];
	int64_t offset = (int64_t)(pc - blob->entry);
	int64_t amount;

	*built = (struct built){ WORD, false, true };
	if (offset <= 0)
		return true;
	if (offset >= PROLOGUE_BYTES || !memory_read(memory, blob->entry, code, sizeof(code)))
		return false;
	for (int at = 0; at < PROLOGUE_BYTES; at++) {
		int length = moves_rsp(code + at, SUB_RSP, &amount);

		if (!length)
			continue;

		/* The frame pointer may be set up in between. */
		int push = at >= 4 && code[at - 4] == PUSH_RBP && code[at - 3] == 0x48 ? at - 4
										       : at - 1;
		bool pushes = push >= 0 && code[push] == PUSH_RBP &&
			      amount == blob->frame_bytes - 2 * WORD;

		if (offset <= at && pushes && offset > push)
			*built = (struct built){ 2 * WORD, true, true };
		if (offset == at + length && !pushes)
			built->bytes = blob->frame_bytes;
		return offset <= at || (offset == at + length && !pushes);
	}
	return false;
}

static bool in_epilogue(struct memory *memory, const struct blob *blob, uint64_t pc,
			struct built *built)
{
	uint8_t code[LOOK_BACK + POLL_BYTES];
	int64_t amount;

	if (!memory_read(memory, pc - LOOK_BACK, code, sizeof(code)))
		return false;
	*built = (struct built){ WORD, false, true };
	if (code[LOOK_BACK] == RET)
		return true;
	for (int at = LOOK_BACK - 4; at >= 0; at--) {
		int pop = at + moves_rsp(code + at, ADD_RSP, &amount);

		if (pop == at || pop > LOOK_BACK || code[pop] != POP_RBP ||
		    amount != blob->frame_bytes - 2 * WORD)
			continue;
		if (pop == LOOK_BACK)
			*built = (struct built){ 2 * WORD, true, true };
		return !memchr(code + pop, RET, LOOK_BACK - pop) &&
		       memchr(code + LOOK_BACK, RET, POLL_BYTES);
	}
	return false;
}

struct built prologue_built(struct memory *memory, const struct blob *blob, uint64_t pc)
{
	struct built built = { WORD, false, true };

	/* The intrinsics of method handles only jump on. */
	if (!blob->frame_bytes || in_prologue(memory, blob, pc, &built) ||
	    in_epilogue(memory, blob, pc, &built))
		return built;
	return (struct built){ blob->frame_bytes, true, false };
}

bool prologue_follows_call(struct memory *memory, uint64_t pc)
{
	uint8_t code[5];

	/* A relative call, or one through a register. */
	return memory_read(memory, pc - sizeof(code), code, sizeof(code)) &&
	       (code[0] == 0xe8 || (code[3] == 0xff && (code[4] & 0xf8) == 0xd0));
}

enum adapting prologue_adapting(struct memory *memory, const struct blob *blob, uint64_t pc)
{
	/* pop rax; mov r13, rsp. Later JDKs have lea r13, [rsp + 8]. */
	static const char *const notes[] = { "\x58\x4c\x8b\xec", "\x4c\x8d\x6c\x24\x08" };
	uint8_t code[MOST_ADAPTER_BYTES + 8];
	size_t done = pc - blob->code;

	if (done > MOST_ADAPTER_BYTES || !memory_read(memory, blob->code, code, done + 8))
		return ADAPTER_MOVING;
	for (size_t i = 0; i < COUNT(notes); i++) {
		const uint8_t *note =
			memmem(code, done + strlen(notes[i]) - 1, notes[i], strlen(notes[i]));

		if (note)
			return code + done < note + ADAPTER_MOVE_BYTES ? ADAPTER_MOVING
								       : ADAPTER_MOVED;
	}
	return ADAPTER_UNMOVED;
}
