/* SPDX-License-Identifier: MIT */
/*
 * The kernel fields that lead from a link's descriptor to the task that it probes. They are not
 * ABI: using one needs a CO-RE relocation, and so the kernel's BTF.
 */
#pragma once

#include "vmlinux/vmlinux.h"

#define SIGNAL_GROUP_EXIT 4
#define BPF_LINK_TYPE_PERF_EVENT 7
#define BPF_LINK_TYPE_UPROBE_MULTI 12

enum bpf_link_type {
	BPF_LINK_TYPE_UNSPEC,
};

#pragma clang attribute push(__attribute__((preserve_access_index)), apply_to = record)

struct file {
	void *private_data;
};

struct fdtable {
	struct file **fd;
};

struct files_struct {
	struct fdtable *fdt;
};

struct signal_struct {
	unsigned int flags;
	int group_exit_code;
	struct mm_struct *oom_mm;
};

struct task_struct {
	int exit_state;
	int exit_code;
	struct files_struct *files;
	struct signal_struct *signal;
};

struct hw_perf_event {
	struct task_struct *target;
};

struct perf_event {
	struct hw_perf_event hw;
};

struct bpf_link {
	enum bpf_link_type type;
};

struct bpf_perf_link {
	struct bpf_link link;
	struct file *perf_file;
};

struct bpf_uprobe_multi_link {
	struct bpf_link link;
	struct task_struct *task;
};

#pragma clang attribute pop
