/* SPDX-License-Identifier: MIT */
/* A process's threads as the kernel sees them, and their CPU time. */
#pragma once

#include "user/linux/process.h"

/* The kernel's own limit is four million, and a JVM gives up long before this. */
#define MAX_TASKS 200000

struct task {
	pid_t tid;
	pid_t inner_tid; /* in the process's own pid namespace */
	int fd;		 /* of its schedstat, or -1 */
	int64_t cpu_ns;
	int64_t spent_ns; /* between the last two refreshes */
	int idle;	  /* refreshes since it ran */
	void *detail;	  /* the owner's; free()d with the task */
};

struct tasks {
	const struct process *process; /* NULL for a fixed list */
	int folder;
	bool nested;		   /* in a pid namespace below ours */
	int most_fd;		   /* no descriptor this high is kept open */
	struct task *list;	   /* by tid */
	const struct task **inner; /* the same by inner_tid, where nested */
	size_t count;
	bool changed; /* some came or went in the last refresh */
	int64_t refreshes;
	int64_t cpu_ns;	     /* of the process, with its dead threads */
	int64_t unlisted_ns; /* the part of that which no listed thread accounts for */
};

/* With `keep_open`, refreshes are three times as fast, and take a descriptor for each thread. */
int tasks_open(struct tasks *tasks, const struct process *process, bool keep_open);
/* A list that never changes, as of a core file. Takes over the tasks; close it even if it fails. */
int tasks_open_fixed(struct tasks *tasks, struct task *list, size_t count);
void tasks_close(struct tasks *tasks);
int tasks_refresh(struct tasks *tasks);

/* The start of a file in a task's folder. */
ssize_t tasks_read(const struct tasks *tasks, const struct task *task, const char *name, char *text,
		   size_t size);

/* By its id on this host, and by that in the process's own pid namespace. NULL if there is none. */
const struct task *tasks_by_tid(const struct tasks *tasks, pid_t tid);
const struct task *tasks_find(const struct tasks *tasks, pid_t inner_tid);
