// SPDX-License-Identifier: MIT
#include "user/tracer/thread_handles.h"

#include "user/threads/threads.h"

#define MOST_THREAD_BYTES 4096
#define BLOCK_HANDLES 32
/* Of one thread: 32 million JNI local references, and a gigabyte of handle area. */
#define MOST_BLOCKS (1 * MB)
#define MOST_CHUNKS (32 * KB)
#define MOST_CHUNK_BYTES (1 * MB)
#define HANDLES_PER_READ 128

/* In words from a JavaCallWrapper's anchor, and from a Thread's _stack_base. */
#define WRAPPER_HANDLES_SLOT (-3)
#define HANDLE_AREA_SLOT (-2)

/* JNIHandleBlock. vmStructs describes it up to `next`. */
struct handle_block {
	uint64_t handles[BLOCK_HANDLES];
	uint32_t top;
	uint32_t unused;
	uint64_t next;
	uint64_t last;
	uint64_t pop_frame_link; /* the blocks from before PushLocalFrame() */
};

/* These members of an Arena follow one word, or two from JDK 22. */
struct arena {
	uint64_t first;
	uint64_t current;
	uint64_t top;
	uint64_t end;
};

/* The start of a Chunk's header. */
struct arena_chunk {
	uint64_t next;
	uint64_t bytes;
};

/* A copy of a JavaThread. */
struct java_thread {
	const struct vmstructs *vmstructs;
	size_t size;
	char bytes[MOST_THREAD_BYTES];
};

static uint64_t word_at(const struct java_thread *thread, int64_t offset)
{
	uint64_t word = 0;

	if (known(offset) && (size_t)offset + WORD <= thread->size)
		memcpy(&word, thread->bytes + offset, WORD);
	return word;
}

static int64_t offset_of(const struct java_thread *thread, const char *field)
{
	return vmstructs_find(thread->vmstructs, field);
}

static uint64_t field_of(const struct java_thread *thread, const char *field)
{
	return word_at(thread, offset_of(thread, field));
}

/* A block's successor counts only if the block is full. Deleted handles link a free list. */
static void scan_blocks(struct root_scan *scan, uint64_t address)
{
	struct handle_block block;
	uint64_t outer = 0;

	scan->root.kind = ROOT_JNI_LOCAL;
	for (int64_t count = 0; address && count < MOST_BLOCKS; count++) {
		if (!memory_read(scan->jvm->memory, address, &block, sizeof(block)) ||
		    block.top > BLOCK_HANDLES)
			return;
		for (uint32_t i = 0; i < block.top; i++)
			root_scan_handle(scan, block.handles[i]);
		outer = outer ?: block.pop_frame_link;
		address = block.top == BLOCK_HANDLES ? block.next : 0;
		if (!address) {
			address = outer;
			outer = 0;
		}
	}
}

static void scan_handles(struct root_scan *scan, uint64_t start, uint64_t end)
{
	uint64_t handles[HANDLES_PER_READ];

	for (; end - start <= MOST_CHUNK_BYTES && start < end; start += sizeof(handles)) {
		size_t count = min64((int64_t)(end - start) / WORD, HANDLES_PER_READ);

		if (!memory_read(scan->jvm->memory, start, handles, count * WORD))
			return;
		for (size_t i = 0; i < count; i++)
			root_scan_handle(scan, handles[i]);
	}
}

/* Returns whether that is an arena: its current chunk must end where it says. */
static bool scan_arena(struct root_scan *scan, struct arena arena)
{
	struct memory *memory = scan->jvm->memory;
	struct arena_chunk chunk;

	if (arena.top <= arena.current || arena.top > arena.end ||
	    !memory_read(memory, arena.current, &chunk, sizeof(chunk)))
		return false;

	uint64_t header = arena.end - chunk.bytes - arena.current;
	uint64_t at = arena.first;

	if (header < sizeof(chunk) || header > 2 * sizeof(chunk))
		return false;
	for (int count = 0; at != arena.current && count < MOST_CHUNKS &&
			    memory_read(memory, at, &chunk, sizeof(chunk));
	     count++, at = chunk.next)
		scan_handles(scan, at + header, at + header + chunk.bytes);
	scan_handles(scan, arena.current + header, arena.top);
	return true;
}

static void scan_handle_area(struct root_scan *scan, const struct java_thread *thread)
{
	uint64_t area =
		word_at(thread, offset_of(thread, STACK_BASE_FIELD) + HANDLE_AREA_SLOT * WORD);
	uint64_t words[2 + sizeof(struct arena) / WORD];

	if (!memory_read(scan->jvm->memory, area, words, sizeof(words)))
		return;
	for (const uint64_t *at = words + 1; at <= words + 2; at++)
		if (scan_arena(scan, (struct arena){ at[0], at[1], at[2], at[3] }))
			return;
}

/* Its top is an offset in the thread. */
static void scan_lock_stack(struct root_scan *scan, const struct java_thread *thread)
{
	int64_t stack = offset_of(thread, "JavaThread::_lock_stack");
	int64_t top =
		(uint32_t)word_at(thread, known_sum(stack, offset_of(thread, "LockStack::_top")));

	for (int64_t at = known_sum(stack, offset_of(thread, "LockStack::_base[0]"));
	     known(at) && at < min64(top, MOST_THREAD_BYTES); at += WORD)
		root_scan_handle(scan, word_at(thread, at));
}

void thread_handles_scan(struct root_scan *scan, uint64_t address)
{
	static const char *const oop_fields[] = {
		"ThreadShadow::_pending_exception",
		"JavaThread::_pending_async_exception",
		"JavaThread::_exception_oop",
		"JavaThread::_vm_result",
	};
	struct java_thread thread;

	thread.vmstructs = &scan->jvm->vmstructs;
	thread.size = min64(known_or(offset_of(&thread, "JavaThread"), 0), MOST_THREAD_BYTES);
	if (!memory_read(scan->jvm->memory, address, thread.bytes, thread.size))
		return;
	scan_blocks(scan, field_of(&thread, "JavaThread::_active_handles|Thread::_active_handles"));
	scan->root.kind = ROOT_VM;
	for (size_t i = 0; i < COUNT(oop_fields); i++)
		root_scan_handle(scan, field_of(&thread, oop_fields[i]));
	scan_handle_area(scan, &thread);
	scan_lock_stack(scan, &thread);
}

void thread_handles_scan_entry(struct root_scan *scan, const struct physical_frame *entry)
{
	scan_blocks(scan, stack_word(scan->stack, entry->anchor, WRAPPER_HANDLES_SLOT));
}
