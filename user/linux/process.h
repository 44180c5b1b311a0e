/* SPDX-License-Identifier: MIT */
/* One process, pinned against pid reuse. */
#pragma once

#include <stdbool.h>
#include <stddef.h>
#include <stdint.h>

#include "user/linux/memory.h"
#include "user/util/fault.h"

struct process {
	struct memory memory;
	pid_t pid;
	int pidfd;     /* readable once the process has ended */
	int directory; /* its folder in /proc */
};

struct process_stat {
	char name[64];
	char state;
	int64_t threads;
	int64_t age_ns;
	int64_t major_faults;
	int64_t wait_status; /* of a zombie that we may read; else UNKNOWN */
};

/* Sizes are bytes. */
struct process_status {
	int64_t uid;
	int64_t resident; /* a page that is mapped twice counts twice */
	/* Three parts of that */
	int64_t anonymous;
	int64_t shared;
	int64_t huge; /* hugetlbfs pages, which VmRSS leaves out */

	int64_t swapped;
	int64_t threads;
	bool is_being_killed;
	pid_t inner_pid; /* in its own pid namespace */
	bool nested;	 /* in a pid namespace below ours */
};

/* A thread's id stands for its process. Close the process even when this fails. */
int process_open(struct process *process, pid_t pid, struct fault *fault);
void process_close(struct process *process);
bool process_ended(const struct process *process);
/* Whether the kernel is freeing its memory, which takes seconds for a large heap. */
bool process_is_exiting(const struct process *process);
int process_stat(const struct process *process, struct process_stat *stat);
void process_status(const struct process *process, struct process_status *status);

/* An O_PATH descriptor for a path that cannot lead out of a process's root; or -1, with errno. */
int process_find_file(int root, const char *path, bool follows_links);

/* Without hugetlbfs pages. Several times cheaper than process_status(). */
int64_t process_resident(const struct process *process);

/* From the text of a `status` file: the id in the innermost pid namespace. */
pid_t process_inner_id(const char *status);

/* Of all its threads, dead ones too. */
int64_t process_cpu_ns(const struct process *process);
