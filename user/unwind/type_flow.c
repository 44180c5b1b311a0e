// SPDX-License-Identifier: MIT
#include "user/unwind/type_flow.h"

#include <stdlib.h>
#include <string.h>

/* Both in slots: of all blocks' states, and of all that is copied or merged. */
#define MOST_STATE_SLOTS (8 * MB)
#define MOST_WORK (256 * MB)

/* Any other value of a slot is a jsr's return address: the bci of its subroutine. */
#define SLOT_OTHER 0

struct position {
	struct instruction instruction; /* of length 0 inside another */
	bool starts_block;
	bool is_queued;
	int block;
	int depth; /* at the start of a block; UNKNOWN until it is reached */
};

struct type_flow {
	int length;
	int locals;
	int width; /* of a state: the locals and the deepest stack */
	int depth; /* of `current` */
	uint16_t *current;
	uint16_t *states; /* at the start of each block */
	struct position positions[];
};

struct solver {
	const struct method_code *code;
	struct type_flow *flow;
	int *queue;
	int queued;
	int64_t work;
};

static bool is_jsr(const struct instruction *instruction)
{
	return instruction->opcode == OP_JSR || instruction->opcode == OP_JSR_W;
}

static bool start_block(const struct method_code *code, struct position *positions, int64_t bci)
{
	if (bci < 0 || bci >= code->length || !positions[bci].instruction.length)
		return false;
	positions[bci].starts_block = true;
	return true;
}

/* Returns how many blocks there are, or 0. */
static int find_blocks(const struct method_code *code, struct position *positions)
{
	int count = 0;

	for (int bci = 0; bci < code->length; bci += positions[bci].instruction.length)
		if (!bytecodes_decode(code, bci, &positions[bci].instruction))
			return 0;
	positions[0].starts_block = true;
	for (int bci = 0, next; bci < code->length; bci = next) {
		next = bci + positions[bci].instruction.length;
		positions[next].starts_block |= positions[bci].instruction.flags & ENDS_FLOW;
		for (int i = bytecodes_target_count(code, bci); i--;)
			if (!start_block(code, positions, bytecodes_target(code, bci, i)))
				return 0;
	}
	for (int i = 0; i < code->handler_count; i++)
		if (!start_block(code, positions, code->handlers[i].handler))
			return 0;
	for (int bci = 0; bci <= code->length; bci++) {
		count += positions[bci].starts_block;
		positions[bci].block = count - 1;
		positions[bci].depth = UNKNOWN;
	}
	return count;
}

static uint16_t *state_at(const struct type_flow *flow, int64_t bci)
{
	return flow->states + (size_t)flow->positions[bci].block * flow->width;
}

static void enter_block(struct type_flow *flow, int64_t bci)
{
	memcpy(flow->current, state_at(flow, bci), flow->width * sizeof(uint16_t));
	flow->depth = flow->positions[bci].depth;
}

/* Applies an instruction to the current state. */
static bool execute(struct type_flow *flow, const struct instruction *instruction)
{
	int pops = instruction->pops;
	int pushes = instruction->pushes;
	int opcode = instruction->opcode;

	if (pops > flow->depth || flow->locals + flow->depth - pops + pushes > flow->width)
		return false;

	uint16_t *base = flow->current + flow->locals + flow->depth - pops;

	flow->depth += pushes - pops;
	if (opcode >= OP_ISTORE && opcode <= OP_ASTORE) {
		if (instruction->local + pops > flow->locals)
			return false;
		for (int i = 0; i < pops; i++)
			flow->current[instruction->local + i] =
				opcode == OP_ASTORE ? *base : SLOT_OTHER;
	} else if (opcode >= OP_DUP && opcode <= OP_DUP2_X2) {
		memmove(base + pushes - pops, base, pops * sizeof(*base));
		memcpy(base, base + pops, (pushes - pops) * sizeof(*base));
	} else if (opcode == OP_SWAP) {
		uint16_t lower = base[0];

		base[0] = base[1];
		base[1] = lower;
	} else {
		for (int i = 0; i < pushes; i++)
			base[i] =
				instruction->flags & PUSHES_REFERENCE ? SLOT_REFERENCE : SLOT_OTHER;
	}
	return true;
}

/* The current locals, with this operand stack, flow into a block. */
static bool merge(struct solver *solver, int64_t bci, const uint16_t *stack, int depth)
{
	struct type_flow *flow = solver->flow;
	struct position *position = &flow->positions[bci];
	uint16_t *state = state_at(flow, bci);
	bool is_first = !known(position->depth);
	bool has_changed = is_first;

	solver->work += flow->width + 1;
	if ((!is_first && position->depth != depth) || flow->locals + depth > flow->width ||
	    solver->work > MOST_WORK)
		return false;
	position->depth = depth;
	for (int i = 0; i < flow->locals + depth; i++) {
		uint16_t slot = i < flow->locals ? flow->current[i] : stack[i - flow->locals];

		slot = is_first || slot == state[i] ? slot : SLOT_OTHER;
		has_changed |= slot != state[i];
		state[i] = slot;
	}
	if (has_changed && !position->is_queued) {
		position->is_queued = true;
		solver->queue[solver->queued++] = (int)bci;
	}
	return true;
}

static bool jump(struct solver *solver, int64_t bci)
{
	const struct type_flow *flow = solver->flow;

	return merge(solver, bci, flow->current + flow->locals, flow->depth);
}

static bool reach_handlers(struct solver *solver, int bci)
{
	const struct method_code *code = solver->code;
	const uint16_t exception = SLOT_REFERENCE;

	solver->work += code->handler_count;
	for (int i = 0; i < code->handler_count; i++) {
		const struct exception_handler *handler = &code->handlers[i];

		if (bci < handler->start || bci >= handler->end)
			continue;
		if (!merge(solver, handler->handler, &exception, 1))
			return false;
		if (!handler->catch_type)
			break;
	}
	return true;
}

/* A ret leads behind every jsr to its subroutine. */
static bool leave_subroutine(struct solver *solver, int local)
{
	const struct type_flow *flow = solver->flow;

	solver->work += flow->length;
	for (int bci = 0, next; local < flow->locals && bci < flow->length; bci = next) {
		const struct instruction *instruction = &flow->positions[bci].instruction;

		next = bci + instruction->length;
		if (is_jsr(instruction) &&
		    bytecodes_target(solver->code, bci, 0) == flow->current[local] &&
		    !jump(solver, next))
			return false;
	}
	return local < flow->locals;
}

static bool run_block(struct solver *solver, int bci)
{
	struct type_flow *flow = solver->flow;

	enter_block(flow, bci);
	while (bci < flow->length && ++solver->work < MOST_WORK) {
		const struct instruction *instruction = &flow->positions[bci].instruction;

		if ((instruction->flags & MAY_THROW && !reach_handlers(solver, bci)) ||
		    !execute(flow, instruction))
			return false;
		if (is_jsr(instruction))
			flow->current[flow->locals + flow->depth - 1] =
				bytecodes_target(solver->code, bci, 0);
		for (int i = bytecodes_target_count(solver->code, bci); i--;)
			if (!jump(solver, bytecodes_target(solver->code, bci, i)))
				return false;
		if (instruction->flags & ENDS_FLOW)
			return instruction->opcode != OP_RET ||
			       leave_subroutine(solver, instruction->local);
		bci += instruction->length;
		if (flow->positions[bci].starts_block)
			return jump(solver, bci);
	}
	return false;
}

/*
 * The interpreter clears the other locals. With subroutines, one may be a reference on one path and
 * unset on another, and yet be read: so there they start as null references.
 */
static void enter_method(struct type_flow *flow, const struct parameters *parameters)
{
	bool has_subroutines = false;

	for (int bci = 0; bci < flow->length; bci++)
		has_subroutines |= is_jsr(&flow->positions[bci].instruction);
	for (int i = 0; i < flow->locals; i++)
		flow->current[i] =
			(i < parameters->slots ? parameters->is_reference[i] : has_subroutines)
				? SLOT_REFERENCE
				: SLOT_OTHER;
}

static bool solve(const struct method_code *code, struct type_flow *flow, int blocks)
{
	struct solver solver = { code, flow, calloc(blocks, sizeof(int)) };
	bool is_valid = solver.queue && jump(&solver, 0);

	while (is_valid && solver.queued && code->length) {
		int bci = solver.queue[--solver.queued];

		flow->positions[bci].is_queued = false;
		is_valid = run_block(&solver, bci);
	}
	free(solver.queue);
	return is_valid;
}

struct type_flow *type_flow_solve(const struct method_code *code, size_t *bytes)
{
	size_t head = sizeof(struct type_flow) + (code->length + 1) * sizeof(struct position);
	struct parameters parameters;

	if (!bytecodes_parameters(code->descriptor, !code->is_static, &parameters))
		return NULL;

	int locals = (int)max64(code->max_locals, parameters.slots);
	int width = locals + code->max_stack;
	struct type_flow *flow = calloc(1, head);
	int blocks = flow ? find_blocks(code, flow->positions) : 0;
	size_t slots = (size_t)(blocks + 1) * width;
	struct type_flow *whole = blocks && slots <= MOST_STATE_SLOTS
					  ? realloc(flow, head + slots * sizeof(uint16_t))
					  : NULL;

	if (whole) {
		flow = whole;
		*bytes = head + slots * sizeof(uint16_t);
		*flow = (struct type_flow){ code->length, locals, width };
		flow->current = memset((char *)flow + head, 0, *bytes - head);
		flow->states = flow->current + width;
		enter_method(flow, &parameters);
		if (solve(code, flow, blocks))
			return flow;
	}
	free(flow);
	return NULL;
}

bool type_flow_at(struct type_flow *flow, int64_t bci, struct slot_types *types)
{
	if (bci && (bci < 0 || bci >= flow->length || !flow->positions[bci].instruction.length))
		return false;

	const struct instruction *instruction = &flow->positions[bci].instruction;
	int64_t at = bci;

	while (!flow->positions[at].starts_block)
		at--;
	if (!known(flow->positions[at].depth))
		return false;
	enter_block(flow, at);
	for (; at < bci; at += flow->positions[at].instruction.length)
		execute(flow, &flow->positions[at].instruction);
	*types = (struct slot_types){ flow->current, flow->locals, flow->depth,
				      bytecodes_is_invoke(instruction) ? instruction->pops : 0 };
	return true;
}
