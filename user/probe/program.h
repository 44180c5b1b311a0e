/* SPDX-License-Identifier: MIT */
/* What all loaders share: a BPF program with its config and its ring, and attaching it. */
#pragma once

#include <bpf/libbpf.h>
#include <linux/perf_event.h>

#include "bpf/probes.h"
#include "user/hotspot/jvm.h"

enum attach_method {
	ATTACH_BEST,
	ATTACH_LINK, /* one uprobe_multi link */
	ATTACH_PERF, /* a perf uprobe for each site */
};

struct program_options {
	const void *(*elf_bytes)(size_t *size); /* from the skeleton */
	enum attach_method attach_method;
	ring_buffer_sample_fn on_event; /* NULL without a ring; a negative result ends the drain */
	void *context;
	const char *sized_map; /* which gets `entries` entries; or NULL */
	int entries;
};

#define MOST_MAPS 8

struct program_map {
	char name[32];
	int fd;
};

/* Only descriptors are kept: libbpf's object is some 100K, and `serve` has one for each JVM. */
struct program {
	int fd; /* 0 until it is loaded */
	struct program_map maps[MOST_MAPS];
	int map_count;
	enum attach_method attach_method;
	struct ring_buffer *ring;
	int64_t drain_ends_ns; /* on this thread's CPU clock */
};

/* The links of some uprobes. Start it zeroed. */
struct attachment {
	int count;
	int links[JGC_SITES];
};

/* Close the program even when this fails. */
int program_load(struct program *program, struct program_options options, struct fault *fault);
void program_close(struct program *program);
int program_map(const struct program *program, const char *name);

/* The one entry of its map `configs`. If that cannot be read, `config` stays as it is. */
int program_write_config(const struct program *program, const void *config, struct fault *fault);
void program_read_config(const struct program *program, void *config);

/* Returns 0, or a negative errno. */
int program_pid_namespace(const struct jvm *jvm, struct jgc_pid_namespace *namespace);

/* Calls `on_event` for each waiting event. That decides what to do once the budget is spent. */
void program_drain(struct program *program, int64_t cpu_budget_ns);
bool program_is_over_budget(const struct program *program);

/* Attaches all of the uprobes or none. Their cookies count up from `first_cookie`. */
int program_attach(const struct program *program, const struct jvm *jvm, const __u64 *offsets,
		   int count, __u64 first_cookie, struct attachment *attachment,
		   struct fault *fault);
/* The same in a file other than libjvm. */
int program_attach_in(const struct program *program, const struct process *process,
		      const struct image *file, const __u64 *offsets, int count, __u64 first_cookie,
		      struct attachment *attachment, struct fault *fault);
void program_detach(struct attachment *attachment);

/* Runs the program on a perf event of one thread. Returns its descriptor, or a negative errno. */
int program_attach_perf_event(const struct program *program, struct perf_event_attr attributes,
			      pid_t tid);
