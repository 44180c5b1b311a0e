// SPDX-License-Identifier: MIT
/*
 * Reads how a probed process ended. A uprobe that is set for one process holds a reference to its
 * task, so the exit code is still there after the parent has reaped it. This program is attached to
 * nothing: user space runs it once, with the descriptor of such a uprobe's link.
 */
#include "vmlinux/task_struct.h"

#include <bpf/bpf_core_read.h>
#include <bpf/bpf_helpers.h>

#include "bpf/exit_probe.h"

char LICENSE[] SEC("license") = "Dual MIT/GPL";

#define CONTAINER(pointer, type) ((type *)((char *)(pointer)-bpf_core_field_offset(type, link)))

static __always_inline struct bpf_link *link_at(__u32 fd)
{
	struct task_struct *caller = (void *)bpf_get_current_task();
	struct file **files = BPF_CORE_READ(caller, files, fdt, fd);
	struct file *file;

	bpf_probe_read_kernel(&file, sizeof(void *), files + fd);
	return BPF_CORE_READ(file, private_data);
}

static __always_inline struct task_struct *task_of(struct bpf_link *link)
{
	__u32 type = BPF_CORE_READ(link, type);

	if (type == BPF_LINK_TYPE_PERF_EVENT) {
		struct bpf_perf_link *perf = CONTAINER(link, struct bpf_perf_link);
		struct perf_event *event = BPF_CORE_READ(perf, perf_file, private_data);

		return BPF_CORE_READ(event, hw.target);
	}
	if (type == BPF_LINK_TYPE_UPROBE_MULTI &&
	    bpf_core_type_exists(struct bpf_uprobe_multi_link)) {
		struct bpf_uprobe_multi_link *multi = CONTAINER(link, struct bpf_uprobe_multi_link);

		return BPF_CORE_READ(multi, task);
	}
	return NULL;
}

SEC("raw_tp")
int read_exit_code(const __u64 *arguments)
{
	struct task_struct *task = task_of(link_at(arguments[0]));

	if (!BPF_CORE_READ(task, exit_state))
		return 0;

	/* In the format of wait(2). */
	struct signal_struct *signal = BPF_CORE_READ(task, signal);
	int status = BPF_CORE_READ(signal, flags) & SIGNAL_GROUP_EXIT
			     ? BPF_CORE_READ(signal, group_exit_code)
			     : BPF_CORE_READ(task, exit_code);

	return JGC_EXIT_KNOWN | (status & JGC_EXIT_WAIT_STATUS) |
	       (BPF_CORE_READ(signal, oom_mm) ? JGC_EXIT_OOM_VICTIM : 0);
}
