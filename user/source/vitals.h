/* SPDX-License-Identifier: MIT */
/* A JVM's samples: its spaces, its threads, its resident memory and its cgroup. */
#pragma once

#include "user/jvm/cgroup.h"
#include "user/jvm/resident.h"
#include "user/jvm/threads.h"

#define ALL_THREADS INT32_MAX

struct vitals {
	struct jvm *jvm;
	int most_threads;
	struct threads *threads;
	struct cgroup cgroup;
	struct resident resident;
	int64_t last_ns;
	int64_t last_cpu_ns;
	int64_t last_gc_ns;
};

/* Each sample comes with up to `most_threads` threads: all of them, or the busiest. */
struct vitals *vitals_open(struct jvm *jvm, int most_threads);
void vitals_close(struct vitals *vitals);
void vitals_sample(struct vitals *vitals, struct sink sink);
