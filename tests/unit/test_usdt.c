// SPDX-License-Identifier: MIT
#include "tests/unit/unit.h"

#include "user/hotspot/processor.h"

#ifdef __x86_64__
#include <sys/user.h>
#define X86(name, offset) offsetof(struct user_regs_struct, name)
#else
#define X86(name, offset) (offset)
#endif

static struct operand operands[USDT_MAX_ARGS];

static void expect(int index, enum operand_type type, int size, int register_offset, int64_t value)
{
	assert_int_equal(operands[index].type, type);
	assert_int_equal(operands[index].is_signed ? -operands[index].size : operands[index].size,
			 size);
	assert_int_equal(operands[index].register_offset, register_offset);
	assert_int_equal(operands[index].value, value);
}

TEST(x86_registers_memory_and_constants)
{
	processor_usdt_operands(processor_of(EM_X86_64),
				"8@%rdi 1@%r13b -4@-20(%rbp) 8@(%rax) 4@$5 8@16(%rsp)", operands);
	expect(0, OPERAND_REGISTER, 8, X86(rdi, 112), 0);
	expect(1, OPERAND_REGISTER, 1, X86(r13, 16), 0);
	expect(2, OPERAND_MEMORY, -4, X86(rbp, 32), -20);
	expect(3, OPERAND_MEMORY, 8, X86(rax, 80), 0);
	expect(4, OPERAND_CONSTANT, 4, 0, 5);
	expect(5, OPERAND_MEMORY, 8, X86(rsp, 152), 16);
	assert_int_equal(operands[6].type, OPERAND_UNKNOWN);
}

TEST(aarch64_registers_memory_and_constants)
{
	processor_usdt_operands(processor_of(EM_AARCH64), "8@x0 8@[sp, 16] -4@[x1] 4@5 8@x30",
				operands);
	expect(0, OPERAND_REGISTER, 8, 0, 0);
	expect(1, OPERAND_MEMORY, 8, 248, 16);
	expect(2, OPERAND_MEMORY, -4, 8, 0);
	expect(3, OPERAND_CONSTANT, 4, 0, 5);
	expect(4, OPERAND_REGISTER, 8, 240, 0);
}

TEST(odd_operands_are_unknown_and_leave_the_next_in_place)
{
	processor_usdt_operands(processor_of(EM_X86_64),
				"8@(%rax,%rbx,8) 8@sym(%rip) 3@%rax 1@%ah 8@%rsi", operands);
	for (int i = 0; i < 4; i++)
		assert_int_equal(operands[i].type, OPERAND_UNKNOWN);
	expect(4, OPERAND_REGISTER, 8, X86(rsi, 104), 0);
	processor_usdt_operands(processor_of(EM_AARCH64), "8@[x1, x2] 8@x3", operands);
	assert_int_equal(operands[0].type, OPERAND_UNKNOWN);
	expect(1, OPERAND_REGISTER, 8, 24, 0);
}

TEST(seventh_argument_is_on_the_stack_only_on_x86)
{
	assert_int_equal(processor_argument(processor_of(EM_X86_64), 6).type, OPERAND_MEMORY);
	assert_int_equal(processor_argument(processor_of(EM_AARCH64), 6).register_offset, 48);
}
