/* SPDX-License-Identifier: MIT */
/* How much of the Java heap is in physical memory. What is committed need never have been touched.
 */
#pragma once

#include "user/jvm/jvm.h"

struct resident {
	int64_t heap;
	int64_t at_resident; /* the process's, when that was measured */
};

/* Measures again only when the process's resident size has moved. Start it zeroed. */
int64_t resident_heap(struct resident *resident, const struct jvm *jvm,
		      const struct process_status *status, int64_t committed);
