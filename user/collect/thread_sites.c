// SPDX-License-Identifier: MIT
#include "user/collect/thread_sites.h"

#include "user/hotspot/klass.h"
#include "user/linux/pagemap.h"
#include "user/threads/threads.h"

/* The largest -Xss. */
#define MOST_STACK_BYTES GB
#define TRIES 3

/* A task's java.lang.Thread, or 0. The object points back to its thread, unless it has moved. */
static uint64_t object_of(const struct threads *threads, const struct task *task)
{
	uint64_t thread = ((const struct thread *)task->detail)->address;

	for (int try = 0; thread && try < TRIES; try++) {
		uint64_t object = threads_object(threads, thread, "JavaThread::_threadObj");

		if (memory_pointer(threads->jvm->memory, object + threads->self_offset) == thread)
			return object;
	}
	return 0;
}

int64_t thread_sites_id_offset(const struct jvm *jvm)
{
	struct threads *threads = threads_open(jvm, false);
	size_t count = threads && !threads_refresh(threads) ? threads->tasks.count : 0;
	int64_t offset = UNKNOWN;

	for (size_t i = 0; i < count && !known(offset); i++) {
		uint64_t object = object_of(threads, &threads->tasks.list[i]);
		uint64_t class = object ? references_class(&threads->references, object) : 0;

		offset = klass_field(&jvm->vmstructs,
				     klass_ancestor(&jvm->vmstructs, class, "java.lang.Thread"),
				     "tid");
	}
	threads_close(threads);
	return offset;
}

static int64_t resident_stack(const struct jvm *jvm, const struct pagemap *pages, uint64_t thread)
{
	int64_t size = vmstructs_number(&jvm->vmstructs, thread, STACK_SIZE_FIELD, WORD);
	uint64_t end =
		vmstructs_follow(&jvm->vmstructs, thread, STACK_BASE_FIELD) / pages->page_bytes;
	uint64_t entries[MOST_RUN_PAGES];
	int64_t resident = 0;

	for (int64_t left = min64(size, MOST_STACK_BYTES) / pages->page_bytes; left > 0;
	     left -= MOST_RUN_PAGES)
		for (int64_t i = pagemap_read(pages, end - left, left, entries); i--;)
			resident += entries[i] & PAGE_PRESENT ? pages->page_bytes : 0;
	return resident;
}

static void weigh_tasks(struct creations *started, const struct threads *threads,
			const struct pagemap *pages, int64_t id_offset)
{
	for (size_t i = 0; i < threads->tasks.count; i++) {
		const struct task *task = &threads->tasks.list[i];
		uint64_t object = object_of(threads, task);
		struct creation *start =
			object ? creations_find(started, memory_pointer(threads->jvm->memory,
									object + id_offset))
			       : NULL;

		/* A thread whose stack is swapped out is still alive. */
		if (start)
			start->bytes =
				resident_stack(threads->jvm, pages,
					       ((const struct thread *)task->detail)->address)
					?: 1;
	}
}

int thread_sites_weigh(struct creations *started, const struct jvm *jvm, int64_t id_offset,
		       struct fault *fault)
{
	struct pagemap pages;
	bool has_pages = pagemap_open(&pages, &jvm->process);
	struct threads *threads = threads_open(jvm, false);
	int error = 0;

	if (has_pages && threads && !threads_refresh(threads))
		weigh_tasks(started, threads, &pages, id_offset);
	else
		error = fail(fault, ESRCH, "cannot read the threads of JVM %s", jvm->name);
	threads_close(threads);
	pagemap_close(&pages);
	return error;
}
