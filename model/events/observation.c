// SPDX-License-Identifier: MIT
#include "model/events/observation.h"

#include "model/text.h"

#include <math.h>
#include <stddef.h>

const struct spaces unknown_spaces = {
	UNKNOWN, UNKNOWN, UNKNOWN, UNKNOWN, UNKNOWN, UNKNOWN, UNKNOWN
};

const struct limits no_limits = { UNKNOWN, UNKNOWN, UNKNOWN, NAN, UNKNOWN, UNKNOWN, UNKNOWN };

void jvm_identity_init(struct jvm_identity *jvm)
{
	*jvm = (struct jvm_identity){
		.pid = UNKNOWN,
		.jdk = UNKNOWN,
		.max_heap = UNKNOWN,
		.region = UNKNOWN,
		.max_threshold = UNKNOWN,
		.target_survivor_percent = UNKNOWN,
		.average_weight = UNKNOWN,
		.average_padding = UNKNOWN,
		.pretenure = UNKNOWN,
		.survivor_ratio = UNKNOWN,
		.adaptive = UNKNOWN,
		.full_after_young = UNKNOWN,
		.paces = UNKNOWN,
	};
}

void collection_init(struct collection *gc, enum gc_kind kind)
{
	*gc = (struct collection){
		.kind = kind,
		.pause_ns = UNKNOWN,
		.duration_ns = UNKNOWN,
		.paced_ns = UNKNOWN,
		.peak = UNKNOWN,
		.before = unknown_spaces,
		.after = unknown_spaces,
		.capacity = unknown_spaces,
		.next_survivor = UNKNOWN,
		.old_max = UNKNOWN,
		.old_largest_free = UNKNOWN,
		.promoted = UNKNOWN,
		.promoted_by_age = UNKNOWN,
		.failed_bytes = UNKNOWN,
		.failed_objects = UNKNOWN,
		.threshold = UNKNOWN,
		.number = UNKNOWN,
		.full_number = UNKNOWN,
		.old_capacity_before = UNKNOWN,
		.to_space_before = UNKNOWN,
		.desired_survivor = UNKNOWN,
	};
}

void live_set_fail(struct live_set *set, const char *why, int64_t traced_ns)
{
	*set = (struct live_set){ traced_ns, UNKNOWN, UNKNOWN, .is_partial = true };
	set->young = set->old = set->humongous = set->soft = set->used = UNKNOWN;
	set->humongous_objects = set->largest_humongous = UNKNOWN;
	TEXT_COPY(set->why, why);
}

const char *const origin_names[] = { "usdt",	 "uprobe", "counters", "log",
				     "scenario", "memory", "core",     "hprof" };
const char *const heap_quality_names[] = { "exact", "concurrent", "partial" };

const char *const gc_kind_names[] = { "young", "mixed", "full", "pause", "cycle" };

const char *const gc_outcome_names[] = { NULL, "ok", "failed", "refused" };

const char *const generation_names[] = { NULL, "young", "old", "all" };

const char *const ending_names[] = { NULL,	   "running", "exit",	"signal",
				     "oom_killed", "gone",    "cut_off" };

const char *const trigger_names[] = { "signal", "promotion_failure", "long_pause", "out_of_memory",
				      "death" };

bool ending_is_death(const struct ending *ending)
{
	if (ending->crashed || ending->out_of_memory)
		return true;
	/* After SIGHUP, SIGINT or SIGTERM, a JVM shuts down and exits with 128 + the signal. */
	if (ending->kind == ENDING_EXITED)
		return ending->status && ending->status != 129 && ending->status != 130 &&
		       ending->status != 143;
	return ending->kind == ENDING_SIGNALLED || ending->kind == ENDING_OOM_KILLED ||
	       ending->kind == ENDING_GONE;
}

const char *const thread_role_names[] = { "app", "gc", "jit", "vm" };

const char *const thread_state_names[] = { NULL, "runnable", "blocked", "waiting",
					   "timed_waiting" };

enum generation gc_generation(const struct jvm_identity *jvm, const struct collection *gc)
{
	if (!gc_kind_is_concurrent(gc->kind))
		return gc->kind == GC_YOUNG ? GENERATION_YOUNG : GENERATION_BOTH;
	return traits_of(jvm)->copies_young ? GENERATION_OLD : gc->generation;
}

bool gc_collects_all_of_old(const struct jvm_identity *jvm, const struct collection *gc)
{
	if (gc->kind != GC_CYCLE)
		return gc->kind == GC_FULL;
	if (traits_of(jvm)->copies_young)
		return true;
	/* Only a heap with generations has an eden. */
	return gc->generation ? gc->generation == GENERATION_BOTH : !known(gc->after.eden);
}

int64_t ages_from(const struct age_table *ages, int64_t age)
{
	int64_t sum = 0;

	if (!ages->known || !known(age))
		return UNKNOWN;
	for (age = max64(age, 1); age < AGES; age++)
		sum += ages->bytes[age];
	return sum;
}

int64_t gc_survivor_limit(const struct jvm_identity *jvm, const struct collection *gc)
{
	/* G1 commits only the survivor regions in use; their limit shows in the desired size. */
	if (!traits_of(jvm)->shares_regions)
		return gc->capacity.survivor;
	return known(gc->desired_survivor) && jvm->target_survivor_percent > 0
		       ? plausible(gc->desired_survivor * 100 / jvm->target_survivor_percent)
		       : UNKNOWN;
}

int64_t gc_headroom(const struct jvm_identity *jvm, const struct collection *gc)
{
	/* G1's old may take any region, so it shares its room with the survivors. */
	if (traits_of(jvm)->shares_regions)
		return known_excess(known_or(jvm->max_heap, gc->capacity.heap), gc->after.heap);
	if (!traits_of(jvm)->copies_young)
		return known_excess(jvm->max_heap, gc->after.heap);
	return known_excess(known_or(gc->old_max, gc->capacity.old), gc->after.old);
}

const char *path_step(char step[PATH_BYTES], const char *path)
{
	const char *end = strchrnul(path, PATH_SEPARATOR);

	text_copy(step, min64(end - path + 1, PATH_BYTES), path);
	return *end ? end + 1 : end;
}
