/* SPDX-License-Identifier: MIT */
/* The registers of a thread in a core file, which is always of jgctop's own processor. */
#pragma once

#include "user/elf/core_file.h"
#include "user/hotspot/stack_copy.h"

struct core_registers {
	uint64_t pc;
	uint64_t sp;
	uint64_t fp;
	uint64_t bytecode; /* the interpreter's bytecode pointer */
	uint64_t general[JGC_GENERAL_REGISTERS];
};

struct core_registers core_registers_of(const struct core_thread *thread);

/*
 * For a thread in Java code. One that crashed there is in the JVM's signal handler, and this gives
 * the registers that the signal interrupted.
 */
struct core_registers core_registers_before_signal(struct memory *memory,
						   const struct core_thread *thread,
						   uint64_t stack_base);
