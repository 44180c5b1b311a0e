// SPDX-License-Identifier: MIT
#include "user/probe/uprobe_multi.h"

#include <bpf/bpf.h>
#include <errno.h>
#include <fcntl.h>
#include <linux/perf_event.h>
#include <stdlib.h>
#include <sys/syscall.h>
#include <unistd.h>

#include "user/util/system.h"

#define UPROBE_EVENT_TYPE "/sys/bus/event_source/devices/uprobe/type"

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

int uprobe_multi_create(int program, const char *path, pid_t pid, const __u64 *offsets,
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

int uprobe_multi_create_perf(int program, const char *path, pid_t pid, __u64 offset, __u64 cookie)
{
	char type[16];
	ssize_t length = read_text(AT_FDCWD, UPROBE_EVENT_TYPE, type, sizeof(type));
	struct perf_event_attr attributes = {
		.type = strtoul(type, NULL, 10),
		.size = sizeof(attributes),
		.uprobe_path = (__u64)path,
		.probe_offset = offset,
	};

	LIBBPF_OPTS(bpf_link_create_opts, options, .perf_event.bpf_cookie = cookie);
	if (length < 0)
		return (int)length;

	int event =
		(int)syscall(SYS_perf_event_open, &attributes, pid, -1, -1, PERF_FLAG_FD_CLOEXEC);
	int link = event < 0 ? -errno : bpf_link_create(program, event, BPF_PERF_EVENT, &options);

	/* The link holds the event. */
	close_fd(&event);
	return link;
}

static bool try_link(void)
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
	 * A directory cannot be probed, so neither call attaches anything. Only a kernel with these
	 * links answers EBADF. The fix that makes them fire on all threads also rejects a negative
	 * pid.
	 */
	bool usable = uprobe_multi_create(program, "/", getpid(), &offset, NULL, 1) == -EBADF &&
		      uprobe_multi_create(program, "/", -1, &offset, NULL, 1) == -EINVAL;

	close(program);
	return usable;
}

bool uprobe_multi_is_usable(void)
{
	/* The test also fails when descriptors run out, which must not change the attach method. */
	static _Atomic bool was_usable;

	if (!was_usable && try_link())
		was_usable = true;
	return was_usable;
}
