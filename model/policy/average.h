/* SPDX-License-Identifier: MIT */
/* HotSpot's padded average of promotion, bit for bit. */
#pragma once

#include "model/events/collection.h"

void average_sample(struct average *average, int64_t bytes);
