/* SPDX-License-Identifier: MIT */
/* Where paths start: the roots and the values of thread locals, each with its first step. */
#pragma once

#include "model/graph/path_steps.h"

/* An object gets its path from the earliest rank that reaches it. */
enum origin_rank {
	RANK_STATIC,
	RANK_CONTEXT_LOADER,
	RANK_THREAD_LOCAL,
	RANK_JNI_GLOBAL,
	RANK_LOCAL,
	RANK_THREAD,
	RANK_LIBRARY_LOCAL, /* in a method of the JDK, which mostly works for its caller */
	RANK_JNI_LOCAL,
	RANK_VM,
	RANK_UNKNOWN,
};

struct path_origin {
	uint32_t node;
	uint32_t step;
	uint32_t thread; /* or NO_THREAD */
	uint8_t rank;
	bool is_reserved; /* a thread or a permanent loader: no path of an earlier rank crosses it
			   */
	/* Of a local. Outer frames come first: they last from one snapshot to the next. */
	uint16_t callers;
	uint32_t found_as; /* its index before they were sorted */
};

/* In the order of search. Start it zeroed, and free() its items. */
struct path_origins {
	ARRAY(struct path_origin) list;
};

int path_origins_find(struct path_origins *origins, struct path_steps *steps);
