/* SPDX-License-Identifier: MIT */
/* A JVM's samples: its spaces, its threads, its resident memory and its cgroup. */
#pragma once

#include "user/collect/memory_reader.h"
#include "user/linux/cgroup.h"
#include "user/linux/exit_status.h"
#include "user/threads/threads.h"

#define ALL_THREADS INT32_MAX

struct process_sampler {
	struct jvm *jvm;
	int most_threads;
	struct threads *threads;
	struct cgroup cgroup;
	struct memory_reader *memory;
	int64_t last_ns;
	int64_t last_cpu_ns;
	int64_t last_gc_ns;
	int64_t last_resident;
	int64_t checked_ns;
	int64_t first_ns;
	struct oom_kills kills;
};

/* Each sample follows its OBSERVED_MEMORY and up to `most_threads` threads: all, or the busiest. */
struct process_sampler *process_sampler_open(struct jvm *jvm, int most_threads);
void process_sampler_close(struct process_sampler *sampler);
void process_sampler_sample(struct process_sampler *sampler, struct sink sink);

/* Cheap: it only samples early on, when resident memory has changed, or after `most_ns`. */
void process_sampler_check(struct process_sampler *sampler, int64_t most_ns, struct sink sink);

/* Once the JVM has ended: whether its cgroup has had an OOM kill since the last sample. */
bool process_sampler_saw_oom_kill(const struct process_sampler *sampler, int64_t wait_status);
