/* SPDX-License-Identifier: MIT */
/* A copy of a thread's registers and stack. The BPF programs include this too. */
#pragma once

#ifndef __bpf__
#include <linux/types.h>
#endif

#define JGC_STACK_BYTES (256 * 1024)
/* The default of kernel.perf_event_max_stack. */
#define JGC_NATIVE_FRAMES 127
/* The first words of x86-64's struct pt_regs, and of its struct user_regs_struct. */
#define JGC_GENERAL_REGISTERS 15

/* Of native frames, or of a whole stack whose end is not known. */
#define JGC_NATIVE_BYTES 60000

struct jgc_stack_plan {
	/* Offsets in a JavaThread */
	__u64 anchor_sp;
	__u64 anchor_fp;
	__u64 anchor_pc;
	__u64 stack_base;
	__u64 state;
	__u64 pthread;	    /* any thread's pthread_t: all have the same offset in their page */
	__u64 with_natives; /* native frames are copied too, to be unwound by .eh_frame */
};

struct jgc_frame {
	__u64 pc;
	__u64 sp;
	__u64 fp;
};

struct jgc_stack_head {
	__u64 time_ns;
	__u64 tid;    /* in the JVM's pid namespace */
	__u64 thread; /* its JavaThread, or 0 */
	__u64 state;
	struct jgc_frame registers; /* all 0 where they are not known */
	__u64 bytecode;		    /* the interpreter's bytecode pointer */
	struct jgc_frame anchor;    /* its last Java frame, while it is outside Java code */
	__u64 start;		    /* of the bytes */
	__u64 length;
	__u64 weight; /* of a CPU sample: how many it stands for */
};

struct jgc_stack {
	struct jgc_stack_head head;
	__u64 native[JGC_NATIVE_FRAMES];      /* by frame pointers, up to the first 0 */
	__u64 general[JGC_GENERAL_REGISTERS]; /* only where `registers` are known */
	__u8 bytes[];
};
