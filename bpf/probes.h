/* SPDX-License-Identifier: MIT */
/* A probe site, as the programs on uprobes and user space share it. */
#pragma once

#include "user/hotspot/gc_layout.h"

/* Any value that could not be read. As a signed number it is the model's UNKNOWN. */
#define JGC_UNREAD (~0ULL)

#define JGC_SITES 40
#define JGC_ARGS 5

/* As bpf_get_ns_current_pid_tgid() takes it. */
struct jgc_pid_namespace {
	__u64 device;
	__u64 inode;
};

struct jgc_site {
	__u64 kind;
	struct jgc_fetch args[JGC_ARGS];
};
