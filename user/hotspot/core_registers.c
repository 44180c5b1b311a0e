// SPDX-License-Identifier: MIT
#include "user/hotspot/core_registers.h"

#include <stddef.h>
#include <string.h>
#include <ucontext.h>

static struct user_regs_struct named(const struct core_thread *thread)
{
	struct user_regs_struct registers;

	memcpy(&registers, thread->registers, sizeof(registers));
	return registers;
}

#ifdef __x86_64__

/* The JVM's error handler takes a few kilobytes of stack. */
#define MOST_HANDLER_BYTES (128 * KB)
/* With the vector and matrix registers, and the red zone. */
#define MOST_SIGNAL_FRAME_BYTES (32 * KB)
#define CONTEXT_BYTES offsetof(ucontext_t, uc_sigmask)
#define CONTEXT_ALIGNMENT 16

struct core_registers core_registers_of(const struct core_thread *thread)
{
	struct user_regs_struct at = named(thread);
	struct core_registers registers = { at.rip, at.rsp, at.rbp, at.r13 };

	memcpy(registers.general, &at, sizeof(registers.general));
	return registers;
}

static struct core_registers registers_in(const ucontext_t *context)
{
	/* In the order of struct user_regs_struct. */
	static const int order[JGC_GENERAL_REGISTERS] = { REG_R15, REG_R14, REG_R13, REG_R12,
							  REG_RBP, REG_RBX, REG_R11, REG_R10,
							  REG_R9,  REG_R8,  REG_RAX, REG_RCX,
							  REG_RDX, REG_RSI, REG_RDI };
	const greg_t *saved = context->uc_mcontext.gregs;
	struct core_registers registers = { saved[REG_RIP], saved[REG_RSP], saved[REG_RBP],
					    saved[REG_R13] };

	for (size_t i = 0; i < COUNT(order); i++)
		registers.general[i] = saved[order[i]];
	return registers;
}

/* The kernel pushes the floating-point state, and below that the context that points to it. */
static bool is_signal_context(const ucontext_t *context, uint64_t address, uint64_t code_segment)
{
	uint64_t floats = (uint64_t)context->uc_mcontext.fpregs;
	uint64_t sp = context->uc_mcontext.gregs[REG_RSP];

	return !context->uc_link &&
	       (uint16_t)context->uc_mcontext.gregs[REG_CSGSFS] == code_segment &&
	       address < floats && floats < sp && sp - address < MOST_SIGNAL_FRAME_BYTES;
}

struct core_registers core_registers_before_signal(struct memory *memory,
						   const struct core_thread *thread,
						   uint64_t stack_base)
{
	struct user_regs_struct at = named(thread);
	uint64_t start = at.rsp - at.rsp % CONTEXT_ALIGNMENT;
	/* Java code makes no system call. A handler that aborts, or waits for gcore, is in one. */
	int64_t bytes = (int64_t)at.orig_rax < 0
				? 0
				: min64(plausible(stack_base - start), MOST_HANDLER_BYTES);
	char *stack = bytes > 0 ? malloc(bytes) : NULL;
	struct core_registers found = core_registers_of(thread);

	if (!stack || !memory_read(memory, start, stack, bytes))
		bytes = 0;
	for (int64_t i = 0; i + (int64_t)CONTEXT_BYTES <= bytes; i += CONTEXT_ALIGNMENT) {
		ucontext_t context;

		memcpy(&context, stack + i, CONTEXT_BYTES);
		if (is_signal_context(&context, start + i, at.cs)) {
			found = registers_in(&context);
			break;
		}
	}
	free(stack);
	return found;
}

#else

struct core_registers core_registers_of(const struct core_thread *thread)
{
	struct user_regs_struct at = named(thread);

	return (struct core_registers){ at.pc, at.sp, at.regs[29], at.regs[22] };
}

/* AArch64 has no unwinder that could start from a signal's context. */
struct core_registers core_registers_before_signal(struct memory *memory,
						   const struct core_thread *thread,
						   uint64_t stack_base)
{
	(void)memory, (void)stack_base;
	return core_registers_of(thread);
}

#endif
