// SPDX-License-Identifier: MIT
#include "user/unwind/bytecodes.h"

#include <string.h>

#define OP_FAST_ALDC 230
#define OP_FAST_ALDC_W 231
#define NEW_OBJECT (PUSHES_REFERENCE | MAY_THROW)

struct effect {
	uint8_t length; /* 0: no such opcode */
	uint8_t pops;
	uint8_t pushes;
	uint8_t flags;
};

/* As HotSpot has it, a return, a monitorexit and an aload_0 lead to no exception handler. */
static const struct effect effects[256] = {
	[0] = { 1 },			     /* nop */
	[1] = { 1, 0, 1, PUSHES_REFERENCE }, /* aconst_null */
	[2 ... 8] = { 1, 0, 1 },	     /* iconst */
	[9 ... 10] = { 1, 0, 2 },
	[11 ... 13] = { 1, 0, 1 },
	[14 ... 15] = { 1, 0, 2 },
	[16] = { 2, 0, 1 }, /* bipush */
	[17] = { 3, 0, 1 },
	[OP_LDC] = { 2, 0, 1, MAY_THROW },
	[OP_LDC_W] = { 3, 0, 1, MAY_THROW },
	[20] = { 3, 0, 2, MAY_THROW },
	[OP_ILOAD] = { 2, 0, 1 },
	[22] = { 2, 0, 2 },
	[23] = { 2, 0, 1 },
	[24] = { 2, 0, 2 },
	[OP_ALOAD] = { 2, 0, 1, PUSHES_REFERENCE },
	[26 ... 29] = { 1, 0, 1 }, /* iload_0 */
	[30 ... 33] = { 1, 0, 2 },
	[34 ... 37] = { 1, 0, 1 },
	[38 ... 41] = { 1, 0, 2 },
	[OP_ALOAD_0... 45] = { 1, 0, 1, PUSHES_REFERENCE },
	[46] = { 1, 2, 1, MAY_THROW }, /* iaload */
	[47] = { 1, 2, 2, MAY_THROW },
	[48] = { 1, 2, 1, MAY_THROW },
	[49] = { 1, 2, 2, MAY_THROW },
	[50] = { 1, 2, 1, PUSHES_REFERENCE | MAY_THROW },
	[51 ... 53] = { 1, 2, 1, MAY_THROW },
	[OP_ISTORE] = { 2, 1 },
	[55] = { 2, 2 },
	[56] = { 2, 1 },
	[57] = { 2, 2 },
	[OP_ASTORE] = { 2, 1 },
	[OP_ISTORE_0... 62] = { 1, 1 },
	[63 ... 66] = { 1, 2 },
	[67 ... 70] = { 1, 1 },
	[71 ... 74] = { 1, 2 },
	[75 ... OP_ASTORE_3] = { 1, 1 },
	[79] = { 1, 3, 0, MAY_THROW }, /* iastore */
	[80] = { 1, 4, 0, MAY_THROW },
	[81] = { 1, 3, 0, MAY_THROW },
	[82] = { 1, 4, 0, MAY_THROW },
	[83 ... 86] = { 1, 3, 0, MAY_THROW },
	[87] = { 1, 1 }, /* pop */
	[88] = { 1, 2 },
	[OP_DUP] = { 1, 1, 2 },
	[90] = { 1, 2, 3 },
	[91] = { 1, 3, 4 },
	[92] = { 1, 2, 4 },
	[93] = { 1, 3, 5 },
	[OP_DUP2_X2] = { 1, 4, 6 },
	[OP_SWAP] = { 1, 2, 2 },
/* Arithmetic comes in pairs: on values of one slot, and of two. */
#define PAIR(opcode, flags) [opcode] = { 1, 2, 1, flags }, [(opcode) + 1] = { 1, 4, 2, flags }
	PAIR(96, 0), /* iadd */
	PAIR(98, 0),
	PAIR(100, 0),
	PAIR(102, 0),
	PAIR(104, 0),
	PAIR(106, 0),
	PAIR(108, MAY_THROW), /* idiv */
	PAIR(110, 0),
	PAIR(112, MAY_THROW),
	PAIR(114, 0),
	[116] = { 1, 1, 1 }, /* ineg */
	[117] = { 1, 2, 2 },
	[118] = { 1, 1, 1 },
	[119] = { 1, 2, 2 },
	[120] = { 1, 2, 1 }, /* ishl */
	[121] = { 1, 3, 2 },
	[122] = { 1, 2, 1 },
	[123] = { 1, 3, 2 },
	[124] = { 1, 2, 1 },
	[125] = { 1, 3, 2 },
	PAIR(126, 0), /* iand */
	PAIR(128, 0),
	PAIR(130, 0),
	[OP_IINC] = { 3 },
	[133] = { 1, 1, 2 }, /* i2l */
	[134] = { 1, 1, 1 },
	[135] = { 1, 1, 2 },
	[136 ... 137] = { 1, 2, 1 }, /* l2i */
	[138] = { 1, 2, 2 },
	[139] = { 1, 1, 1 }, /* f2i */
	[140 ... 141] = { 1, 1, 2 },
	[142] = { 1, 2, 1 }, /* d2i */
	[143] = { 1, 2, 2 },
	[144] = { 1, 2, 1 },
	[145 ... 147] = { 1, 1, 1 }, /* i2b */
	[148] = { 1, 4, 1 },	     /* lcmp */
	[149 ... 150] = { 1, 2, 1 },
	[151 ... 152] = { 1, 4, 1 },
	[OP_IFEQ... 158] = { 3, 1 },
	[159 ... 166] = { 3, 2 },
	[OP_GOTO] = { 3, 0, 0, ENDS_FLOW },
	[OP_JSR] = { 3, 0, 1, ENDS_FLOW },
	[OP_RET] = { 2, 0, 0, ENDS_FLOW },
	[OP_TABLESWITCH... OP_LOOKUPSWITCH] = { 1, 1, 0, ENDS_FLOW },
	[172 ... OP_RETURN] = { 1, 0, 0, ENDS_FLOW },
	[OP_GETSTATIC... OP_INVOKESTATIC] = { 3, 0, 0, MAY_THROW },
	[185 ... OP_INVOKEDYNAMIC] = { 5, 0, 0, MAY_THROW },
	[187] = { 3, 0, 1, NEW_OBJECT }, /* new */
	[188] = { 2, 1, 1, NEW_OBJECT },
	[189] = { 3, 1, 1, NEW_OBJECT },
	[190] = { 1, 1, 1, MAY_THROW },			   /* arraylength */
	[191] = { 1, 1, 0, MAY_THROW | ENDS_FLOW },	   /* athrow */
	[192] = { 3, 1, 1, PUSHES_REFERENCE | MAY_THROW }, /* checkcast */
	[193] = { 3, 1, 1, MAY_THROW },
	[194] = { 1, 1, 0, MAY_THROW }, /* monitorenter */
	[195] = { 1, 1 },
	[OP_MULTIANEWARRAY] = { 4, 0, 1, NEW_OBJECT },
	[OP_IFNULL... OP_IFNONNULL] = { 3, 1 },
	[OP_GOTO_W] = { 5, 0, 0, ENDS_FLOW },
	[OP_JSR_W] = { 5, 0, 1, ENDS_FLOW },
	[OP_FAST_ALDC] = { 2, 0, 1, NEW_OBJECT },
	[OP_FAST_ALDC_W] = { 3, 0, 1, NEW_OBJECT },
};

/* HotSpot's own opcodes. One that stands for two instructions leaves the second in place. */
static const uint8_t originals[256] = {
	[203 ... 210] = OP_GETFIELD, [211 ... 219] = OP_PUTFIELD, [220 ... 223] = OP_ALOAD_0,
	[224 ... 226] = OP_ILOAD,    [227] = OP_INVOKEVIRTUAL,	  [228 ... 229] = OP_LOOKUPSWITCH,
	[232] = OP_RETURN,	     [233] = OP_INVOKEVIRTUAL,	  [234] = OP_GETFIELD,
	[235] = OP_PUTFIELD,	     [236] = OP_ALOAD_0,	  [237] = OP_ILOAD,
};

static int opcode_at(const struct method_code *code, int bci)
{
	return originals[code->bytes[bci]] ?: code->bytes[bci];
}

/* A big-endian operand, or 0 past the end. */
static uint32_t operand(const struct method_code *code, int64_t at, int size)
{
	uint32_t value = 0;

	for (int i = 0; i < size && at + size <= code->length; i++)
		value = value << 8 | code->bytes[at + i];
	return value;
}

static int64_t signed_operand(const struct method_code *code, int64_t at)
{
	return (int32_t)operand(code, at, 4);
}

static bool is_reference(char type)
{
	return type == 'L' || type == '[';
}

static int slots_of(char type)
{
	return type == 'V' ? 0 : type == 'J' || type == 'D' ? 2 : 1;
}

bool bytecodes_parameters(const char *descriptor, bool has_receiver, struct parameters *parameters)
{
	const char *at = descriptor;

	*parameters = (struct parameters){ has_receiver, { has_receiver } };
	if (*at++ != '(')
		return false;
	for (; *at != ')'; at++) {
		if (parameters->slots + slots_of(*at) > MOST_PARAMETER_SLOTS || *at == 'V')
			return false;
		parameters->is_reference[parameters->slots] = is_reference(*at);
		parameters->slots += slots_of(*at);
		at += strspn(at, "[");
		at = *at == 'L' ? strchrnul(at, ';') : at;
		if (!*at)
			return false;
	}
	parameters->result = at[1];
	return parameters->result;
}

static void push_type(struct instruction *instruction, char type)
{
	instruction->pushes = slots_of(type);
	instruction->flags |= is_reference(type) ? PUSHES_REFERENCE : 0;
}

/* The index of a field or a method has been rewritten in the processor's byte order. */
static bool resolve_member(const struct method_code *code, int bci, struct instruction *instruction)
{
	enum opcode opcode = instruction->opcode;
	uint32_t index = 0;
	struct parameters parameters;

	memcpy(&index, code->bytes + bci + 1, opcode == OP_INVOKEDYNAMIC ? 4 : 2);

	/* Up to JDK 22, a call site's index is stored as its complement. */
	const char *descriptor =
		code->resolve(code->context, opcode, index > INT32_MAX ? ~index : index);

	if (!descriptor)
		return false;
	if (opcode > OP_PUTFIELD) {
		if (!bytecodes_parameters(descriptor,
					  opcode != OP_INVOKESTATIC && opcode != OP_INVOKEDYNAMIC,
					  &parameters))
			return false;
		instruction->pops = parameters.slots;
		push_type(instruction, parameters.result);
		return true;
	}
	instruction->pops = opcode >= OP_GETFIELD;
	if (opcode == OP_PUTSTATIC || opcode == OP_PUTFIELD)
		instruction->pops += slots_of(*descriptor);
	else
		push_type(instruction, *descriptor);
	return true;
}

static bool resolve_constant(const struct method_code *code, int bci,
			     struct instruction *instruction)
{
	const char *descriptor = code->resolve(code->context, OP_LDC,
					       operand(code, bci + 1, instruction->length - 1));

	if (descriptor && is_reference(*descriptor))
		instruction->flags |= PUSHES_REFERENCE;
	return descriptor;
}

/* A switch's operands are aligned, and start with its default. */
static int64_t switch_start(int bci)
{
	return round_up(bci + 1, 4);
}

static int64_t switch_cases(const struct method_code *code, int bci)
{
	int64_t start = switch_start(bci);
	int64_t first = signed_operand(code, start + 4);

	return opcode_at(code, bci) == OP_TABLESWITCH ? signed_operand(code, start + 8) - first + 1
						      : first;
}

static int64_t switch_length(const struct method_code *code, int bci)
{
	int64_t cases = switch_cases(code, bci);

	if (cases < 0)
		return 0;
	return switch_start(bci) - bci +
	       (opcode_at(code, bci) == OP_TABLESWITCH ? 12 + 4 * cases : 8 + 8 * cases);
}

static bool can_be_wide(int opcode)
{
	return (opcode >= OP_ILOAD && opcode <= OP_ALOAD) ||
	       (opcode >= OP_ISTORE && opcode <= OP_ASTORE) || opcode == OP_IINC ||
	       opcode == OP_RET;
}

bool bytecodes_decode(const struct method_code *code, int bci, struct instruction *instruction)
{
	bool is_wide = code->bytes[bci] == OP_WIDE && bci + 1 < code->length;
	int opcode = opcode_at(code, bci + is_wide);
	struct effect effect = effects[opcode];
	int64_t length = opcode == OP_TABLESWITCH || opcode == OP_LOOKUPSWITCH
				 ? switch_length(code, bci)
				 : effect.length << is_wide;

	if (!length || length > code->length - bci || (is_wide && !can_be_wide(opcode)))
		return false;
	*instruction =
		(struct instruction){ length,	    operand(code, bci + 1 + is_wide, 1 + is_wide),
				      effect.pops,  effect.pushes,
				      effect.flags, opcode };
	if (opcode >= OP_ISTORE_0 && opcode <= OP_ASTORE_3) {
		instruction->opcode = OP_ISTORE + (opcode - OP_ISTORE_0) / 4;
		instruction->local = (opcode - OP_ISTORE_0) % 4;
	}
	if (opcode == OP_MULTIANEWARRAY)
		instruction->pops = code->bytes[bci + 3];
	if (opcode == OP_LDC || opcode == OP_LDC_W)
		return resolve_constant(code, bci, instruction);
	return opcode < OP_GETSTATIC || opcode > OP_INVOKEDYNAMIC ||
	       resolve_member(code, bci, instruction);
}

int bytecodes_target_count(const struct method_code *code, int bci)
{
	int opcode = opcode_at(code, bci);

	if (opcode == OP_TABLESWITCH || opcode == OP_LOOKUPSWITCH)
		return (int)switch_cases(code, bci) + 1;
	return (opcode >= OP_IFEQ && opcode <= OP_JSR) ||
	       (opcode >= OP_IFNULL && opcode <= OP_JSR_W);
}

int64_t bytecodes_target(const struct method_code *code, int bci, int index)
{
	int64_t start = switch_start(bci);

	switch (opcode_at(code, bci)) {
	case OP_TABLESWITCH:
		return bci + signed_operand(code, index ? start + 8 + 4LL * index : start);
	case OP_LOOKUPSWITCH:
		return bci + signed_operand(code, index ? start + 4 + 8LL * index : start);
	case OP_GOTO_W:
	case OP_JSR_W:
		return bci + signed_operand(code, bci + 1);
	default:
		return bci + (int16_t)operand(code, bci + 1, 2);
	}
}
