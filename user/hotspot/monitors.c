// SPDX-License-Identifier: MIT
#include "user/hotspot/monitors.h"

#include "user/hotspot/klass.h"
#include "user/util/text.h"

#define LOCK_STACK_SLOTS 8

/* By release and kind of locking, an owner is a thread, its id, a place on its stack, or not named.
 */
static bool owns(const struct threads *threads, uint64_t thread, uint64_t monitor, uint64_t object)
{
	const struct vmstructs *vmstructs = &threads->jvm->vmstructs;
	struct memory *memory = vmstructs->memory;
	uint64_t owner = vmstructs_follow(vmstructs, monitor, "ObjectMonitor::_owner");
	uint64_t place =
		vmstructs_follow(vmstructs, monitor, "ObjectMonitor::_stack_locker") ?: owner;
	uint64_t base = vmstructs_follow(vmstructs, thread, "JavaThread::_stack_base");
	uint64_t locks = vmstructs_member(vmstructs, thread, "JavaThread::_lock_stack");
	int64_t top = vmstructs_number(vmstructs, locks, "LockStack::_top", 4);
	uint64_t held = vmstructs_member(vmstructs, locks, "LockStack::_base[0]");

	if (owner &&
	    (owner == thread ||
	     owner == vmstructs_follow(vmstructs, thread, "JavaThread::_monitor_owner_id") ||
	     base - place <= vmstructs_follow(vmstructs, thread, "JavaThread::_stack_size")))
		return true;
	/* The top is an offset in the thread. */
	for (int i = 0; held && i < LOCK_STACK_SLOTS && held + i * WORD < thread + top; i++)
		if (memory_pointer(memory, held + i * WORD) == object)
			return true;
	return false;
}

static void find_owner(struct threads *threads, uint64_t monitor, uint64_t object,
		       struct trace *trace)
{
	const struct tasks *tasks = &threads->tasks;

	/* Many threads wait for the same few monitors. */
	if (monitor != threads->last_monitor) {
		threads->last_monitor = monitor;
		threads->last_owner = 0;
		while (threads->last_owner < tasks->count) {
			const struct thread *other = tasks->list[threads->last_owner].detail;

			if (other && other->address &&
			    owns(threads, other->address, monitor, object))
				break;
			threads->last_owner++;
		}
	}
	if (threads->last_owner < tasks->count) {
		trace->owner_tid = tasks->list[threads->last_owner].tid;
		TEXT_COPY(trace->owner,
			  ((const struct thread *)tasks->list[threads->last_owner].detail)->name);
	}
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
	uint64_t pending =
		thread->state == STATE_BLOCKED
			? vmstructs_follow(vmstructs, thread->address,
					   "JavaThread::_current_pending_monitor|Thread::_current_"
					   "pending_monitor")
				  ?: vmstructs_follow(
					     vmstructs, thread->address,
					     "JavaThread::_current_waiting_monitor|Thread::_"
					     "current_waiting_monitor")
			: 0;
	uint64_t object = threads_object(threads, pending, "ObjectMonitor::_object");

	describe_virtual(threads, thread, trace);
	if (!pending)
		return;
	klass_name(vmstructs, references_class(&threads->references, object), trace->monitor,
		   sizeof(trace->monitor));
	find_owner(threads, pending, object, trace);
}
