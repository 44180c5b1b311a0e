/* SPDX-License-Identifier: MIT */
/* A heap in the terms of a container: its memory limit, and the heap's share of that. */
#pragma once

#include "model/tune/workload.h"

struct container_plan {
	int64_t limit;	 /* or UNKNOWN */
	bool is_of_host; /* there is no limit, and `limit` is the host's memory */
	/* They replace -Xmx, and -Xms where that is equal. Else the JVM takes no share of a limit.
	 */
	bool has_shares;
	struct ram_flags shares;
	/* What the JVM would pick under that limit, if it is not the run's collector; else 0. */
	enum collector picked;
};

/* The memory limit that a heap of this size needs, or UNKNOWN if the source shows only the heap. */
int64_t container_need(const struct workload *workload, int64_t heap);

/* The largest heap that needs no more than `limit`: 0 if there is none, or UNKNOWN. */
int64_t container_largest_heap(const struct workload *workload, int64_t limit);

/* The memory that the run's percentages were of, or would have been; or UNKNOWN. */
int64_t container_memory(const struct workload *workload);

/* Whether the JVM chose Serial by itself, for want of CPUs or memory. */
bool container_picked_serial(const struct workload *workload);

/* False where that is not known. */
bool container_has_one_cpu(const struct workload *workload);

/* For the heap that `flags` set. An UNKNOWN `limit` is the run's. `asked` changes its shares. */
struct container_plan container_plan(const struct workload *workload, const struct settings *flags,
				     int64_t limit, struct ram_flags asked);

/*
 * Sets the heap's sizes in `changes` as the JVM would, from the shares and the limit that were
 * `asked` for. Returns NULL, or why that cannot be done.
 */
const char *container_size_heap(struct settings *changes, const struct workload *workload,
				int64_t limit, struct ram_flags asked);
