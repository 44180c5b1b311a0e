// SPDX-License-Identifier: MIT
#include "user/probe/program.h"

#include <bpf/btf.h>
#include <errno.h>
#include <stdlib.h>
#include <string.h>
#include <unistd.h>

#include "user/probe/closer.h"
#include "user/probe/uprobe_multi.h"
#include "user/util/system.h"

static int explain_load(int error, struct fault *fault)
{
	if (error == -EPERM || (error == -EACCES && geteuid()))
		return fail(
			fault, EPERM,
			"no privilege to load BPF programs: run as root (sudo), or with CAP_BPF "
			"and CAP_PERFMON");
	if (error_is_shortage(error))
		return fail(fault, -error, "cannot load the BPF program: %s", strerror(-error));
	if (error == -ENOSYS)
		return fail(fault, ENOSYS,
			    "this kernel has no BPF: use one built with CONFIG_BPF_SYSCALL");
	if (libbpf_probe_bpf_helper(BPF_PROG_TYPE_KPROBE, BPF_FUNC_get_attach_cookie, NULL) != 1)
		return fail(fault, ENOSYS,
			    "this kernel is too old for BPF probes with cookies: use Linux 5.15 or "
			    "later");
	return fail(fault, -error,
		    "the kernel refused the BPF program: %s; JGCTOP_DEBUG=1 shows why",
		    strerror(-error));
}

/* The program and its maps hold it from now on, and `serve` has a descriptor less for each JVM. */
static void close_btf(struct btf *btf)
{
	int fd = btf ? btf__fd(btf) : -1;

	if (fd >= 0)
		btf__set_fd(btf, -1);
	close_fd(&fd);
}

int program_load(struct program *program, const void *bytes, size_t size,
		 enum attach_method attach_method, const char *sized, int entries,
		 struct fault *fault)
{
	if (!getenv("JGCTOP_DEBUG"))
		libbpf_set_print(NULL);
	program->attach_method = attach_method != ATTACH_PERF && uprobe_multi_is_usable()
					 ? ATTACH_LINK
					 : ATTACH_PERF;
	program->object = bpf_object__open_mem(bytes, size, NULL);
	if (!program->object)
		return explain_load(-errno, fault);
	program->entry = bpf_object__next_program(program->object, NULL);
	bpf_map__set_max_entries(bpf_object__find_map_by_name(program->object, sized), entries);
	if (program->attach_method == ATTACH_LINK)
		bpf_program__set_expected_attach_type(program->entry, LINK_ATTACH_TYPE);

	int error = bpf_object__load(program->object);

	if (error)
		return explain_load(error, fault);
	close_btf(bpf_object__btf(program->object));
	if (attach_method == ATTACH_LINK && program->attach_method != ATTACH_LINK)
		return fail(fault, ENOSYS,
			    "this kernel is too old for uprobe_multi links: leave out --attach");
	return 0;
}

void program_close(struct program *program)
{
	bpf_object__close(program->object);
	program->object = NULL;
}

int program_map(const struct program *program, const char *name)
{
	return bpf_object__find_map_fd_by_name(program->object, name);
}

static int add_link(struct attachment *attachment, int link)
{
	if (link >= 0)
		attachment->links[attachment->count++] = link;
	return link < 0 ? link : 0;
}

static int attach(const struct program *program, const struct jvm *jvm, const __u64 *offsets,
		  int count, __u64 first_cookie, struct attachment *attachment)
{
	struct fd_path path = fd_path(jvm->library.image.fd);
	int fd = bpf_program__fd(program->entry);
	pid_t pid = jvm->process.pid;
	__u64 cookies[JGC_SITES];
	int error = 0;

	for (int i = 0; i < count; i++)
		cookies[i] = first_cookie + i;
	if (program->attach_method == ATTACH_LINK)
		return add_link(attachment,
				uprobe_multi_create(fd, path.text, pid, offsets, cookies, count));
	for (int i = 0; i < count && !error; i++) {
		closer_yield();
		error = add_link(attachment, uprobe_multi_create_perf(fd, path.text, pid,
								      offsets[i], cookies[i]));
	}
	return error;
}

int program_attach(const struct program *program, const struct jvm *jvm, const __u64 *offsets,
		   int count, __u64 first_cookie, struct attachment *attachment,
		   struct fault *fault)
{
	int error = process_ended(&jvm->process)
			    ? -ESRCH
			    : attach(program, jvm, offsets, count, first_cookie, attachment);

	if (process_ended(&jvm->process))
		error = -ESRCH;
	if (error == -EACCES || error == -EPERM)
		return fail(
			fault, EPERM,
			"no privilege to attach probes to JVM %d: run as root (sudo), or with %s",
			jvm->process.pid,
			program->attach_method == ATTACH_LINK ? "CAP_PERFMON" : "CAP_SYS_ADMIN");
	return error ? fail(fault, -error, "cannot attach probes to JVM %d: %s", jvm->process.pid,
			    strerror(-error))
		     : 0;
}

void program_detach(struct attachment *attachment)
{
	while (attachment->count)
		closer_close(attachment->links[--attachment->count]);
}

int program_link_fd(const struct attachment *attachment)
{
	return attachment->count ? attachment->links[0] : -1;
}
