/* SPDX-License-Identifier: MIT */
/*
 * The sampled blocks of native memory, from their allocation until they are known to be freed. Most
 * are freed at once, so a block's stack is only unwound when it has lasted a while. This does no
 * I/O.
 */
#pragma once

#include "bpf/malloc_probes.h"
#include "model/analysis/call_tree.h"
#include "model/array.h"

#define SETTLING_NS (50 * MILLISECOND)
/* With more, small blocks are thinned out, and those that are kept stand for them. */
#define MOST_BLOCKS 32768

struct malloc_block {
	UT_hash_handle hh; /* until it is freed */
	uint64_t address;
	uint64_t header; /* as in the event */
	uint64_t cookie; /* the same */
	int64_t size;
	enum jgc_block_kind kind;
	bool was_just_resized; /* since it last looked freed */
	double weight;	       /* how many blocks it stands for */
	double bytes;	       /* that all of those have added */
	int64_t allocated_ns;
	int64_t freed_ns;	 /* when it was found to be, or 0 */
	struct jgc_stack *stack; /* until it has a site */
	char thread[16];
	struct call_node *site;
};

/* Start it zeroed. */
struct malloc_blocks {
	struct malloc_block *allocated;	    /* by address */
	ARRAY(struct malloc_block *) young; /* the oldest first */
	ARRAY(struct malloc_block *) settled;
	double least_bytes; /* a block that stands for fewer may be thinned out */
	unsigned short seed[3];
	int64_t lost; /* for lack of memory */
};

bool malloc_blocks_has(const struct malloc_blocks *blocks, uint64_t address);
void malloc_blocks_take(struct malloc_blocks *blocks, const struct jgc_malloc_event *event);

/* For a block that a probe has not seen being freed. */
void malloc_blocks_mark_freed(struct malloc_blocks *blocks, struct malloc_block *block,
			      int64_t now_ns);

/*
 * Calls back for each young block that was allocated before that time and has not been freed. It
 * gives the block its site, or marks it freed.
 */
void malloc_blocks_settle(struct malloc_blocks *blocks, int64_t before_ns,
			  void (*locate)(void *context, struct malloc_block *block), void *context);

void malloc_blocks_free(struct malloc_blocks *blocks);
