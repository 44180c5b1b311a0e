/* SPDX-License-Identifier: MIT */
/* The JVM's -XX flags, read from its memory. */
#pragma once

#include "model/events/observation.h"
#include "user/hotspot/vmstructs.h"

enum flag_type {
	FLAG_BOOL,
	FLAG_INT,
	FLAG_UINT,
	FLAG_INTX,
	FLAG_UINTX,
	FLAG_UINT64,
	FLAG_SIZE,
	FLAG_DOUBLE,
	FLAG_STRING,
	FLAG_STRING_LIST,
	FLAG_TYPES,
};

struct flag {
	uint64_t name_hash;
	uint64_t name; /* in the JVM */
	uint64_t address;
	enum flag_type type;
	uint32_t bits; /* the origin is in the lowest four */
};

struct flags {
	struct memory *memory;
	struct flag *list;
	size_t count;
};

int flags_read(struct flags *flags, const struct vmstructs *vmstructs);
void flags_free(struct flags *flags);

/* A boolean or whole number as it is now. UNKNOWN if this JDK lacks it, or it is negative. */
int64_t flags_number(const struct flags *flags, const char *name);

/* Empty if this JDK lacks it. */
void flags_string(const struct flags *flags, const char *name, char *to, size_t size);

void flags_describe(const struct flags *flags, const struct flag *flag, struct setting *setting);
bool flags_is_changed(const struct flag *flag);
