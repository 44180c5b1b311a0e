/* SPDX-License-Identifier: MIT */
/* Turns the words of one thread or stack chunk into roots. */
#pragma once

#include "user/linux/pagemap.h"
#include "user/tracer/class_table.h"
#include "user/tracer/heap_moves.h"
#include "user/unwind/frame_maps.h"

struct root_scan {
	const struct jvm *jvm;
	const struct references *references;
	const struct class_table *classes;
	const struct heap_ranges *ranges;
	struct frame_maps *maps;
	void (*found)(void *context, struct root root);
	void *context;
	const struct jgc_stack *stack;
	struct stack_colours colours;
	struct root root;  /* the kind, thread and frame of what is found next */
	uint64_t frame_sp; /* of the frame that owns the words; 0 outside a thread's stack */
	int64_t guesses;   /* that were accepted */
	bool trusts_new;   /* any word that leads into young beyond `used` is a root */
	const struct pagemap *swap; /* or NULL */
};

/* Whether that is in use, and not in swap. */
bool root_scan_can_read(const struct root_scan *scan, uint64_t address, size_t bytes);

/* `scope` is added to the root's frame. */

/* A reference of `size` bytes, or null. */
void root_scan_reference(struct root_scan *scan, uint64_t value, int size, int scope);
/* A wide reference, or a word that does not point into the heap. */
void root_scan_handle(struct root_scan *scan, uint64_t word);
/* A word that may hold anything: it counts if it, or a half of it, leads to an object's header. */
void root_scan_guess(struct root_scan *scan, uint64_t word, int scope);
/* Likewise, the words of the stack copy in a range. */
void root_scan_guess_range(struct root_scan *scan, uint64_t start, uint64_t end);
