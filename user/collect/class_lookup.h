/* SPDX-License-Identifier: MIT */
/* Finds a live JVM's class in a histogram, and reads its name when it is new there. */
#pragma once

#include "model/analysis/class_histogram.h"
#include "user/hotspot/jvm.h"
#include "user/hotspot/klass.h"

_Static_assert(CLASS_NAME_BYTES <= LATE_NAME_BYTES, "a class's name fits its sum");

/* Without `jvm`, a new sum has no name. NULL without memory. */
static inline struct class_tally *class_lookup(struct class_tally **table, const struct jvm *jvm,
					       int64_t group, uint64_t class)
{
	struct tally_key key = { class, group };
	struct class_tally *sum = class_histogram_get(*table, key);

	if (!sum && (sum = class_histogram_add(table, key, "", 0)) && jvm)
		klass_name(&jvm->vmstructs, class, sum->name, CLASS_NAME_BYTES);
	return sum;
}
