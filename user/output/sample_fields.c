// SPDX-License-Identifier: MIT
#include "user/output/sample_fields.h"

#include "model/policy/release.h"
#include "user/output/field_macros.h"
#include "user/output/gc_fields.h"
#include "user/util/text.h"

#define GAUGE(of) ((struct gauge){ #of, spaces->used.of, spaces->capacity.of, spaces->max.of })

int space_gauges(struct gauge gauges[MOST_GAUGES], const struct jvm_identity *jvm,
		 const struct occupancy *spaces, bool with_heap)
{
	bool has_spaces = traits_of(jvm)->copies_young;
	int count = 0;

	if (has_spaces) {
		gauges[count++] = GAUGE(eden);
		gauges[count++] = GAUGE(survivor);
		gauges[count++] = GAUGE(old);
	}
	if (with_heap || !has_spaces)
		gauges[count++] = GAUGE(heap);
	gauges[count++] = GAUGE(metaspace);
	return count;
}

/* As that release's jstack writes it. */
static struct label label_nid(int64_t tid, int64_t jdk)
{
	struct label label = { "" };

	if (known(tid))
		TEXT_ADD(label.text, release_has(jdk, NID_IS_HEX) ? "0x%x" : "%d", (int)tid);
	return label;
}

GETTER(nid, struct thread_row, label, label_nid(at->thread.inner_tid, at->jdk))
GETTER(role_word, enum thread_role, pointer, thread_role_names[*at])
GETTER(state_word, enum thread_state, pointer, thread_state_names[*at])
GETTER(thread_cpu, struct thread_sample, real, percentage(at->cpu_ns, at->interval_ns))
GETTER(thread_rate, struct thread_sample, number, per_second(at->allocated, at->interval_ns))
GETTER(role_cpu, int64_t, real, percentage(*at, ((const struct sample *)row.parts[0])->interval_ns))

const struct field thread_fields[] = {
	{ "tid", UNIT_ID, MEMBER(thread_sample, tid),
	  COLUMN("TID", 7, "the thread's id on this host") },
	{ "nid", UNIT_LABEL, .get = nid, COLUMN("NID", -8, "its id as jstack writes it") },
	{ "cpu", UNIT_PERCENT, .get = thread_cpu,
	  COLUMN("CPU%", 5, "of one core, over the interval") },
	{ "cpu_total_ns", UNIT_NS, MEMBER(thread_sample, total_cpu_ns),
	  COLUMN("TIME", 5, "CPU time since it started"), .optional = true },
	{ "alloc_rate", UNIT_BYTES, .get = thread_rate,
	  COLUMN("ALLOC/s", 7, "bytes allocated a second") },
	{ "role", UNIT_WORD, MEMBER(thread_sample, role), role_word,
	  COLUMN("ROLE", -4, "app, gc, jit or vm") },
	{ "state", UNIT_WORD, MEMBER(thread_sample, state), state_word,
	  COLUMN("STATE", -13, "of a Java thread, as Thread.getState() has it") },
	{ "name", UNIT_TEXT, MEMBER(thread_sample, name), COLUMN("NAME", REST, "its whole name") },
	{ 0 },
};

const struct field occupancy_fields[] = {
	{ "used", UNIT_OBJECT, MEMBER(occupancy, used), .members = spaces_fields },
	{ "capacity", UNIT_OBJECT, MEMBER(occupancy, capacity), .members = spaces_fields },
	{ "max", UNIT_OBJECT, MEMBER(occupancy, max), .members = spaces_fields },
	{ 0 },
};

const struct field limit_fields[] = {
	{ "memory_limit", UNIT_BYTES, MEMBER(limits, memory_limit) },
	{ "memory_charged", UNIT_BYTES, MEMBER(limits, memory_charged) },
	{ "cpu_quota", UNIT_REAL, MEMBER(limits, cpu_quota) },
	{ "periods", UNIT_COUNT, MEMBER(limits, periods) },
	{ "throttled_periods", UNIT_COUNT, MEMBER(limits, throttled_periods) },
	{ "throttled_ns", UNIT_NS, MEMBER(limits, throttled_ns) },
	{ 0 },
};

static const struct field cpu_fields[] = {
	{ "app", UNIT_PERCENT, MEMBER(sample, cpu_ns[ROLE_APP]), role_cpu },
	{ "gc", UNIT_PERCENT, MEMBER(sample, cpu_ns[ROLE_GC]), role_cpu },
	{ "jit", UNIT_PERCENT, MEMBER(sample, cpu_ns[ROLE_JIT]), role_cpu },
	{ "vm", UNIT_PERCENT, MEMBER(sample, cpu_ns[ROLE_VM]), role_cpu },
	{ 0 },
};

const struct field sample_fields[] = {
	{ "interval_ns", UNIT_NS, OBSERVED(sample.interval_ns) },
	{ "", UNIT_OBJECT, OBSERVED(sample.occupancy), .members = occupancy_fields },
	{ "resident", UNIT_BYTES, OBSERVED(sample.resident) },
	{ "resident_heap", UNIT_BYTES, OBSERVED(sample.resident_heap) },
	{ "swapped", UNIT_BYTES, OBSERVED(sample.swapped) },
	{ "major_faults", UNIT_COUNT, OBSERVED(sample.major_faults) },
	{ "threads", UNIT_COUNT, OBSERVED(sample.threads) },
	{ "classes", UNIT_COUNT, OBSERVED(sample.classes) },
	{ "cpu", UNIT_OBJECT, OBSERVED(sample), .members = cpu_fields },
	{ "", UNIT_OBJECT, OBSERVED(sample.limits), .members = limit_fields },
	{ 0 },
};
