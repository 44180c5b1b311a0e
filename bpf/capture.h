/* SPDX-License-Identifier: MIT */
/* Sends a thread's stack through a ring, optionally behind an event. */
#pragma once

#include "bpf/fetch.h"
#include "bpf/stack.h"

/* With more bytes of native frames than this, the copy starts at the last Java frame. */
#define NEAR_ANCHOR 512
#define PAGE_BYTES 4096

static __always_inline __u64 word_at(__u64 address, __u32 size)
{
	__u64 word = 0;

	read_user(&word, size, address);
	return word;
}

/*
 * How much of a stack can be read from `sp`, up to `most` bytes: BPF takes no page faults. glibc
 * and musl end a stack with the thread's struct pthread, whose first word points to itself.
 */
__noinline __u64 readable_bytes(__u64 sp, __u64 most, __u64 any_pthread)
{
	__u64 page = sp & -PAGE_BYTES;

	for (int i = 0; i < JGC_STACK_BYTES / PAGE_BYTES && page < sp + most; i++) {
		__u64 pthread = page + any_pthread % PAGE_BYTES;
		__u64 word;

		if (read_user(&word, sizeof(word), pthread))
			break;
		if (word == pthread && pthread > sp && any_pthread)
			return pthread - sp;
		page += PAGE_BYTES;
	}
	if (page < sp)
		return 0;
	return page - sp < JGC_NATIVE_BYTES ? page - sp : JGC_NATIVE_BYTES;
}

static __always_inline int starts_at_anchor(const struct jgc_stack_head *head, __u64 with_natives)
{
	__u64 bytes = head->anchor.sp - head->registers.sp;

	return head->anchor.sp && bytes > NEAR_ANCHOR &&
	       (!with_natives || readable_bytes(head->registers.sp, bytes, 0) < bytes);
}

/* `words` are x86-64's struct pt_regs. */
static __always_inline void set_registers(struct jgc_stack_head *head, const __u64 *words)
{
	head->registers = (struct jgc_frame){ words[PT_IP], words[PT_SP], words[PT_BP] };
	head->bytecode = words[PT_R13];
}

static __always_inline void find_stack(struct jgc_stack_head *head,
				       const struct jgc_stack_plan *offsets)
{
	__u64 thread = head->thread;

	head->time_ns = bpf_ktime_get_ns();
	if (!thread && offsets->with_natives) {
		head->start = head->registers.sp;
		head->length = readable_bytes(head->start, JGC_STACK_BYTES, offsets->pthread);
	}
	if (!thread)
		return;
	head->state = word_at(thread + offsets->state, 4);
	head->anchor.sp = word_at(thread + offsets->anchor_sp, 8);
	head->anchor.fp = word_at(thread + offsets->anchor_fp, 8);
	head->anchor.pc = word_at(thread + offsets->anchor_pc, 8);
	head->start = starts_at_anchor(head, offsets->with_natives) ? head->anchor.sp - 8
								    : head->registers.sp;
	head->length = word_at(thread + offsets->stack_base, 8) - head->start;
	/* The thread runs on another stack, or its JavaThread has been freed. */
	if (head->length >> 32)
		head->length = 0;
}

static __always_inline int send_sized(void *ring, void *native_context, const void *first,
				      __u32 first_bytes, const struct jgc_stack_head *head,
				      const __u64 *general, __u32 room)
{
	char *event = bpf_ringbuf_reserve(ring, first_bytes + sizeof(struct jgc_stack) + room, 0);

	if (!event)
		return 0;

	struct jgc_stack *stack = (void *)(event + first_bytes);
	__u64 length = head->length;

	if (first_bytes)
		bpf_probe_read_kernel(event, first_bytes, first);
	stack->head = *head;
	stack->native[0] = 0;
	if (general)
		__builtin_memcpy(stack->general, general, sizeof(stack->general));
	if (native_context)
		bpf_get_stack(native_context, stack->native, sizeof(stack->native),
			      BPF_F_USER_STACK);
	/* The verifier has to see the bound on the very register that is passed. */
	barrier_var(length);
	if (length > room)
		length = room;
	stack->head.length = read_user(stack->bytes, length, head->start) ? 0 : length;
	bpf_ringbuf_submit(event, BPF_RB_NO_WAKEUP);
	return 1;
}

/* The ring only takes sizes that are known beforehand. Returns whether there was room. */
static __always_inline int send_stack(void *ring, void *native_context, const void *first,
				      __u32 first_bytes, const struct jgc_stack_head *head,
				      const __u64 *general)
{
	if (head->length <= JGC_STACK_BYTES / 64)
		return send_sized(ring, native_context, first, first_bytes, head, general,
				  JGC_STACK_BYTES / 64);
	if (head->length <= JGC_STACK_BYTES / 16)
		return send_sized(ring, native_context, first, first_bytes, head, general,
				  JGC_STACK_BYTES / 16);
	if (head->length <= JGC_STACK_BYTES / 4)
		return send_sized(ring, native_context, first, first_bytes, head, general,
				  JGC_STACK_BYTES / 4);
	return send_sized(ring, native_context, first, first_bytes, head, general, JGC_STACK_BYTES);
}

/*
 * Sends an event and the stack of the thread that hit a uprobe. The plan must be `with_natives`.
 * `thread` may be 0: the Java frames are then found by unwinding the native ones.
 */
static __always_inline int send_probed_stack(void *ring, void *context, const void *event,
					     __u32 event_bytes, const struct jgc_stack_plan *plan,
					     __u64 tid, __u64 thread)
{
	struct jgc_stack_head head = { .tid = tid, .thread = thread };
	__u64 words[PT_WORDS];

	if (bpf_probe_read_kernel(words, sizeof(words), context))
		return 0;
	set_registers(&head, words);
	find_stack(&head, plan);
	return send_stack(ring, NULL, event, event_bytes, &head, words);
}
