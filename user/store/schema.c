// SPDX-License-Identifier: MIT
#include "user/store/schema.h"

/* Fields and records may be appended. None may be removed, moved or given another guess. */

#define AT(member) offsetof(struct observation, member)
#define ROW(...)                                                                                   \
	{                                                                                          \
		__VA_ARGS__                                                                        \
	}
#define NUMBER(member) ROW(AT(member))
#define LIKE(member, guess, other) ROW(AT(member), 0, SLOT_NUMBER, GUESS_##guess, AT(other))
#define BOOL(member) ROW(AT(member), 2, SLOT_BOOL)
#define ENUM(member, count) ROW(AT(member), count, SLOT_ENUM)
#define TEXT(member) ROW(AT(member), sizeof(((struct observation *)0)->member), SLOT_TEXT)
#define BITS(member, other) ROW(AT(member), 0, SLOT_BITS, GUESS_PREVIOUS, AT(other))
#define STAMP NUMBER(uptime_ns), ROW(AT(time_ns), 0, SLOT_CLOCK, GUESS_SAME_DELTA, AT(uptime_ns))

/* NOLINTBEGIN(bugprone-macro-parentheses): these take the names of members. */
#define SPACES(spaces, guess, other)                                                               \
	NUMBER(spaces.eden), LIKE(spaces.survivor, guess, other.survivor),                         \
		LIKE(spaces.old, guess, other.old),                                                \
		LIKE(spaces.metaspace, guess, other.metaspace),                                    \
		LIKE(spaces.humongous, guess, other.humongous), NUMBER(spaces.free),               \
		LIKE(spaces.heap, SUM, spaces)
#define AGE(ages, other, age, shift) LIKE(ages.bytes[age], PREVIOUS, other.bytes[(age) - (shift)])
#define AGE_TABLE(ages, other, s)                                                                  \
	BOOL(ages.known), AGE(ages, other, 1, 0), AGE(ages, other, 2, s), AGE(ages, other, 3, s),  \
		AGE(ages, other, 4, s), AGE(ages, other, 5, s), AGE(ages, other, 6, s),            \
		AGE(ages, other, 7, s), AGE(ages, other, 8, s), AGE(ages, other, 9, s),            \
		AGE(ages, other, 10, s), AGE(ages, other, 11, s), AGE(ages, other, 12, s),         \
		AGE(ages, other, 13, s), AGE(ages, other, 14, s), AGE(ages, other, 15, s)
#define AVERAGE(average)                                                                           \
	BOOL(average.known), BITS(average.count, gc.average_after.count),                          \
		BITS(average.weight, gc.average_after.weight),                                     \
		BITS(average.padding, gc.average_after.padding),                                   \
		BITS(average.mean, gc.average_after.mean),                                         \
		BITS(average.deviation, gc.average_after.deviation),                               \
		BITS(average.padded, gc.average_after.padded)
#define AMOUNT(amount) NUMBER(amount.objects), NUMBER(amount.bytes)
#define YOUNG_STATE(state)                                                                         \
	SPACES(state.used, PREVIOUS, state.used), NUMBER(state.eden_limit), NUMBER(state.pinned),  \
		NUMBER(state.survivor_limit), NUMBER(state.threshold),                             \
		NUMBER(state.padded_average)
#define COHORT(i)                                                                                  \
	NUMBER(live_set.cohorts[i].from_ns), NUMBER(live_set.cohorts[i].to_ns),                    \
		NUMBER(live_set.cohorts[i].promoted), NUMBER(live_set.cohorts[i].alive),           \
		NUMBER(live_set.cohorts[i].evacuated)
#define REGIONS(i) NUMBER(live_set.regions[i])
#define FOUR(field, i) field(i), field((i) + 1), field((i) + 2), field((i) + 3)
#define SAMPLED(spaces) SPACES(sample.occupancy.spaces, PREVIOUS, sample.occupancy.spaces)
/* NOLINTEND(bugprone-macro-parentheses) */

static const struct slot jvm[] = {
	STAMP,
	NUMBER(jvm.pid),
	NUMBER(jvm.jdk),
	ENUM(jvm.collector, COLLECTORS),
	ENUM(jvm.origin, ORIGINS),
	TEXT(jvm.version),
	TEXT(jvm.attach),
	TEXT(jvm.main),
	TEXT(jvm.blind_to),
	TEXT(jvm.remark),
	TEXT(jvm.place.user),
	TEXT(jvm.place.unit),
	TEXT(jvm.place.container),
	TEXT(jvm.place.namespace),
	TEXT(jvm.place.pod),
	BOOL(jvm.from_start),
	NUMBER(jvm.max_heap),
	NUMBER(jvm.region),
	NUMBER(jvm.max_threshold),
	NUMBER(jvm.target_survivor_percent),
	NUMBER(jvm.average_weight),
	NUMBER(jvm.average_padding),
	NUMBER(jvm.pretenure),
	NUMBER(jvm.adaptive),
	NUMBER(jvm.full_after_young),
	BOOL(jvm.never_tenure),
	NUMBER(jvm.survivor_ratio),
	NUMBER(jvm.unseen_events),
	NUMBER(jvm.paces),
};

static const struct slot gc[] = {
	STAMP,
	NUMBER(gc.pause_ns),
	LIKE(gc.duration_ns, CURRENT, gc.pause_ns),
	SPACES(gc.before, PREVIOUS, gc.after),
	NUMBER(gc.after.eden),
	NUMBER(gc.after.survivor),
	LIKE(gc.after.old, CURRENT, gc.before.old),
	LIKE(gc.after.metaspace, CURRENT, gc.before.metaspace),
	NUMBER(gc.after.humongous),
	NUMBER(gc.after.free),
	LIKE(gc.after.heap, SUM, gc.after),
	{ AT(gc.promoted), 0, SLOT_NUMBER, GUESS_GROWTH },
	NUMBER(gc.threshold),
	AGE_TABLE(gc.ages, gc.ages, 1),
	AVERAGE(gc.average_after),
	AVERAGE(gc.average_before),
	ENUM(gc.kind, GC_KINDS),
	ENUM(gc.outcome, OUTCOME_REFUSED + 1),
	BOOL(gc.follows),
	BOOL(gc.concurrent_mode_failure),
	TEXT(gc.cause),
	TEXT(gc.phase),
	TEXT(gc.operation),
	SPACES(gc.capacity, PREVIOUS, gc.capacity),
	NUMBER(gc.next_survivor),
	NUMBER(gc.old_max),
	NUMBER(gc.old_largest_free),
	NUMBER(gc.grain),
	NUMBER(gc.promoted_by_age),
	NUMBER(gc.failed_bytes),
	NUMBER(gc.failed_objects),
	BOOL(gc.ages_sampled),
	LIKE(gc.old_capacity_before, PREVIOUS, gc.capacity.old),
	NUMBER(gc.to_space_before),
	NUMBER(gc.desired_survivor),
	AGE_TABLE(gc.ages_before, gc.ages, 0),
	BOOL(gc.pinned),
	ENUM(gc.generation, GENERATIONS),
	NUMBER(gc.paced_ns),
	NUMBER(gc.peak),
	ENUM(gc.look, LOOK_OUTCOMES),
};

static const struct slot safepoint[] = {
	STAMP,
	TEXT(safepoint.operation),
	NUMBER(safepoint.reach_ns),
	NUMBER(safepoint.stopped_ns),
	NUMBER(safepoint.gc_ns),
};

static const struct slot stall[] = {
	STAMP,
	NUMBER(stall.stalled_ns),
	NUMBER(stall.tid),
	TEXT(stall.thread),
};

static const struct slot out_of_memory[] = { STAMP, TEXT(out_of_memory.message) };

static const struct slot loss[] = {
	STAMP, NUMBER(loss.events), NUMBER(loss.collections), NUMBER(loss.pause_ns), TEXT(loss.why),
};

static const struct slot thread[] = {
	STAMP,
	NUMBER(thread.tid),
	LIKE(thread.inner_tid, CURRENT, thread.tid),
	ENUM(thread.role, ROLES),
	ENUM(thread.state, STATE_TIMED_WAITING + 1),
	NUMBER(thread.interval_ns),
	NUMBER(thread.cpu_ns),
	NUMBER(thread.total_cpu_ns),
	NUMBER(thread.allocated),
	TEXT(thread.name),
};

static const struct slot sample[] = {
	STAMP,
	NUMBER(sample.interval_ns),
	SAMPLED(used),
	SAMPLED(capacity),
	SAMPLED(max),
	NUMBER(sample.resident),
	NUMBER(sample.resident_heap),
	NUMBER(sample.swapped),
	NUMBER(sample.major_faults),
	NUMBER(sample.threads),
	NUMBER(sample.cpu_ns[ROLE_APP]),
	NUMBER(sample.cpu_ns[ROLE_GC]),
	NUMBER(sample.cpu_ns[ROLE_JIT]),
	NUMBER(sample.cpu_ns[ROLE_VM]),
	NUMBER(sample.limits.memory_limit),
	NUMBER(sample.limits.memory_charged),
	NUMBER(sample.limits.oom_kills),
	{ AT(sample.limits.cpu_quota), 0, SLOT_MILLI },
	NUMBER(sample.limits.periods),
	NUMBER(sample.limits.throttled_periods),
	NUMBER(sample.limits.throttled_ns),
	NUMBER(sample.classes),
};

static const struct slot share[] = {
	STAMP,
	ENUM(share.kind, SHARE_KINDS),
	NUMBER(share.tid),
	NUMBER(share.bytes),
	NUMBER(share.objects),
	NUMBER(share.largest),
	TEXT(share.name),
};

static const struct slot reading[] = {
	STAMP,
	ENUM(reading.method, METHODS),
	NUMBER(reading.interval_ns),
	NUMBER(reading.bytes),
	NUMBER(reading.filler),
	NUMBER(reading.samples),
	NUMBER(reading.lost),
	BOOL(reading.may_miss),
};

static const struct slot flag[] = {
	STAMP,
	TEXT(flag.name),
	TEXT(flag.value),
	ENUM(flag.origin, FLAG_ORIGINS),
};

static const struct slot end[] = {
	STAMP,
	ENUM(end.kind, ENDINGS),
	NUMBER(end.status),
	BOOL(end.crashed),
	BOOL(end.out_of_memory),
	TEXT(end.error_file),
};

static const struct slot dump[] = { STAMP, ENUM(trigger, TRIGGERS) };

static const struct slot call[] = { STAMP,
				    NUMBER(call.depth),
				    NUMBER(call.line),
				    NUMBER(call.samples),
				    NUMBER(call.bytes),
				    ENUM(call.kind, FRAME_KINDS),
				    ENUM(call.profile, PROFILES),
				    TEXT(call.name),
				    NUMBER(call.estimated),
				    ENUM(call.part, MEMORY_PARTS) };

static const struct slot heap_class[] = {
	STAMP,
	AMOUNT(heap_class.reachable),
	AMOUNT(heap_class.weak),
	AMOUNT(heap_class.finalizable),
	NUMBER(heap_class.retained),
	TEXT(heap_class.name),
};

static const struct slot holder[] = {
	STAMP,
	AMOUNT(holder.retained),
	NUMBER(holder.instances),
	BOOL(holder.is_minor),
	TEXT(holder.class),
	TEXT(holder.path),
};

static const struct slot heap[] = {
	STAMP,
	AMOUNT(heap.reachable),
	AMOUNT(heap.weak),
	AMOUNT(heap.finalizable),
	NUMBER(heap.soft_bytes),
	NUMBER(heap.unreachable_bytes),
	NUMBER(heap.parts),
	ENUM(heap.reading.quality, HEAP_PARTIAL + 1),
	NUMBER(heap.reading.used),
	NUMBER(heap.reading.duration_ns),
	NUMBER(heap.reading.tries),
	NUMBER(heap.reading.collections),
	NUMBER(heap.reading.unresolved),
	NUMBER(heap.reading.conservative_threads),
	TEXT(heap.reading.why),
};

static const struct slot lookahead[] = {
	STAMP,
	YOUNG_STATE(lookahead.traced),
	YOUNG_STATE(lookahead.latest),
	NUMBER(lookahead.duration_ns),
	NUMBER(lookahead.cpu_ns),
	NUMBER(lookahead.live_eden[0]),
	NUMBER(lookahead.live_eden[1]),
	NUMBER(lookahead.live_eden[2]),
	NUMBER(lookahead.live_eden[3]),
	NUMBER(lookahead.live_eden[4]),
	NUMBER(lookahead.live_eden[5]),
	NUMBER(lookahead.live_eden[6]),
	NUMBER(lookahead.live_eden[7]),
	AGE_TABLE(lookahead.live_survivors, lookahead.live_survivors, 0),
	NUMBER(lookahead.error),
	BOOL(lookahead.is_lower_bound),
	NUMBER(lookahead.held.bytes),
	TEXT(lookahead.held.path),
};

static const struct slot live_set[] = {
	STAMP,
	NUMBER(live_set.traced_ns),
	NUMBER(live_set.duration_ns),
	NUMBER(live_set.cpu_ns),
	BOOL(live_set.is_partial),
	TEXT(live_set.why),
	NUMBER(live_set.young),
	NUMBER(live_set.old),
	NUMBER(live_set.humongous),
	NUMBER(live_set.soft),
	NUMBER(live_set.used),
	FOUR(COHORT, 0),
	FOUR(COHORT, 4),
	FOUR(COHORT, 8),
	FOUR(COHORT, 12),
	FOUR(COHORT, 16),
	FOUR(COHORT, 20),
	FOUR(REGIONS, 0),
	FOUR(REGIONS, 4),
	FOUR(REGIONS, 8),
	FOUR(REGIONS, 12),
	FOUR(REGIONS, 16),
	NUMBER(live_set.humongous_objects),
	NUMBER(live_set.largest_humongous),
};

/* NMT's categories are left out: the readings that are recorded do not have them. */
static const struct slot memory[] = {
	STAMP,
	NUMBER(memory.resident),
	NUMBER(memory.parts[PART_HEAP]),
	NUMBER(memory.parts[PART_METASPACE]),
	NUMBER(memory.parts[PART_CODE]),
	NUMBER(memory.parts[PART_GC]),
	NUMBER(memory.parts[PART_STACKS]),
	NUMBER(memory.parts[PART_MALLOC_USED]),
	NUMBER(memory.parts[PART_MALLOC_FREE]),
	NUMBER(memory.parts[PART_FILES]),
	NUMBER(memory.parts[PART_OTHER]),
	NUMBER(memory.swapped),
	NUMBER(memory.threads),
	NUMBER(memory.classes),
	NUMBER(memory.heap_used),
	NUMBER(memory.heap_committed),
	NUMBER(memory.heap_max),
	NUMBER(memory.stacks_reserved),
	NUMBER(memory.container.limit),
	NUMBER(memory.container.charged),
	NUMBER(memory.container.anonymous),
	NUMBER(memory.container.page_cache),
	NUMBER(memory.container.tmpfs),
	NUMBER(memory.container.kernel),
	NUMBER(memory.container.own_tmpfs),
	NUMBER(memory.container.others),
	NUMBER(memory.container.other_processes),
	NUMBER(memory.owners.direct.bytes),
	NUMBER(memory.owners.direct.count),
	NUMBER(memory.owners.direct.limit),
	NUMBER(memory.owners.netty.copies),
	NUMBER(memory.owners.netty.bytes),
	NUMBER(memory.owners.netty.limited_bytes),
	NUMBER(memory.owners.netty.limit),
	NUMBER(memory.malloc.arenas),
	NUMBER(memory.malloc.arena_limit),
	NUMBER(memory.malloc.mmapped),
	NUMBER(memory.malloc.used),
	NUMBER(memory.malloc.free),
	NUMBER(memory.malloc.allocated),
	NUMBER(memory.malloc.retained),
	NUMBER(memory.malloc.trimmable),
	NUMBER(memory.malloc.in_extra_arenas),
	BOOL(memory.malloc.is_estimate),
	ENUM(memory.malloc.allocator, ALLOCATOR_COUNT),
	TEXT(memory.remark),
};

#define SCHEMA(type, slots) ROW(OBSERVED_##type, slots, COUNT(slots))

const struct schema schemas[SCHEMAS] = {
	SCHEMA(JVM, jvm),
	SCHEMA(GC, gc),
	SCHEMA(SAFEPOINT, safepoint),
	SCHEMA(STALL, stall),
	SCHEMA(OUT_OF_MEMORY, out_of_memory),
	SCHEMA(LOSS, loss),
	SCHEMA(THREAD, thread),
	SCHEMA(SAMPLE, sample),
	SCHEMA(SHARE, share),
	SCHEMA(READING, reading),
	SCHEMA(FLAG, flag),
	SCHEMA(END, end),
	SCHEMA(TRIGGER, dump),
	[SCHEMA_JVM_REPEAT] = SCHEMA(JVM, jvm),
	SCHEMA(CALL, call),
	SCHEMA(HEAP_CLASS, heap_class),
	SCHEMA(HOLDER, holder),
	SCHEMA(HEAP, heap),
	SCHEMA(LOOKAHEAD, lookahead),
	SCHEMA(LIVE_SET, live_set),
	SCHEMA(MEMORY, memory),
};
