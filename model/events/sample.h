/* SPDX-License-Identifier: MIT */
/* What is sampled between collections: occupancy, limits and threads. */
#pragma once

#include "model/events/collection.h"

struct occupancy {
	struct spaces used;
	struct spaces capacity; /* committed */
	struct spaces max;
};

/* A control group's limits, and its running totals. */
struct limits {
	int64_t memory_limit;
	int64_t memory_charged; /* against that limit: all its processes, and their page cache */
	int64_t oom_kills;
	double cpu_quota; /* in cores */
	int64_t periods;
	int64_t throttled_periods;
	int64_t throttled_ns;
};

enum thread_role {
	ROLE_APP,
	ROLE_GC,
	ROLE_JIT,
	ROLE_VM,
	ROLES,
};

enum thread_state {
	STATE_UNKNOWN,
	STATE_RUNNABLE,
	STATE_BLOCKED,
	STATE_WAITING,
	STATE_TIMED_WAITING,
};

/* The JVM between collections, at regular intervals. */
struct sample {
	int64_t interval_ns; /* since the sample before */
	struct occupancy occupancy;
	int64_t resident;
	int64_t resident_heap;
	int64_t swapped;
	int64_t major_faults; /* so far */
	int64_t threads;
	int64_t classes;       /* that are loaded now */
	int64_t cpu_ns[ROLES]; /* in the interval */
	struct limits limits;
};

#define THREAD_NAME_BYTES 512

/* One thread over an interval. The interval's sample follows its threads. */
struct thread_sample {
	int64_t tid;
	int64_t inner_tid; /* as the JVM knows it, in its own pid namespace */
	enum thread_role role;
	enum thread_state state;
	int64_t interval_ns;
	int64_t cpu_ns;
	int64_t total_cpu_ns;
	int64_t allocated;
	char name[THREAD_NAME_BYTES];
};

extern const struct limits no_limits;

/* As in JSON. NULL stands for unknown or none. */
extern const char *const thread_role_names[];
extern const char *const thread_state_names[];
