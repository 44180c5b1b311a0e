/* SPDX-License-Identifier: MIT */
/* A row of top's thread list: one thread, or the sum of a thread pool. */
#pragma once

#include "model/events/sample.h"

struct thread_row {
	struct thread_sample thread;
	int64_t jdk;
};
