/* SPDX-License-Identifier: MIT */
/* HotSpot's padded averages, bit for bit. */
#pragma once

#include "model/events/collection.h"

static inline struct average average_start(const struct jvm_identity *jvm, bool is_known)
{
	return (struct average){ is_known, 0, (uint32_t)min64(jvm->average_weight, 100),
				 (uint32_t)min64(jvm->average_padding, 100) };
}

/* Of promotion, where a sample of zero leaves the deviation alone. */
void average_sample(struct average *average, int64_t bytes);

void average_add(struct average *average, float sample);
