// SPDX-License-Identifier: MIT
/* Which slots of an interpreted frame hold references, in small methods. */
#include "tests/unit/unit.h"

#include <stdlib.h>

#include "user/unwind/type_flow.h"
#include "user/util/text.h"

enum {
	NOP,
	ACONST_NULL,
	ICONST_0 = 3,
	LCONST_0 = 9,
	ILOAD_0 = 26,
	LSTORE_0 = 63,
	ASTORE_0 = 75,
	POP = 87,
	DUP_X2 = 91,
	DUP2_X1 = 93,
	IADD = 96,
	IDIV = 108,
	FAST_AGETFIELD = 203,
	FAST_ACCESS = 222,
	FAST_BINARYSWITCH = 229,
	FAST_ALDC = 230,
	INVOKEHANDLE = 233,
	BREAKPOINT = 202,
};

/* The constants that the methods name. */
enum {
	AN_INT,
	AN_OBJECT,
	A_METHOD,
	MISSING
};

static const char *resolve(void *context, enum opcode opcode, uint32_t index)
{
	static const char *const descriptors[] = { "I", "La/B;", "([[La/B;J)[I" };

	(void)context, (void)opcode;
	return index < COUNT(descriptors) ? descriptors[index] : NULL;
}

#define METHOD(descriptor_, ...)                                                                   \
	((struct method_code){ (const uint8_t[]){ __VA_ARGS__ },                                   \
			       sizeof((uint8_t[]){ __VA_ARGS__ }), 3, 6, true, descriptor_,        \
			       .resolve = resolve })

/* The locals, a bar and the stack: r for a reference, and a dot for anything else. */
static const char *slots_at(struct method_code code, int bci)
{
	static char text[1024];
	size_t bytes;
	struct type_flow *flow = type_flow_solve(&code, &bytes);
	struct slot_types types;

	if (!flow)
		return "invalid";
	TEXT_COPY(text, "unreached");
	if (type_flow_at(flow, bci, &types)) {
		char *at = text;

		for (int i = 0; i <= types.locals + types.depth; i++) {
			if (i == types.locals)
				*at++ = '|';
			if (i < types.locals + types.depth)
				*at++ = types.slots[i] == SLOT_REFERENCE ? 'r' : '.';
		}
		*at = 0;
		if (types.arguments)
			TEXT_ADD(text, " passes %d", types.arguments);
	}
	free(flow);
	return text;
}

TEST(a_native_method_holds_its_receiver_and_arguments)
{
	struct method_code code = { .descriptor = "(J[[DLa;ZD[La;)V" };

	assert_string_equal(slots_at(code, 0), "r..rr...r|");
	assert_string_equal(slots_at(code, 1), "unreached");
}

TEST(a_slot_that_is_reused_for_a_number_holds_nothing)
{
	struct method_code code =
		METHOD("(La;La;La;)V", ICONST_0, OP_ISTORE_0, LCONST_0, LSTORE_0 + 1, OP_RETURN);

	assert_string_equal(slots_at(code, 1), "rrr|.");
	assert_string_equal(slots_at(code, 2), ".rr|");
	assert_string_equal(slots_at(code, 4), "...|");
}

TEST(a_slot_that_one_path_leaves_unset_holds_nothing_after_the_merge)
{
	struct method_code code = METHOD("(I)V", ACONST_NULL, ASTORE_0 + 2, ILOAD_0, OP_IFEQ, 0, 6,
					 ACONST_NULL, ASTORE_0 + 1, NOP, OP_RETURN);

	assert_string_equal(slots_at(code, 8), ".rr|");
	assert_string_equal(slots_at(code, 9), "..r|");
	assert_string_equal(slots_at(code, 4), "unreached");
}

TEST(a_store_at_the_end_of_a_loop_reaches_its_start)
{
	struct method_code code =
		METHOD("(La;La;)V", NOP, ICONST_0, OP_ISTORE_0, OP_GOTO, 0xff, 0xfd);

	assert_string_equal(slots_at(code, 0), ".r.|");
}

TEST(a_handler_sees_the_locals_of_instructions_that_can_throw)
{
	struct method_code code = METHOD("()V", ACONST_NULL, ASTORE_0, ICONST_0, ICONST_0, IDIV,
					 OP_ISTORE_0, OP_RETURN, OP_RETURN, OP_RETURN);

	code.handlers = (struct exception_handler[]){ { 0, 7, 7 }, { 0, 7, 8, 1 } };
	code.handler_count = 2;
	assert_string_equal(slots_at(code, 7), "r..|r");
	assert_string_equal(slots_at(code, 8), "unreached");
}

TEST(stack_instructions_move_references)
{
	struct method_code code =
		METHOD("()V", LCONST_0, ACONST_NULL, DUP_X2, OP_SWAP, DUP2_X1, OP_RETURN);

	assert_string_equal(slots_at(code, 3), "...|r..r");
	assert_string_equal(slots_at(code, 4), "...|r.r.");
	assert_string_equal(slots_at(code, 5), "...|rr..r.");
}

TEST(rewritten_instructions_act_as_the_originals)
{
	struct method_code code = METHOD("(La;)V", FAST_ACCESS, FAST_AGETFIELD, AN_OBJECT, 0,
					 FAST_ALDC, MISSING, LCONST_0, INVOKEHANDLE, A_METHOD, 0,
					 OP_LDC, AN_INT, OP_LDC_W, 0, AN_OBJECT, OP_RETURN);

	assert_string_equal(slots_at(code, 7), "r..|rr.. passes 4");
	assert_string_equal(slots_at(code, 15), "r..|r.r");
}

TEST(a_call_site_is_found_by_its_index_or_the_complement)
{
	assert_string_equal(slots_at(METHOD("()V", ACONST_NULL, LCONST_0, OP_INVOKEDYNAMIC,
					    A_METHOD, 0, 0, 0, LCONST_0, OP_INVOKEDYNAMIC,
					    0xff - A_METHOD, 0xff, 0xff, 0xff, OP_RETURN),
				     13),
			    "...|r");
}

TEST(every_case_of_a_switch_is_reached)
{
	struct method_code table =
		METHOD("(I)V", ILOAD_0, OP_TABLESWITCH, 0, 0, 0, 0, 0, 23, 0, 0, 0, 7, 0, 0, 0, 8,
		       0, 0, 0, 23, 0, 0, 0, 24, OP_RETURN, OP_RETURN, OP_RETURN);
	struct method_code lookup = METHOD("(I)V", ILOAD_0, FAST_BINARYSWITCH, 0, 0, 0, 0, 0, 19, 0,
					   0, 0, 1, 0, 0, 0, 99, 0, 0, 0, 20, OP_RETURN, OP_RETURN);

	assert_string_equal(slots_at(table, 25), "...|");
	assert_string_equal(slots_at(table, 26), "unreached");
	assert_string_equal(slots_at(lookup, 21), "...|");
}

TEST(a_subroutine_returns_behind_its_callers)
{
	struct method_code code =
		METHOD("(La;)V", OP_JSR, 0, 4, OP_RETURN, OP_WIDE, OP_ASTORE, 0, 2, OP_RET, 2);

	assert_string_equal(slots_at(code, 4), "rrr|.");
	assert_string_equal(slots_at(code, 3), "rr.|");
}

TEST(code_that_is_not_valid_is_refused)
{
	const struct method_code methods[] = {
		METHOD("()V", POP, OP_RETURN),
		METHOD("()V", NOP),
		METHOD("()V", BREAKPOINT, OP_RETURN),
		METHOD("()V", OP_GOTO, 0, 1),
		METHOD("()V", OP_GOTO, 0),
		METHOD("()V", ICONST_0, OP_GOTO, 0xff, 0xff),
		METHOD("()V", LCONST_0, LSTORE_0 + 2, OP_RETURN),
		METHOD("()V", OP_GETSTATIC, MISSING, 0, OP_RETURN),
		METHOD("()V", OP_WIDE, IADD, OP_RETURN),
		METHOD("(La", OP_RETURN),
	};

	for (size_t i = 0; i < COUNT(methods); i++)
		assert_string_equal(slots_at(methods[i], 0), "invalid");
}

TEST(a_method_with_too_many_blocks_and_locals_is_refused)
{
	static uint8_t bytes[UINT16_MAX];
	struct method_code code = { bytes, sizeof(bytes), UINT16_MAX, .descriptor = "()V" };

	memset(bytes, OP_RETURN, sizeof(bytes));
	assert_string_equal(slots_at(code, 0), "invalid");
	code.max_locals = 2;
	assert_string_equal(slots_at(code, 0), "r.|");
}
