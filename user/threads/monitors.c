// SPDX-License-Identifier: MIT
#include "user/threads/monitors.h"

#include "user/hotspot/klass.h"
#include "user/util/text.h"

#define LOCK_STACK_SLOTS 8
#define PENDING_MONITOR "JavaThread::_current_pending_monitor|Thread::_current_pending_monitor"
#define WAITING_MONITOR "JavaThread::_current_waiting_monitor|Thread::_current_waiting_monitor"

/* By JDK and locking mode, _owner is a thread, its id, an address in its stack, or anonymous. */
static bool owns(const struct threads *threads, uint64_t thread, uint64_t monitor, uint64_t object)
{
	const struct vmstructs *vmstructs = &threads->jvm->vmstructs;
	struct memory *memory = vmstructs->memory;
	uint64_t owner = vmstructs_follow(vmstructs, monitor, "ObjectMonitor::_owner");
	uint64_t place =
		vmstructs_follow(vmstructs, monitor, "ObjectMonitor::_stack_locker") ?: owner;
	uint64_t base = vmstructs_follow(vmstructs, thread, STACK_BASE_FIELD);
	uint64_t locks = vmstructs_member(vmstructs, thread, "JavaThread::_lock_stack");
	int64_t top = vmstructs_number(vmstructs, locks, "LockStack::_top", 4);
	uint64_t held = vmstructs_member(vmstructs, locks, "LockStack::_base[0]");

	if (owner &&
	    (owner == thread ||
	     owner == vmstructs_follow(vmstructs, thread, "JavaThread::_monitor_owner_id") ||
	     base - place <= vmstructs_follow(vmstructs, thread, STACK_SIZE_FIELD)))
		return true;
	/* The top is an offset in the thread. */
	for (int i = 0; held && i < LOCK_STACK_SLOTS && held + i * WORD < thread + top; i++)
		if (memory_pointer(memory, held + i * WORD) == object)
			return true;
	return false;
}

static const struct task *find_owner(const struct threads *threads, uint64_t monitor,
				     uint64_t object)
{
	const struct tasks *tasks = &threads->tasks;

	for (const struct task *task = tasks->list; task < tasks->list + tasks->count; task++) {
		const struct thread *thread = task->detail;

		if (thread && thread->address && owns(threads, thread->address, monitor, object))
			return task;
	}
	return NULL;
}

static void describe_virtual(struct threads *threads, const struct thread *thread,
			     struct trace *trace)
{
	const struct vmstructs *vmstructs = &threads->jvm->vmstructs;
	struct references *references = &threads->references;
	uint64_t mounted = threads_object(threads, thread->address, "JavaThread::_vthread");

	if (!mounted ||
	    mounted == threads_object(threads, thread->address, "JavaThread::_threadObj"))
		return;

	uint64_t class = klass_ancestor(vmstructs, references_class(references, mounted),
					"java.lang.Thread");
	char name[96] = "";

	if (!class)
		return;
	references_string(references, references_follow(references, mounted, threads->name_offset),
			  name, sizeof(name));
	TEXT_ADD(trace->virtual_thread, "#%lld%s%s",
		 (long long)memory_number(vmstructs->memory,
					  mounted + klass_field(vmstructs, class, "tid"), WORD),
		 *name ? " " : "", name);
}

void monitors_describe(struct threads *threads, const struct thread *thread, struct trace *trace)
{
	const struct vmstructs *vmstructs = &threads->jvm->vmstructs;
	uint64_t blocked = thread->state == STATE_BLOCKED ? thread->address : 0;
	uint64_t pending = vmstructs_follow(vmstructs, blocked, PENDING_MONITOR)
				   ?: vmstructs_follow(vmstructs, blocked, WAITING_MONITOR);
	uint64_t object = threads_object(threads, pending, "ObjectMonitor::_object");

	describe_virtual(threads, thread, trace);
	if (!pending)
		return;
	klass_name(vmstructs, references_class(&threads->references, object), trace->monitor,
		   sizeof(trace->monitor));
	/* Many threads wait for the same few monitors. */
	if (pending != threads->last_monitor)
		threads->last_owner = find_owner(threads, pending, object);
	threads->last_monitor = pending;
	if (threads->last_owner) {
		trace->owner_tid = threads->last_owner->tid;
		TEXT_COPY(trace->owner, ((const struct thread *)threads->last_owner->detail)->name);
	}
}
