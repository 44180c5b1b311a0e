/* SPDX-License-Identifier: MIT */
/* A collection as a log prints it, and what follows from that. */
#pragma once

#include "model/events/observation.h"
#include "user/gclog/tokens.h"

/* A count of G1's regions. */
struct regions {
	int64_t before;
	int64_t after;
	int64_t target;
};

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
	int64_t eden;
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
	struct regions regions[REGION_KINDS];
	struct heap_description heap_before, heap_after;
};

/* What a log has told of its JVM beyond jvm_facts. */
struct log_layout {
	int64_t old_max;
	int64_t survivor_ratio;
	int64_t region_bound; /* G1: all young sizes so far were multiples of it */
	bool has_failure_lines;
};

void gc_record_init(struct gc_record *record, enum gc_kind kind);

/* Works out record->gc. `last` is the young or full collection before it, or an empty record. */
void gc_record_complete(struct gc_record *record, const struct gc_record *last,
			struct jvm_identity *jvm, struct log_layout *layout);
