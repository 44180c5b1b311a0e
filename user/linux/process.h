/* SPDX-License-Identifier: MIT */
/* One process, pinned against pid reuse, and its memory, which may hold anything. */
#pragma once

#include <stdbool.h>
#include <stddef.h>
#include <stdint.h>
#include <sys/uio.h>

#include "user/util/fault.h"

struct process {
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
	bool is_being_killed;
	pid_t inner_pid; /* as it knows itself */
	bool nested;	 /* in a pid namespace below ours */
};

/* A thread's id stands for its process. Close the process even when this fails. */
int process_open(struct process *process, pid_t pid, struct fault *fault);
void process_close(struct process *process);
bool process_ended(const struct process *process);
/* It is giving back its memory, which takes seconds if there is much. */
bool process_is_exiting(const struct process *process);
int process_stat(const struct process *process, struct process_stat *stat);
void process_status(const struct process *process, struct process_status *status);

/* An O_PATH descriptor for a path that cannot lead out of a process's root; or -1, with errno. */
int process_find_file(int root, const char *path, bool follows_links);

/* Without hugetlbfs pages. Several times as cheap as the whole status. */
int64_t process_resident(const struct process *process);

/* From the text of a `status` file: the id in the innermost pid namespace. */
pid_t process_inner_id(const char *status);

/* Of all its threads, dead ones too. */
int64_t process_cpu_ns(const struct process *process);

/* Reads all of it, or says no and leaves errno. The JVM runs on, so values may tear. */
bool process_read(const struct process *process, uint64_t address, void *to, size_t size);

/* 0 when it cannot be read, so that a chain of them needs one check, at its end. */
uint64_t process_pointer(const struct process *process, uint64_t address);

/* An unsigned number of `size` bytes, or UNKNOWN. */
int64_t process_number(const struct process *process, uint64_t address, size_t size);

/* Up to 1,024 in one system call. One that cannot be read gets a local length of 0. */
void process_read_pieces(const struct process *process, struct iovec *local,
			 const struct iovec *remote, size_t count);

/*
 * What is at each address plus `offset`, or 0, in few system calls. Each takes whole words of `to`,
 * which may be `addresses` if that is one word.
 */
void process_gather(const struct process *process, const uint64_t *addresses, int64_t offset,
		    size_t size, uint64_t *to, size_t count);

/* Cut to fit; empty when it cannot be read. */
void process_string(const struct process *process, uint64_t address, char *to, size_t size);

#define CACHED_PAGES 8
#define CACHED_PAGE_BYTES 4096

struct page_cache {
	uint64_t addresses[CACHED_PAGES];
	uint64_t last_uses[CACHED_PAGES];
	uint64_t uses;
	char pages[CACHED_PAGES][CACHED_PAGE_BYTES];
};

/*
 * Until process_end_burst(), this thread's small reads come from whole pages that are read once.
 * That suits many neighbouring objects. The end says whether what was read is the process's.
 */
void process_begin_burst(struct page_cache *cache);
bool process_end_burst(const struct process *process);
