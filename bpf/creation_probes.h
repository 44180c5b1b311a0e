/* SPDX-License-Identifier: MIT */
/* What the probes on thread starts and class definitions share with user space. */
#pragma once

#include "bpf/stack.h"

/* A site's cookie is its kind. */
enum jgc_creation_kind {
	JGC_THREAD_STARTED, /* args: its java.lang.Thread */
	JGC_CLASS_DEFINED,  /* args: its Klass, its ClassLoaderData */
	JGC_CREATION_KINDS,
};

struct jgc_creation_config {
	struct jgc_site sites[JGC_CREATION_KINDS];
	struct jgc_stack_plan stack;
	__u64 java_id; /* its offset in a java.lang.Thread */
	/* Kept by the program */
	__u64 hits[JGC_CREATION_KINDS];
	__u64 lost;
};

/* A struct jgc_stack follows. */
struct jgc_creation_event {
	__u64 kind;
	__u64 id;    /* a thread's Java id, or a Klass */
	__u64 owner; /* a class's ClassLoaderData */
};
