/* SPDX-License-Identifier: MIT */
/* HotSpot's padded average of promotion, bit for bit. */
#pragma once

#include <stdbool.h>
#include <stdint.h>

struct average {
	bool known; /* it was read from the JVM, or has had every sample since the JVM's start */
	uint32_t count;
	uint32_t weight; /* percent */
	uint32_t padding;
	float mean;
	float deviation;
	float padded;
};

void average_sample(struct average *average, int64_t bytes);
