// SPDX-License-Identifier: MIT
/* x86-64: its operands, its coloured pointers, and the frames and code that HotSpot builds. */
#include <ctype.h>

#include "user/hotspot/processor.h"

#define Z_REMAP_SHIFT 12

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

/* In the order of struct pt_regs, each with its narrower names. NULL: never an operand. */
static const char *const registers[] = {
	" r15 r15d r15w r15b ",	   " r14 r14d r14w r14b ", " r13 r13d r13w r13b ",
	" r12 r12d r12w r12b ",	   " rbp ebp bp bpl ",	   " rbx ebx bx bl ",
	" r11 r11d r11w r11b ",	   " r10 r10d r10w r10b ", " r9 r9d r9w r9b ",
	" r8 r8d r8w r8b ",	   " rax eax ax al ",	   " rcx ecx cx cl ",
	" rdx edx dx dl ",	   " rsi esi si sil ",	   " rdi edi di dil ",
	[19] = " rsp esp sp spl ",
};

static bool parse_register(const char **text, struct operand *operand)
{
	char name[8] = " ";
	size_t length = 1;

	if (!usdt_skip(text, '%'))
		return false;
	while (isalnum((unsigned char)**text) && length < sizeof(name) - 2)
		name[length++] = *(*text)++;
	name[length] = ' ';
	for (size_t i = 0; i < COUNT(registers); i++) {
		if (registers[i] && strstr(registers[i], name)) {
			operand->register_offset = (int)i * WORD;
			return true;
		}
	}
	return false;
}

static enum operand_type parse_operand(const char **text, struct operand *operand)
{
	if (usdt_skip(text, '$'))
		return usdt_take_number(text, &operand->value) ? OPERAND_CONSTANT : OPERAND_UNKNOWN;
	if (**text == '%')
		return parse_register(text, operand) ? OPERAND_REGISTER : OPERAND_UNKNOWN;
	usdt_take_number(text, &operand->value);
	return usdt_skip(text, '(') && parse_register(text, operand) && usdt_skip(text, ')')
		       ? OPERAND_MEMORY
		       : OPERAND_UNKNOWN;
}

/* One of the four remap bits is set, and the address starts just above it. */
static uint64_t uncolour(uint64_t pointer)
{
	int bit = __builtin_ffs((int)(pointer >> Z_REMAP_SHIFT & 15));

	return bit ? pointer >> (Z_REMAP_SHIFT + bit) : 0;
}

/* As much of a frame as has been built. */
struct partial_frame {
	int64_t bytes; /* from rsp to just above the return address */
	bool holds_fp; /* the caller's rbp is saved below the return address */
};

static struct jgc_frame caller_of(const struct jgc_stack *stack, struct partial_frame frame)
{
	uint64_t sp = stack->head.registers.sp + frame.bytes;

	return (struct jgc_frame){ stack_word(stack, sp, -1), sp,
				   frame.holds_fp ? stack_word(stack, sp, -2)
						  : stack->head.registers.fp };
}

static struct jgc_frame frameless_caller(const struct jgc_stack *stack)
{
	return caller_of(stack, (struct partial_frame){ WORD });
}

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
			struct partial_frame *frame)
{
	uint8_t code[PROLOGUE_BYTES + 8];
	int64_t offset = (int64_t)(pc - blob->entry);
	int64_t amount;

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
			*frame = (struct partial_frame){ 2 * WORD, true };
		if (offset == at + length && !pushes)
			frame->bytes = blob->frame_bytes;
		return offset <= at || (offset == at + length && !pushes);
	}
	return false;
}

static bool in_epilogue(struct memory *memory, const struct blob *blob, uint64_t pc,
			struct partial_frame *frame)
{
	uint8_t code[LOOK_BACK + POLL_BYTES];
	int64_t amount;

	if (!memory_read(memory, pc - LOOK_BACK, code, sizeof(code)))
		return false;
	if (code[LOOK_BACK] == RET)
		return true;
	for (int at = LOOK_BACK - 4; at >= 0; at--) {
		int pop = at + moves_rsp(code + at, ADD_RSP, &amount);

		if (pop == at || pop > LOOK_BACK || code[pop] != POP_RBP ||
		    amount != blob->frame_bytes - 2 * WORD)
			continue;
		if (pop == LOOK_BACK)
			*frame = (struct partial_frame){ 2 * WORD, true };
		return !memchr(code + pop, RET, LOOK_BACK - pop) &&
		       memchr(code + LOOK_BACK, RET, POLL_BYTES);
	}
	return false;
}

static bool leave_partial_frame(struct memory *memory, const struct blob *blob,
				const struct jgc_stack *stack, struct jgc_frame *caller)
{
	uint64_t pc = stack->head.registers.pc;
	struct partial_frame frame = { WORD };
	/* The intrinsics of method handles have no frame. */
	bool is_partial = !blob->frame_bytes || in_prologue(memory, blob, pc, &frame) ||
			  in_epilogue(memory, blob, pc, &frame);

	*caller = caller_of(stack, frame);
	return is_partial;
}

static bool follows_call(struct memory *memory, uint64_t pc)
{
	uint8_t code[5];

	/* A relative call, or one through a register. */
	return memory_read(memory, pc - sizeof(code), code, sizeof(code)) &&
	       (code[0] == 0xe8 || (code[3] == 0xff && (code[4] & 0xf8) == 0xd0));
}

/* A C2I adapter saves the caller's rsp in r13, and then lowers rsp. No adapter changes rbp. */
static bool leave_adapter(struct memory *memory, const struct blob *blob,
			  const struct jgc_stack *stack, struct jgc_frame *caller)
{
	/* pop rax; mov r13, rsp. Later JDKs have lea r13, [rsp + 8]. */
	static const char *const saves[] = { "\x58\x4c\x8b\xec", "\x4c\x8d\x6c\x24\x08" };
	uint8_t code[MOST_ADAPTER_BYTES + 8];
	size_t done = stack->head.registers.pc - blob->code;

	if (done > MOST_ADAPTER_BYTES || !memory_read(memory, blob->code, code, done + 8))
		return false;
	*caller = frameless_caller(stack);
	for (size_t i = 0; i < COUNT(saves); i++) {
		const uint8_t *save =
			memmem(code, done + strlen(saves[i]) - 1, saves[i], strlen(saves[i]));

		if (save) {
			caller->sp = stack->head.bytecode;
			return code + done >= save + ADAPTER_MOVE_BYTES;
		}
	}
	return true;
}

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
static uint64_t find_slow_path(struct memory *memory, const struct blob *blob, uint64_t pc)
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

static uint64_t slow_path_return(struct memory *memory, const struct blob *blob, uint64_t pc)
{
	uint64_t start = find_slow_path(memory, blob, pc);
	const struct pc_desc *pc_desc = start >= blob->code && start < blob->end
						? code_cache_pc_desc(blob, start + 1, false)
						: NULL;

	return pc_desc ? blob->code + pc_desc->offset : 0;
}

static const struct frame_ops frames = {
	.sender_sp_slot = -1,
	.method_slot = -3,
	.bcp_slot = -8,
	.locals_slot = -7,
	.monitors_slot = -9,
	.call_wrapper_slot = -6,
	.most_scratch_bytes = 4 * WORD, /* for arithmetic in the x87 unit */
	.fp_register = 10,
	.general_registers = { 30, 28, 26, 24, 10, 6, 22, 20, 18, 16, 0, 2, 4, 12, 14 },
	.operand_registers = 1 << 5 | 1 << 10 | 1 << 11 | 1 << 12, /* rbx, rax, rcx, rdx */
	.dwarf_sp = 7,
	.dwarf_fp = 6,
	.dwarf_registers = { 15, 14, 13, 12, 6, 3, 11, 10, 9, 8, 0, 2, 1, 4, 5 },
	.frameless_caller = frameless_caller,
	.leave_partial_frame = leave_partial_frame,
	.leave_adapter = leave_adapter,
	.follows_call = follows_call,
	.slow_path_return = slow_path_return,
};

static uint64_t call_target(const uint8_t *code, uint64_t address, size_t end)
{
	int32_t distance;

	if (end <= sizeof(distance) || code[end - sizeof(distance) - 1] != 0xe8)
		return 0;
	memcpy(&distance, code + end - sizeof(distance), sizeof(distance));
	return address + end + distance;
}

const struct processor processor_x86_64 = {
	.parse_operand = parse_operand,
	.arguments = "8@%rdi 8@%rsi 8@%rdx 8@%rcx 8@%r8 8@%r9 8@8(%rsp) 8@16(%rsp)",
	.uncolour = uncolour,
	.call_target = call_target,
	.frames = &frames,
};
