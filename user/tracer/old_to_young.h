/* SPDX-License-Identifier: MIT */
/* Old gen's references into young gen, from the card table and G1's remembered sets. */
#pragma once

#include "user/tracer/class_table.h"
#include "user/tracer/heap_access.h"

struct old_reference {
	uint64_t object; /* that has the slot */
	uint64_t slot;
	uint64_t target;
	float weight; /* 1; or, where cards are sampled, how many references it stands for */
};

struct old_references {
	ARRAY(struct old_reference) list;
	bool is_partial; /* some could not be read, or a sample is likely to have missed them */
};

struct old_to_young;

int old_to_young_open(struct old_to_young **opened, struct references *references,
		      const struct class_table *table, const struct java_classes *classes,
		      struct fault *fault);
void old_to_young_close(struct old_to_young *reader);

/* Replaces `found`, within about that much CPU time. -EAGAIN: the epoch has ended. */
int old_to_young_read(struct old_to_young *reader, struct heap_access *access,
		      const struct heap_ranges *ranges, int64_t budget_ns,
		      struct old_references *found);
