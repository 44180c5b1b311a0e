/* SPDX-License-Identifier: MIT */
/* An untrusted ELF core file, as an address space. Several threads may read it at once. */
#pragma once

#include <sys/procfs.h>

#include "model/array.h"
#include "user/linux/memory.h"
#include "user/util/fault.h"

/* Addresses that a part of a file has the bytes of. */
struct core_extent {
	uint64_t start;
	uint64_t end;
	uint64_t offset;
	int fd;
};

/* A file that the process had mapped. */
struct core_mapping {
	uint64_t start;
	uint64_t end;
	uint64_t offset;
	const char *path;
};

struct core_thread {
	pid_t tid; /* in the pid namespace of the process, or else of the debugger that wrote it */
	elf_gregset_t registers;
};

typedef ARRAY(struct core_extent) core_extents;

struct core_file {
	struct memory memory;
	int fd;
	int64_t bytes;
	int64_t cut_bytes; /* that its headers promise past its end */
	int64_t modified_ns;
	pid_t pid;	  /* or 0 */
	char program[17]; /* the kernel's name for the process */
	ARRAY(struct core_thread) threads;
	ARRAY(struct core_mapping) mappings; /* by address */
	char *paths;
	/* Both by address. What is dumped takes precedence, even where it was cut off. */
	core_extents dumped;
	core_extents filled;
	ARRAY(int) fill_fds;
};

/* Whether an ELF core, of any processor, starts with these bytes. */
bool core_file_starts(const void *bytes, size_t size);

/* Takes over the descriptor. `name` is for messages. */
int core_file_open(struct core_file **opened, int fd, const char *name, struct fault *fault);
void core_file_close(struct core_file *core);

/*
 * Where the core leaves out a mapping of `path`, reads come from that file. The caller must have
 * checked that it is the same one. Takes over the descriptor.
 */
int core_file_fill(struct core_file *core, const char *path, int fd);

/* Whether all of the range can be read. */
bool core_file_holds(const struct core_file *core, uint64_t address, uint64_t size);

/* Whether no segment has the address, be it cut off or not. */
bool core_file_leaves_out(const struct core_file *core, uint64_t address);

/* The mapped file at an address, or NULL. */
const struct core_mapping *core_file_mapping_at(const struct core_file *core, uint64_t address);
