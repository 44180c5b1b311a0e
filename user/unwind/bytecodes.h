/* SPDX-License-Identifier: MIT */
/* A method's bytecodes as HotSpot has rewritten them, and what each does to the operand stack. */
#pragma once

#include <stddef.h>

#include "model/number.h"

/* A long or a double takes two slots. */
#define MOST_PARAMETER_SLOTS 256

/* The opcodes that are not told apart by their effect on the stack alone. */
enum opcode {
	OP_LDC = 18,
	OP_LDC_W = 19,
	OP_ILOAD = 21,
	OP_ALOAD = 25,
	OP_ALOAD_0 = 42,
	OP_ISTORE = 54,
	OP_ASTORE = 58,
	OP_ISTORE_0 = 59,
	OP_ASTORE_3 = 78,
	OP_DUP = 89,
	OP_DUP2_X2 = 94,
	OP_SWAP = 95,
	OP_IINC = 132,
	OP_IFEQ = 153,
	OP_GOTO = 167,
	OP_JSR = 168,
	OP_RET = 169,
	OP_TABLESWITCH = 170,
	OP_LOOKUPSWITCH = 171,
	OP_RETURN = 177,
	OP_GETSTATIC = 178,
	OP_PUTSTATIC = 179,
	OP_GETFIELD = 180,
	OP_PUTFIELD = 181,
	OP_INVOKEVIRTUAL = 182,
	OP_INVOKESTATIC = 184,
	OP_INVOKEDYNAMIC = 186,
	OP_WIDE = 196,
	OP_MULTIANEWARRAY = 197,
	OP_IFNULL = 198,
	OP_IFNONNULL = 199,
	OP_GOTO_W = 200,
	OP_JSR_W = 201,
};

/* HotSpot's ExceptionTableElement. */
struct exception_handler {
	uint16_t start;
	uint16_t end;
	uint16_t handler;
	uint16_t catch_type; /* 0: any */
};

struct method_code {
	const uint8_t *bytes;
	int length; /* 0 for a native method */
	int max_locals;
	int max_stack;
	bool is_static;
	const char *descriptor;
	const struct exception_handler *handlers;
	int handler_count;
	/*
	 * The descriptor of the constant, field or method that an instruction's index stands for,
	 * valid until the next call; or NULL.
	 */
	const char *(*resolve)(void *context, enum opcode opcode, uint32_t index);
	void *context;
};

enum instruction_flag {
	PUSHES_REFERENCE = 1,
	MAY_THROW = 2,
	ENDS_FLOW = 4, /* the next instruction does not follow it */
};

struct instruction {
	uint16_t length;
	uint16_t local; /* of a store or a ret */
	uint16_t pops;	/* in slots */
	uint8_t pushes;
	uint8_t flags;
	uint8_t opcode; /* as in a class file; every store has one of the five general forms */
};

struct parameters {
	int slots; /* with the receiver */
	bool is_reference[MOST_PARAMETER_SLOTS];
	char result; /* the first character of its type */
};

bool bytecodes_parameters(const char *descriptor, bool has_receiver, struct parameters *parameters);

/* False for an unknown opcode or constant, and for an instruction that runs past the end. */
bool bytecodes_decode(const struct method_code *code, int bci, struct instruction *instruction);

/* How many targets a decoded instruction has, and each one's bci, which is not checked. */
int bytecodes_target_count(const struct method_code *code, int bci);
int64_t bytecodes_target(const struct method_code *code, int bci, int index);

static inline bool bytecodes_is_invoke(const struct instruction *instruction)
{
	return instruction->opcode >= OP_INVOKEVIRTUAL && instruction->opcode <= OP_INVOKEDYNAMIC;
}
