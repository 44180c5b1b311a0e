/* SPDX-License-Identifier: MIT */
/* The references in the frames that a jdk.internal.vm.StackChunk holds. */
#pragma once

#include "user/tracer/root_scan.h"

/* A copy of one. Positions are in words of its stack. */
struct stack_chunk {
	uint64_t address; /* of its stack */
	const char *stack;
	int64_t size;
	int64_t sp;
	int64_t bottom;	       /* where its frames end, and the last one's arguments start */
	int64_t locks;	       /* the length of the lock stack at its start */
	const uint8_t *bitmap; /* NULL until a collector has built it */
	struct stack_colours colours;
};

/* False for an empty chunk, and for one whose fields make no sense. */
bool stack_chunks_parse(struct stack_chunk *chunk, const struct root_scan *scan, uint64_t address,
			const char *bytes, size_t size);

/* These two report its references. The first reads nothing from the JVM, and uses no cache. */
void stack_chunks_scan_bitmap(struct root_scan *scan, const struct stack_chunk *chunk);
void stack_chunks_scan_frames(struct root_scan *scan, const struct stack_chunk *chunk);
