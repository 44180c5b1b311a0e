/* SPDX-License-Identifier: MIT */
/* Finds paths from the roots to the old objects that refer into young, or to a fair sample. */
#pragma once

#include "user/tracer/field_search.h"
#include "user/tracer/young_holder.h"

#define SAMPLED_ENTRIES 64

/* The entries from one field of one class. */
struct entry_kind {
	uint32_t class;
	uint32_t slot;
	uint64_t offset;  /* 0 in an array */
	int64_t unplaced; /* the bytes of those that have no path */
	int64_t hits;	  /* those that have one, in a part of the heap that was only sampled */
	double explained; /* the bytes of the unread ones that they stand for */
	bool is_recursive;
};

/* Set the first eight, and the rest to zero. */
struct entry_paths {
	struct field_search *search;
	const struct heap_view *heap;
	const struct young_entry *entries; /* in the order of their objects */
	size_t count;
	int64_t *bytes; /* by entry: what it stands for if it has a path, and else 0 */
	int64_t total;
	const struct young_entry *all; /* that `entries` is a sample of */
	size_t all_count;
	struct graph_object owner; /* an old object that leads to a sought one; or zeroes */
	bool has_sought_owner;
	struct entry_kind kinds[SAMPLED_ENTRIES];
	size_t kind_count;
	bool is_final; /* the search has ended, so any path to an entry's target will do */
};

/* Evenly spaced points in the running sum of some bytes. */
struct sampler {
	int64_t step;
	int64_t until;
};

static inline struct sampler sampler_for(int64_t total, int64_t points)
{
	int64_t step = total / points + 1;

	return (struct sampler){ step, step / 2 };
}

/* What the next item stands for; 0 if it is not in the sample. */
static inline int64_t sampler_take(struct sampler *sampler, int64_t bytes)
{
	if (bytes >= sampler->step)
		return bytes;
	sampler->until -= bytes;
	if (sampler->until >= 0)
		return 0;
	sampler->until += sampler->step;
	return sampler->step;
}

/* -ETIMEDOUT and -ENOENT, as from the search, leave `bytes` as far as they are known. */
int entry_paths_find(struct entry_paths *paths, int64_t deadline_ns);

/* Reads the entry's object, and finds its slot as in a graph. -EFAULT: the reference is gone. */
int entry_paths_read(const struct heap_view *heap, const struct young_entry *entry,
		     struct graph_object *object, uint32_t *slot);

/*
 * Where entries of one field have no path, and more bytes than `held`, it becomes that field; or
 * unknown, if the field is the JDK's, which would say nothing.
 */
void entry_paths_prefer_unplaced(const struct entry_paths *paths, struct held *held);
