/* SPDX-License-Identifier: MIT */
/* Reading the heap within one epoch, without paging in what is swapped out. */
#pragma once

#include <stdatomic.h>

#include "user/linux/pagemap.h"
#include "user/tracer/heap_moves.h"

#define MOST_ACCESS_PIECES 512

/* Any thread may read through it. */
struct heap_access {
	const struct jvm *jvm;
	struct heap_moves *moves;
	struct heap_epoch epoch;
	struct pagemap pages; /* open once the JVM has something in swap */
	_Atomic bool met_swap;
	_Atomic bool met_hole;
	bool defers_check; /* reads leave the epoch to a later check */
};

void heap_access_init(struct heap_access *access, const struct jvm *jvm, struct heap_moves *moves);
void heap_access_close(struct heap_access *access);

/* While no thread reads. */
void heap_access_notice_swap(struct heap_access *access);

bool heap_access_holds(const struct heap_access *access);

/* As memory_read_pieces(). -EAGAIN: the epoch has ended. */
int heap_access_read_pieces(struct heap_access *access, struct iovec *local,
			    const struct iovec *remote, size_t count);

/* Of an object that is known to be there. -EAGAIN likewise, or -EFAULT. */
int heap_access_read(struct heap_access *access, uint64_t address, void *to, size_t bytes);
