// SPDX-License-Identifier: MIT
#include "user/unwind/native_frames.h"

#define PC (CFI_REGISTERS - 1)

struct native_walk {
	const struct jgc_stack *stack;
	const struct frame_ops *ops;
	uint64_t values[CFI_REGISTERS + 1]; /* and the CFA */
	bool is_interrupted;		    /* the pc is no return address */
};

static struct jgc_frame frame_of(const struct native_walk *walk)
{
	return (struct jgc_frame){ walk->values[PC], walk->values[walk->ops->dwarf_sp],
				   walk->values[walk->ops->dwarf_fp] };
}

static void set_frame(struct native_walk *walk, struct jgc_frame frame)
{
	walk->values[PC] = frame.pc;
	walk->values[walk->ops->dwarf_sp] = frame.sp;
	walk->values[walk->ops->dwarf_fp] = frame.fp;
}

/* 0 where it is not known. */
static uint64_t evaluate(const struct native_walk *walk, struct cfi_value value, uint64_t current)
{
	if (value.base > CFI_FRAME_ADDRESS)
		return value.base == CFI_UNCHANGED ? current : 0;

	uint64_t result = walk->values[value.base] + value.offset;

	if (!value.loads)
		return result;
	/* An epilogue's rules still point to the slots of the registers that it has popped. */
	if (walk->is_interrupted && result < frame_of(walk).sp)
		return current;
	return stack_word(walk->stack, result, 0) + value.addend;
}

static void step_by_rule(struct native_walk *walk, const struct cfi_rule *rule)
{
	uint64_t caller[CFI_REGISTERS];

	walk->values[CFI_FRAME_ADDRESS] = evaluate(walk, rule->frame_address, 0);
	for (int i = 0; i < CFI_REGISTERS; i++)
		caller[i] = evaluate(walk, rule->registers[i], walk->values[i]);
	if (rule->registers[walk->ops->dwarf_sp].base == CFI_UNCHANGED)
		caller[walk->ops->dwarf_sp] = walk->values[CFI_FRAME_ADDRESS];
	memcpy(walk->values, caller, sizeof(caller));
}

/* Stacks only grow one way, which bounds the walk. */
static bool step(struct native_walk *walk, const struct cfi_rule *rule)
{
	struct jgc_frame callee = frame_of(walk);

	if (!rule)
		set_frame(walk, stack_frame_above(walk->stack, callee.fp + 2 * WORD));
	else if (rule->frame_address.base != CFI_UNSUPPORTED)
		step_by_rule(walk, rule);
	else if (callee.sp == walk->stack->head.registers.sp)
		set_frame(walk, walk->ops->frameless_caller(walk->stack)); /* in a PLT entry */
	walk->is_interrupted = rule && rule->is_signal_frame;
	return frame_of(walk).sp > callee.sp;
}

static enum native_end walk_up(struct native_walker walker, struct native_walk *walk,
			       struct native_frames *frames)
{
	while (!code_cache_contains(walker.code, walk->values[PC])) {
		/* A return address may lie just past its function. */
		uint64_t pc = walk->values[PC] - !walk->is_interrupted;
		const struct cfi_rule *rule;

		if (frames->count == MOST_NATIVE_FRAMES || !walk->values[PC] ||
		    !native_symbols_rule(walker.natives, walker.process, pc, &rule))
			return NATIVES_CUT_SHORT;
		frames->pcs[frames->count++] = pc;
		if (rule && rule->registers[PC].base == CFI_UNDEFINED)
			return NATIVES_OUTERMOST;
		if (!step(walk, rule))
			return NATIVES_CUT_SHORT;
	}
	frames->caller = frame_of(walk);
	return NATIVES_CALLED_BY_JAVA;
}

void native_frames_walk(struct native_walker walker, const struct jgc_stack *stack,
			struct native_frames *frames)
{
	const struct jgc_stack_head *head = &stack->head;
	struct native_walk walk = { stack, walker.ops, .is_interrupted = true };

	frames->count = 0;
	frames->end = NATIVES_NOT_COPIED;
	if (!head->registers.pc || head->registers.sp - head->start >= head->length)
		return;
	for (int i = 0; i < JGC_GENERAL_REGISTERS; i++)
		walk.values[walker.ops->dwarf_registers[i]] = stack->general[i];
	set_frame(&walk, head->registers);
	frames->end = walk_up(walker, &walk, frames);
}
