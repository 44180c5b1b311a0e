/* SPDX-License-Identifier: MIT */
/* Numbers in a class's static fields. Each read starts from the class, as its objects may move. */
#pragma once

#include "user/heap/references.h"

struct static_fields {
	const struct references *references;
	int64_t klass_offset; /* in a mirror */
	/* Learned from the first AtomicLong */
	uint64_t atomic_class;
	int64_t value_offset;
	bool met_moving; /* a read gave STATIC_MOVING; the caller clears this */
};

/* A `long`, or an AtomicLong. */
struct static_number {
	uint64_t klass; /* 0: not found */
	int64_t offset;
	bool is_atomic;
	uint64_t last_at; /* where the value was, the last time that no collection was running */
};

enum static_result {
	STATIC_READ,
	STATIC_NULL,
	STATIC_MOVING,	  /* a collection may be moving it */
	STATIC_UNREADABLE /* as after its class was unloaded */
};

void static_fields_init(struct static_fields *fields, const struct references *references);

/* `names` has one name, or two joined by '|'. Leaves `klass` 0 if the class declares neither. */
struct static_number static_fields_find(const struct static_fields *fields, uint64_t klass,
					const char *names, bool is_atomic);

/* Sets `value`, which is UNKNOWN unless it was read and is plausible. */
enum static_result static_fields_read(struct static_fields *fields, struct static_number *number,
				      int64_t *value);
