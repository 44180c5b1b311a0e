// SPDX-License-Identifier: MIT
#include "user/threads/threads.h"

#include <errno.h>
#include <stdlib.h>
#include <string.h>
#include <sys/stat.h>

#include "user/heap/tlab.h"
#include "user/hotspot/core_registers.h"
#include "user/hotspot/klass.h"
#include "user/threads/thread_roles.h"
#include "user/util/text.h"

#define KERNEL_NAME_LENGTH 15
#define STACK_SEARCH_PAGES 4
#define MOST_SEARCHES 8
/* The JVM's list may be this much longer than a count that was read before it. */
#define SPARE_THREADS 64
/* Another thread may rename one that sleeps, so each is read again once in this many refreshes. */
#define REREAD_EVERY 128

/* Bits of java.lang.Thread's status, as JVMTI defines them. */
#define STATUS_RUNNABLE 0x4
#define STATUS_WAITING 0x10
#define STATUS_TIMED_WAITING 0x20
#define STATUS_BLOCKED 0x400

/* Turns addresses of HotSpot's threads into their ids in the JVM's own pid namespace. */
static void find_tids(const struct jvm *jvm, const uint64_t *addresses, uint64_t *tids,
		      size_t count)
{
	memory_gather(jvm->memory, addresses, vmstructs_find(&jvm->vmstructs, OS_THREAD), WORD,
		      tids, count);
	memory_gather(jvm->memory, tids, vmstructs_find(&jvm->vmstructs, "OSThread::_thread_id"), 4,
		      tids, count);
}

static uint64_t list_head(const struct jvm *jvm)
{
	return vmstructs_follow_static(
		&jvm->vmstructs, "ThreadsSMRSupport::_java_thread_list|Threads::_thread_list");
}

static int64_t thread_count(const struct jvm *jvm)
{
	return vmstructs_static_number(&jvm->vmstructs, "Threads::_number_of_threads", 4);
}

static size_t read_list(const struct jvm *jvm, uint64_t *addresses, size_t room)
{
	const struct vmstructs *vmstructs = &jvm->vmstructs;
	uint64_t head = list_head(jvm);
	uint64_t length_at = vmstructs_member(vmstructs, head, "ThreadsList::_length");
	size_t count = 0;

	if (length_at) {
		count = min64(known_or(memory_number(jvm->memory, length_at, 4), 0), room);
		return memory_read(jvm->memory,
				   vmstructs_follow(vmstructs, head, "ThreadsList::_threads"),
				   addresses, count * WORD)
			       ? count
			       : 0;
	}
	for (; head && count < room; head = vmstructs_follow(vmstructs, head, "JavaThread::_next"))
		addresses[count++] = head;
	return count;
}

/* The first in the list may be the process's initial thread, whose stack is the kernel's work. */
uint64_t threads_any_pthread(const struct jvm *jvm)
{
	uint64_t addresses[2] = { 0 };

	read_list(jvm, addresses, COUNT(addresses));
	return vmstructs_follow(&jvm->vmstructs,
				vmstructs_follow(&jvm->vmstructs, addresses[1], OS_THREAD),
				"OSThread::_pthread_id");
}

static int compare_stack_pointers(const void *a, const void *b)
{
	uint64_t left = core_registers_of(*(const struct core_thread *const *)a).sp;
	uint64_t right = core_registers_of(*(const struct core_thread *const *)b).sp;

	return (left > right) - (left < right);
}

/* A debugger outside a container records other ids than the JVM knows, so match by the stack. */
static const struct core_thread *find_dumped(const struct jvm *jvm, uint64_t thread,
					     const struct core_thread *const *by_stack)
{
	uint64_t base = vmstructs_follow(&jvm->vmstructs, thread, STACK_BASE_FIELD);
	uint64_t size = vmstructs_follow(&jvm->vmstructs, thread, STACK_SIZE_FIELD);
	size_t below = 0;

	for (size_t high = jvm->core->threads.count; below < high;) {
		size_t middle = below + (high - below) / 2;

		if (core_registers_of(by_stack[middle]).sp < base)
			below = middle + 1;
		else
			high = middle;
	}
	return below && base - core_registers_of(by_stack[below - 1]).sp <= size
		       ? by_stack[below - 1]
		       : NULL;
}

static bool make_dumped_task(struct task *task, uint64_t address, uint64_t inner_tid,
			     const struct core_thread *dumped)
{
	struct thread *thread = malloc(sizeof(*thread));

	if (!thread)
		return false;
	*thread = (struct thread){ address, .allocated = UNKNOWN, .dumped = dumped };
	*task = (struct task){ .tid = (pid_t)((dumped ? (uint64_t)dumped->tid : inner_tid) &
					      INT32_MAX),
			       .inner_tid = (pid_t)(inner_tid & INT32_MAX),
			       .fd = -1,
			       .cpu_ns = UNKNOWN,
			       .spent_ns = UNKNOWN,
			       .detail = thread };
	return true;
}

/* Of a core file, the tasks are the JVM's Java threads. */
static int open_dumped(struct threads *threads)
{
	const struct jvm *jvm = threads->jvm;
	const struct core_file *core = jvm->core;
	size_t room = min64(known_or(thread_count(jvm), 0) + SPARE_THREADS, MAX_TASKS);
	const struct core_thread **by_stack =
		calloc(core->threads.count + 1, sizeof(const struct core_thread *));
	uint64_t *addresses = calloc(2 * room, sizeof(*addresses));
	struct task *list = calloc(room, sizeof(*list));
	size_t made = 0;
	int error = -ENOMEM;

	threads->tasks.folder = -1;
	if (by_stack && addresses && list) {
		size_t count = read_list(jvm, addresses, room);

		for (size_t i = 0; i < core->threads.count; i++)
			by_stack[i] = &core->threads.items[i];
		qsort(by_stack, core->threads.count, sizeof(const struct core_thread *),
		      compare_stack_pointers);
		find_tids(jvm, addresses, addresses + room, count);
		while (made < count &&
		       make_dumped_task(&list[made], addresses[made], addresses[room + made],
					find_dumped(jvm, addresses[made], by_stack)))
			made++;
		error = tasks_open_fixed(&threads->tasks, list, made) ?: made < count ? -ENOMEM : 0;
	} else {
		free(list);
	}
	free(addresses);
	free(by_stack);
	return error;
}

struct threads *threads_open(const struct jvm *jvm, bool keep_open)
{
	struct threads *threads = calloc(1, sizeof(*threads));

	if (!threads)
		return NULL;
	threads->jvm = jvm;
	if (jvm->core ? open_dumped(threads)
		      : tasks_open(&threads->tasks, &jvm->process, keep_open)) {
		threads_close(threads);
		return NULL;
	}
	threads->readable =
		jvm->depth != DEPTH_PERFDATA && references_init(&threads->references, jvm);
	threads->name_offset = threads->status_offset = UNKNOWN;
	return threads;
}

void threads_close(struct threads *threads)
{
	if (threads)
		tasks_close(&threads->tasks);
	free(threads);
}

static void match_java_threads(struct threads *threads)
{
	struct tasks *tasks = &threads->tasks;
	size_t room = tasks->count + SPARE_THREADS;
	uint64_t *addresses = calloc(2 * room, sizeof(*addresses));
	uint64_t *by_task = calloc(room, sizeof(*by_task));
	size_t count = addresses && by_task ? read_list(threads->jvm, addresses, room) : 0;

	if (count)
		find_tids(threads->jvm, addresses, addresses + room, count);
	for (size_t i = 0; i < count; i++) {
		const struct task *task = tasks_find(tasks, (pid_t)addresses[room + i]);

		if (task)
			by_task[task - tasks->list] = addresses[i];
	}
	for (size_t i = 0; count && i < tasks->count; i++) {
		struct thread *thread = tasks->list[i].detail;
		uint64_t address = by_task[i];

		if (address == thread->address)
			continue;
		thread->address = address;
		thread->named = !address;
		thread->state = STATE_UNKNOWN;
		/* For a thread that started since the last refresh, count from zero. */
		thread->allocated =
			address && tasks->list[i].spent_ns == tasks->list[i].cpu_ns ? 0 : UNKNOWN;
	}
	free(addresses);
	free(by_task);
}

uint64_t threads_object(const struct threads *threads, uint64_t thread, const char *field)
{
	const struct jvm *jvm = threads->jvm;
	uint64_t object = vmstructs_follow(&jvm->vmstructs, thread, field);

	if (known(vmstructs_find(&jvm->vmstructs, "OopHandle::_obj")))
		object = memory_pointer(jvm->memory, object);
	return references_decode(&threads->references, object, WORD);
}

/* From JDK 19, the status is in an object of its own. */
static void learn_fields(struct threads *threads, uint64_t object)
{
	const struct vmstructs *vmstructs = &threads->jvm->vmstructs;
	const struct references *references = &threads->references;
	uint64_t class =
		klass_ancestor(vmstructs, references_class(references, object), "java.lang.Thread");

	threads->name_offset = klass_field(vmstructs, class, "name");
	threads->self_offset = klass_field(vmstructs, class, "eetop");
	threads->holder_offset = klass_field(vmstructs, class, "holder");
	if (known(threads->holder_offset))
		class = references_class(
			references, references_follow(references, object, threads->holder_offset));
	threads->status_offset = klass_field(vmstructs, class, "threadStatus");
}

static enum thread_state state_of(int64_t status)
{
	if (!known(status))
		return STATE_UNKNOWN;
	return status & STATUS_BLOCKED	       ? STATE_BLOCKED
	       : status & STATUS_TIMED_WAITING ? STATE_TIMED_WAITING
	       : status & STATUS_WAITING       ? STATE_WAITING
	       : status & STATUS_RUNNABLE      ? STATE_RUNNABLE
					       : STATE_UNKNOWN;
}

static void read_java_thread(struct threads *threads, struct thread *thread)
{
	struct memory *memory = threads->jvm->memory;
	struct references *references = &threads->references;
	uint64_t object = threads_object(threads, thread->address, "JavaThread::_threadObj");
	char name[sizeof(thread->name)];
	int64_t allocated = tlab_allocated(threads->jvm, thread->address);

	thread->allocated_lately = known_excess(allocated, thread->allocated);
	thread->allocated = max64(allocated, thread->allocated);
	if (object && !known(threads->status_offset))
		learn_fields(threads, object);
	/* The object points back to its thread, unless it has just been moved. */
	if (!object || memory_pointer(memory, object + threads->self_offset) != thread->address)
		return;

	uint64_t holder = known(threads->holder_offset)
				  ? references_follow(references, object, threads->holder_offset)
				  : object;

	if (holder)
		thread->state = state_of(memory_number(memory, holder + threads->status_offset, 4));
	if (references_string(references,
			      references_follow(references, object, threads->name_offset), name,
			      sizeof(name)) &&
	    (!thread->named || strcmp(name, thread->name) != 0)) {
		TEXT_COPY(thread->name, name);
		thread->named = true;
		thread->role = thread_roles_of(name, true, false);
	}
}

/* A stack word may lead to the thread's id by chance, so also require a known thread name. */
static bool read_own_name(const struct jvm *jvm, uint64_t thread, char *name, size_t size)
{
	memory_string(jvm->memory, vmstructs_follow(&jvm->vmstructs, thread, "NamedThread::_name"),
		      name, size);
	for (const char *at = name; *at; at++)
		if (*at < ' ' || *at > '~')
			return false;
	return thread_roles_of(name, false, true) != ROLE_APP;
}

/*
 * No exported list leads to the JVM's other threads. But each has its own object's address on its
 * stack, and the kernel tells where the stack of a sleeping thread is.
 */
static bool search_stack(const struct threads *threads, const struct task *task, char *name,
			 size_t size)
{
	const struct jvm *jvm = threads->jvm;
	uint64_t words[CACHED_PAGE_BYTES / WORD];
	uint64_t tids[COUNT(words)];
	char call[256];

	tasks_read(&threads->tasks, task, "syscall", call, sizeof(call));

	/* The line ends with the stack pointer and the program counter. */
	char *last = strrchr(call, ' ');
	char *pointer = last ? memrchr(call, ' ', last - call) : NULL;
	uint64_t page = pointer ? strtoull(pointer, NULL, 16) / sizeof(words) * sizeof(words) : 0;

	for (int i = 0; page && i < STACK_SEARCH_PAGES; i++, page += sizeof(words)) {
		if (!memory_read(jvm->memory, page, words, sizeof(words)))
			break;
		find_tids(jvm, words, tids, COUNT(words));
		for (size_t word = 0; word < COUNT(words); word++)
			if (tids[word] == (uint64_t)task->inner_tid &&
			    read_own_name(jvm, words[word], name, size))
				return true;
	}
	return false;
}

static void read_other_thread(struct threads *threads, const struct task *task)
{
	struct thread *thread = task->detail;
	char name[64];

	tasks_read(&threads->tasks, task, "comm", name, sizeof(name));
	name[strcspn(name, "\n")] = 0;
	TEXT_COPY(thread->name, thread_roles_whole_name(name));
	thread->role =
		thread_roles_of(name, thread->address || !threads->readable, !thread->address);
	if (!threads->readable || thread->address)
		return;
	/*
	 * The launcher's thread has no other name. Stale pointers on its stack lead below that
	 * stack, and the kernel logs a call trace for a read there.
	 */
	thread->named = task->tid == threads->jvm->process.pid ||
			++thread->searches == MOST_SEARCHES ||
			(thread->role != ROLE_APP && strlen(thread->name) != KERNEL_NAME_LENGTH);
	if (thread->named || !search_stack(threads, task, name, sizeof(name)))
		return;
	TEXT_COPY(thread->name, name);
	thread->named = true;
	thread->role = thread_roles_of(name, false, true);
}

static uint64_t read_list_version(const struct jvm *jvm)
{
	return list_head(jvm) + thread_count(jvm);
}

int threads_refresh(struct threads *threads)
{
	struct tasks *tasks = &threads->tasks;
	int error = tasks_refresh(tasks);
	uint64_t version = threads->readable ? read_list_version(threads->jvm) : 0;

	for (size_t i = 0; !error && i < tasks->count; i++) {
		struct thread *thread = tasks->list[i].detail;

		if (!thread) {
			tasks->list[i].detail = thread = calloc(1, sizeof(*thread));
			if (!thread)
				return -ENOMEM;
			thread->allocated = UNKNOWN;
		}
	}
	if (!error && threads->readable && !threads->jvm->core &&
	    (tasks->changed || version != threads->list_version))
		match_java_threads(threads);
	threads->list_version = version;
	threads->last_monitor = 0;

	struct page_cache cache;

	/* The first refresh reads every thread, and many share a page. */
	if (tasks->refreshes == 1)
		memory_cache_begin(threads->jvm->memory, &cache);
	for (size_t i = 0; !error && i < tasks->count; i++) {
		struct task *task = &tasks->list[i];
		struct thread *thread = task->detail;
		bool is_due = task->spent_ns || !thread->name[0] ||
			      (tasks->refreshes + task->tid) % REREAD_EVERY == 0;

		thread->allocated_lately = known(thread->allocated) ? 0 : UNKNOWN;
		if (thread->address && (is_due || !thread->named))
			read_java_thread(threads, thread);
		if (!thread->named && (is_due || (threads->readable && !thread->address)))
			read_other_thread(threads, task);
		/* Before any CPU time is known, these are the likeliest to have spent it. */
		if (tasks->refreshes == 1 && threads->readable &&
		    (thread->state == STATE_UNKNOWN || thread->state == STATE_RUNNABLE))
			task->idle = 0;
	}
	return memory_cache_end(threads->jvm->memory) ? error : -ESRCH;
}

bool threads_have_changed(const struct threads *threads)
{
	struct stat status;

	return read_list_version(threads->jvm) != threads->list_version ||
	       (!fstat(threads->tasks.folder, &status) &&
		status.st_nlink - 2 != threads->tasks.count);
}

int threads_choose(const struct threads *threads, int64_t tid, const struct task **task,
		   struct fault *fault)
{
	*task = tasks_by_tid(&threads->tasks, (pid_t)tid)
			?: tasks_find(&threads->tasks, (pid_t)tid);
	if (!*task && threads->jvm->core)
		return fail(fault, ESRCH, "%s has no Java thread %d", threads->jvm->name, (int)tid);
	return *task ? 0
		     : fail(fault, ESRCH, "JVM %d has no thread %d: `jgctop top` lists them",
			    threads->jvm->process.pid, (int)tid);
}
