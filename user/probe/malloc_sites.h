/* SPDX-License-Identifier: MIT */
/* Where to probe malloc or mmap and their kin, in the library that serves the JVM's own calls. */
#pragma once

#include "bpf/malloc_probes.h"
#include "user/hotspot/jvm.h"

struct malloc_sites {
	struct image image;
	/* Its code, in the JVM */
	uint64_t start;
	uint64_t end;
	bool is_glibc;
	int count;
	int frees;		  /* the first sites, which are those of free and delete */
	__u64 offsets[JGC_SITES]; /* in its file */
	__u8 kinds[JGC_SITES];
	bool is_emulated[JGC_SITES]; /* by the kernel, and not single-stepped */
	const char *functions[JGC_SITES];
	char unprobed[96]; /* the functions that it has, and that got no sites */
};

/* Close them even when this fails. */
int malloc_sites_find(struct malloc_sites *sites, const struct jvm *jvm, enum jgc_malloc_set set,
		      struct fault *fault);
void malloc_sites_close(struct malloc_sites *sites);
