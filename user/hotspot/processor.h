/* SPDX-License-Identifier: MIT */
/* What differs between processors. Each has one file, which fills in this table. */
#pragma once

#include <string.h>

#include "user/elf/usdt.h"
#include "user/hotspot/code_cache.h"
#include "user/hotspot/stack_copy.h"

/* What the unwinder needs. A `stack` is that of a thread that was interrupted in `blob`. */
struct frame_ops {
	/* In words from a frame pointer, which points to the caller's and the return address. */
	int sender_sp_slot;
	int method_slot;
	int bcp_slot;	   /* one more in a frame that holds no mirror */
	int locals_slot;   /* likewise */
	int monitors_slot; /* likewise: it points to the last monitor, and they start below it */
	int call_wrapper_slot;	/* of an entry frame */
	int most_scratch_bytes; /* that compiled code may push below its frame for a moment */
	/* HotSpot's VMReg numbers of the frame pointer, and of a stack copy's general registers. */
	int fp_register;
	uint8_t general_registers[JGC_GENERAL_REGISTERS];
	/* A bit for each of those in which a bytecode may hold an operand. */
	uint32_t operand_registers;
	/* DWARF's numbers of the stack and frame pointers, and of those general registers. */
	int dwarf_sp;
	int dwarf_fp;
	uint8_t dwarf_registers[JGC_GENERAL_REGISTERS];

	/* The caller of interrupted code that has built no frame. */
	struct jgc_frame (*frameless_caller)(const struct jgc_stack *stack);
	/* In compiled code's prologue or epilogue, finds the caller. False in its body. */
	bool (*leave_partial_frame)(struct memory *memory, const struct blob *blob,
				    const struct jgc_stack *stack, struct jgc_frame *caller);
	/* The same in an I2C or C2I adapter. False where the caller cannot be known. */
	bool (*leave_adapter)(struct memory *memory, const struct blob *blob,
			      const struct jgc_stack *stack, struct jgc_frame *caller);
	/* Whether the instruction before `pc` is a call. */
	bool (*follows_call)(struct memory *memory, uint64_t pc);
	/*
	 * For an inline allocation whose store to the TLAB's top ends at `pc`: the return address
	 * of the call on its slow path, or 0. Only that call has a PcDesc with the method and line.
	 */
	uint64_t (*slow_path_return)(struct memory *memory, const struct blob *blob, uint64_t pc);
};

struct processor {
	usdt_operand_parser *parse_operand;
	const char *arguments; /* a function's integer arguments at its entry, as USDT operands */
	/* The address in a coloured pointer of generational ZGC. */
	uint64_t (*uncolour)(uint64_t pointer);
	/* Where a direct call goes that ends at `end`, in a copy of code at `address`; or 0. */
	uint64_t (*call_target)(const uint8_t *code, uint64_t address, size_t end);
	const struct frame_ops *frames; /* NULL: stacks cannot be unwound */
};

extern const struct processor processor_x86_64;
extern const struct processor processor_aarch64;

static inline const struct processor *processor_of(int elf_machine)
{
	return elf_machine == EM_AARCH64 ? &processor_aarch64 : &processor_x86_64;
}

static inline void processor_usdt_operands(const struct processor *processor, const char *text,
					   struct operand operands[USDT_MAX_ARGS])
{
	usdt_parse_operands(text, processor->parse_operand, operands);
}

static inline struct operand processor_argument(const struct processor *processor, int index)
{
	struct operand operands[USDT_MAX_ARGS];

	processor_usdt_operands(processor, processor->arguments, operands);
	return operands[index];
}

/* The word at `index` from an address in the stack; 0 outside the copy. */
static inline uint64_t stack_word(const struct jgc_stack *stack, uint64_t base, int64_t index)
{
	uint64_t offset = base + index * WORD - stack->head.start;
	uint64_t word = 0;

	if (offset < stack->head.length && stack->head.length - offset >= WORD)
		memcpy(&word, stack->bytes + offset, WORD);
	return word;
}

/* The frame whose return address lies just below `sp`. */
static inline struct jgc_frame stack_frame_above(const struct jgc_stack *stack, uint64_t sp)
{
	return (struct jgc_frame){ stack_word(stack, sp, -1), sp, stack_word(stack, sp, -2) };
}
