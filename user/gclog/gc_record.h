/* SPDX-License-Identifier: MIT */
/* A collection as a log prints it, and how the sizes that are not printed are derived. */
#pragma once

#include "model/events/observation.h"
#include "user/gclog/tokens.h"

enum region_kind {
	EDEN_REGIONS,
	SURVIVOR_REGIONS,
	OLD_REGIONS,
	HUMONGOUS_REGIONS,
	ARCHIVE_REGIONS,
	REGION_KINDS
};

/* From the description of the heap that some logs print around each collection. */
struct heap_description {
	int64_t heap; /* G1 */
	int64_t survivor;
	int64_t eden_capacity;
	int64_t survivor_capacity;
	int64_t old_capacity;
};

struct gc_record {
	struct stamp stamp;
	int64_t id;
	struct collection gc; /* all but its sizes */
	struct change heap, young, eden, survivor, old, metaspace;
	int64_t regions_before[REGION_KINDS], regions_after[REGION_KINDS];
	int64_t eden_target; /* in regions */
	struct heap_description heap_before, heap_after;
	bool in_heap_after; /* the lines being read describe the heap after the collection */
	bool in_free_lists; /* they are old's statistics; a second set is of the permanent space */
};

/* What a log has shown of its JVM that struct jvm_identity has no field for. */
struct log_layout {
	int64_t old_max;
	int64_t survivor_ratio;
	int64_t region_bound; /* G1: all young sizes so far were multiples of it */
	bool has_failure_lines;
};

/* How a collector's logging differs from the others'. */
struct log_traits {
	bool merges_sizes;    /* of a young collection and the full one after it */
	bool marks_failures;  /* with "--", and logs no scavenge that it refuses */
	bool has_phases_only; /* no line ends a cycle, and a line of its own names the cause */
	bool has_flat_pauses; /* no collection runs inside another pause */
};

const struct log_traits *log_traits_of(const struct jvm_identity *jvm);

/* A log that has not shown its collector yet is read as if it had fixed generations. */
static inline bool may_have_fixed_generations(const struct jvm_identity *jvm)
{
	return !jvm->collector || traits_of(jvm)->has_fixed_generations;
}

void gc_record_init(struct gc_record *record, enum gc_kind kind);

/* Works out record->gc. `last` is the young or full collection before it, or an empty record. */
void gc_record_complete(struct gc_record *record, const struct gc_record *last,
			struct jvm_identity *jvm, struct log_layout *layout);
