/* SPDX-License-Identifier: MIT */
/* Loading a BPF object, and planting its uprobes in one JVM by whichever route the kernel has. */
#pragma once

#include <bpf/libbpf.h>

#include "bpf/probes.h"
#include "user/hotspot/jvm.h"

enum attach_method {
	ATTACH_BEST,
	ATTACH_LINK, /* one uprobe_multi link */
	ATTACH_PERF, /* a perf uprobe for each site */
};

struct program {
	struct bpf_object *object;
	struct bpf_program *entry; /* its only program */
	enum attach_method attach_method;
};

/* Start it zeroed. */
struct attachment {
	int count;
	int links[JGC_SITES];
};

/* `sized` names a map that gets `entries` entries. Close the program even when this fails. */
int program_load(struct program *program, const void *bytes, size_t size,
		 enum attach_method attach_method, const char *sized, int entries,
		 struct fault *fault);
void program_close(struct program *program);
int program_map(const struct program *program, const char *name);

/* The sites' cookies count up from `first_cookie`. Uproot them even when this fails. */
int program_attach(const struct program *program, const struct jvm *jvm, const __u64 *offsets,
		   int count, __u64 first_cookie, struct attachment *attachment,
		   struct fault *fault);
void program_detach(struct attachment *attachment);

/* One of the BPF links, or -1. */
int program_link_fd(const struct attachment *attachment);
