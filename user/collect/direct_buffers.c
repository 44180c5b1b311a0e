// SPDX-License-Identifier: MIT
#include "user/collect/direct_buffers.h"

#include <string.h>

#include "user/heap/objects.h"
#include "user/hotspot/klass.h"
#include "user/util/system.h"

/* The last of the sleeps between retries is 256 ms. No error comes sooner. */
#define LEAST_WAIT_NS (250 * MILLISECOND)
#define LINGER_NS (2 * SECOND)
/* JDK 8's only sign is System.gc(), which may then wait for a whole concurrent cycle. */
#define LINGER_FOR_CYCLE_NS (30 * SECOND)
/* The JVM lists its own classes with the most basic first. */
#define MOST_VM_CLASSES 64

void direct_buffers_init(struct direct_buffers *direct, const struct jvm *jvm)
{
	bool waits_for_cycle = !jvm->symbols.addresses[SYMBOL_PENDING_REFERENCES] &&
			       flags_number(&jvm->flags, "ExplicitGCInvokesConcurrent") > 0;

	*direct = (struct direct_buffers){
		.linger_ns = waits_for_cycle ? LINGER_FOR_CYCLE_NS : LINGER_NS,
	};
}

bool direct_buffers_take(struct direct_buffers *direct, const struct jgc_event *event)
{
	int64_t now_ns = (int64_t)event->time_ns;

	switch (event->kind) {
	case JGC_DIRECT_RETRY:
		if (!direct->deadline_ns)
			direct->first_retry_ns = now_ns;
		direct->deadline_ns = now_ns + direct->linger_ns;
		return false;
	case JGC_SAFEPOINT_BEGIN:
		direct->safepoint_began_ns = now_ns;
		return false;
	case JGC_SAFEPOINT_END:
		/* The thread that retries was stopped too. */
		if (direct->deadline_ns && direct->safepoint_began_ns)
			direct->deadline_ns += now_ns - direct->safepoint_began_ns;
		direct->safepoint_began_ns = 0;
		return false;
	case JGC_THREAD_FAILED:
		direct->starter = event->args[1];
		direct->start_failed_ns = now_ns;
		return false;
	case JGC_EXCEPTION:
		return now_ns >= direct->first_retry_ns + LEAST_WAIT_NS &&
		       (event->args[1] != direct->starter ||
			now_ns >= direct->start_failed_ns + LEAST_WAIT_NS);
	default:
		return false;
	}
}

static uint64_t find_error_class(const struct jvm *jvm)
{
	uint64_t list = jvm->symbols.addresses[SYMBOL_VM_CLASSES];
	char name[32];

	for (int i = 0; list && i < MOST_VM_CLASSES; i++) {
		uint64_t class = memory_pointer(jvm->memory, list + i * WORD);

		klass_name(&jvm->vmstructs, class, name, sizeof(name));
		if (!strcmp(name, "java.lang.OutOfMemoryError"))
			return class;
	}
	return 0;
}

static int probe_errors(struct gc_probes *probes, const struct jvm *jvm, struct fault *fault)
{
	uint64_t class = find_error_class(jvm);
	struct objects objects;

	if (!class || !objects_init(&objects, jvm, NULL, 0))
		return fail(fault, ENOENT, "cannot find the class OutOfMemoryError in JVM %d",
			    jvm->process.pid);
	return gc_probes_add_exceptions(probes, jvm,
					objects.narrow_classes ? (class - objects.class_base) >>
									 objects.class_shift
							       : class,
					fault);
}

int direct_buffers_update(struct direct_buffers *direct, struct gc_probes *probes,
			  const struct jvm *jvm, struct fault *fault)
{
	if (!direct->deadline_ns)
		return 0;
	if (!direct->safepoint_began_ns && clock_ns(CLOCK_MONOTONIC) > direct->deadline_ns) {
		gc_probes_remove_exceptions(probes);
		direct->deadline_ns = 0;
		direct->is_probed = direct->has_failed = false;
		return 0;
	}
	if (direct->is_probed)
		return 0;

	int error = probe_errors(probes, jvm, fault);
	bool is_news = error && !direct->has_failed && !process_is_exiting(&jvm->process);

	direct->is_probed = !error;
	direct->has_failed = error;
	return is_news ? error : 0;
}
