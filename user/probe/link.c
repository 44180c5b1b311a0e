// SPDX-License-Identifier: MIT
#include "user/probe/link.h"

#include <bpf/bpf.h>
#include <errno.h>
#include <sys/syscall.h>
#include <unistd.h>

struct link_attributes {
	__u32 program;
	__u32 target;
	__u32 attach_type;
	__u32 link_flags;
	__u64 path;
	__u64 offsets;
	__u64 semaphores;
	__u64 cookies;
	__u32 count;
	__u32 flags;
	__u32 pid;
	__u32 pad;
};

int link_create(int program, const char *path, pid_t pid, const __u64 *offsets,
		const __u64 *cookies, int count)
{
	struct link_attributes attributes = {
		.program = program,
		.attach_type = LINK_ATTACH_TYPE,
		.path = (__u64)path,
		.offsets = (__u64)offsets,
		.cookies = (__u64)cookies,
		.count = count,
		.pid = pid,
	};
	long link = syscall(SYS_bpf, BPF_LINK_CREATE, &attributes, sizeof(attributes));

	return link < 0 ? -errno : (int)link;
}

bool link_is_usable(void)
{
	static const struct bpf_insn do_nothing[] = {
		{ .code = BPF_ALU64 | BPF_MOV | BPF_K },
		{ .code = BPF_JMP | BPF_EXIT },
	};
	struct bpf_prog_load_opts options = {
		.sz = sizeof(options),
		.expected_attach_type = LINK_ATTACH_TYPE,
	};
	int program = bpf_prog_load(BPF_PROG_TYPE_KPROBE, NULL, "GPL", do_nothing, 2, &options);
	__u64 offset = 0;

	if (program < 0)
		return false;

	/*
	 * A folder cannot be probed, so neither call attaches anything. A kernel with these links
	 * gets as far as saying so. The fix that made them fire on every thread of a process also
	 * made it refuse a negative pid first.
	 */
	bool usable = link_create(program, "/", getpid(), &offset, NULL, 1) == -EBADF &&
		      link_create(program, "/", -1, &offset, NULL, 1) == -EINVAL;

	close(program);
	return usable;
}
