/* SPDX-License-Identifier: MIT */
/* BPF links to uprobes: uprobe_multi (Linux 6.6), which libbpf 1.1 does not know, and perf. */
#pragma once

#include <linux/types.h>
#include <stdbool.h>
#include <sys/types.h>

#define LINK_ATTACH_TYPE 48

/* Whether the kernel has uprobe_multi links, and fires them on all the threads of a process. */
bool uprobe_multi_is_usable(void);

/* Returns the link's descriptor, or a negative errno value. */
int uprobe_multi_create(int program, const char *path, pid_t pid, const __u64 *offsets,
			const __u64 *cookies, int count);

/* The same for one perf uprobe. libbpf's own call would keep two descriptors for it. */
int uprobe_multi_create_perf(int program, const char *path, pid_t pid, __u64 offset, __u64 cookie);
