// SPDX-License-Identifier: MIT
#include "user/probe/program.h"

#include <bpf/bpf.h>
#include <errno.h>
#include <fcntl.h>
#include <stdlib.h>
#include <string.h>
#include <sys/ioctl.h>
#include <sys/stat.h>
#include <sys/syscall.h>
#include <sys/sysmacros.h>
#include <unistd.h>

#include "model/text.h"
#include "user/probe/closer.h"
#include "user/probe/uprobe_multi.h"
#include "user/util/system.h"

#define KERNEL_MINOR_BITS 20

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

static int keep_descriptors(struct program *program, const struct bpf_object *object,
			    const struct bpf_program *entry)
{
	struct bpf_map *map;

	bpf_object__for_each_map(map, object)
	{
		if (program->map_count == MOST_MAPS)
			return -E2BIG;

		struct program_map *kept = &program->maps[program->map_count];

		kept->fd = fcntl(bpf_map__fd(map), F_DUPFD_CLOEXEC, 0);
		if (kept->fd < 0)
			return -errno;
		TEXT_COPY(kept->name, bpf_map__name(map));
		program->map_count++;
	}

	int fd = fcntl(bpf_program__fd(entry), F_DUPFD_CLOEXEC, 1);

	if (fd < 0)
		return -errno;
	program->fd = fd;
	return 0;
}

static int load_object(struct program *program, const struct program_options *options)
{
	size_t size;
	const void *bytes = options->elf_bytes(&size);
	struct bpf_object *object = bpf_object__open_mem(bytes, size, NULL);

	if (!object)
		return -errno;

	struct bpf_program *entry = bpf_object__next_program(object, NULL);

	if (options->sized_map)
		bpf_map__set_max_entries(bpf_object__find_map_by_name(object, options->sized_map),
					 options->entries);
	if (program->attach_method == ATTACH_LINK)
		bpf_program__set_expected_attach_type(entry, LINK_ATTACH_TYPE);

	int error = bpf_object__load(object) ?: keep_descriptors(program, object, entry);

	bpf_object__close(object);
	return error;
}

int program_load(struct program *program, struct program_options options, struct fault *fault)
{
	if (!getenv("JGCTOP_DEBUG"))
		libbpf_set_print(NULL);
	program->attach_method = options.attach_method != ATTACH_PERF && uprobe_multi_is_usable()
					 ? ATTACH_LINK
					 : ATTACH_PERF;

	int error = load_object(program, &options);

	if (error)
		return explain_load(error, fault);
	if (options.attach_method == ATTACH_LINK && program->attach_method != ATTACH_LINK)
		return fail(fault, ENOSYS,
			    "this kernel is too old for uprobe_multi links: leave out --attach");
	if (options.on_event &&
	    !(program->ring = ring_buffer__new(program_map(program, "ring"), options.on_event,
					       options.context, NULL)))
		return fail(fault, errno, "cannot open the BPF ring buffer: %s", strerror(errno));
	return 0;
}

void program_close(struct program *program)
{
	ring_buffer__free(program->ring);
	if (program->fd)
		close(program->fd);
	while (program->map_count)
		close(program->maps[--program->map_count].fd);
	*program = (struct program){ 0 };
}

int program_map(const struct program *program, const char *name)
{
	for (int i = 0; i < program->map_count; i++)
		if (!strcmp(program->maps[i].name, name))
			return program->maps[i].fd;
	return -EINVAL;
}

int program_write_config(const struct program *program, const void *config, struct fault *fault)
{
	if (bpf_map_update_elem(program_map(program, "configs"), &(__u32){ 0 }, config, BPF_ANY))
		return fail(fault, errno, "cannot configure the BPF program: %s", strerror(errno));
	return 0;
}

void program_read_config(const struct program *program, void *config)
{
	bpf_map_lookup_elem(program_map(program, "configs"), &(__u32){ 0 }, config);
}

int program_pid_namespace(const struct jvm *jvm, struct jgc_pid_namespace *namespace)
{
	struct stat status;

	if (fstatat(jvm->process.directory, "ns/pid", &status, 0))
		return -errno;
	namespace->device = (__u64)major(status.st_dev) << KERNEL_MINOR_BITS | minor(status.st_dev);
	namespace->inode = status.st_ino;
	return 0;
}

void program_drain(struct program *program, int64_t cpu_budget_ns)
{
	program->drain_ends_ns = clock_ns(CLOCK_THREAD_CPUTIME_ID) + cpu_budget_ns;
	ring_buffer__consume(program->ring);
}

bool program_is_over_budget(const struct program *program)
{
	return clock_ns(CLOCK_THREAD_CPUTIME_ID) > program->drain_ends_ns;
}

static int add_link(struct attachment *attachment, int link)
{
	if (link >= 0)
		attachment->links[attachment->count++] = link;
	return link < 0 ? link : 0;
}

static int attach(const struct program *program, const struct process *process,
		  const struct image *file, const __u64 *offsets, int count, __u64 first_cookie,
		  struct attachment *attachment)
{
	struct fd_path path = fd_path(file->fd);
	int fd = program->fd;
	pid_t pid = process->pid;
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

int program_attach_in(const struct program *program, const struct process *process,
		      const struct image *file, const __u64 *offsets, int count, __u64 first_cookie,
		      struct attachment *attachment, struct fault *fault)
{
	int error = process_ended(process) ? -ESRCH
					   : attach(program, process, file, offsets, count,
						    first_cookie, attachment);

	if (process_ended(process))
		error = -ESRCH;
	if (!error)
		return 0;
	program_detach(attachment);
	if (error == -EACCES || error == -EPERM)
		return fail(
			fault, EPERM,
			"no privilege to attach probes to JVM %d: run as root (sudo), or with %s",
			process->pid,
			program->attach_method == ATTACH_LINK ? "CAP_PERFMON" : "CAP_SYS_ADMIN");
	return fail(fault, -error, "cannot attach probes to JVM %d: %s", process->pid,
		    strerror(-error));
}

int program_attach(const struct program *program, const struct jvm *jvm, const __u64 *offsets,
		   int count, __u64 first_cookie, struct attachment *attachment,
		   struct fault *fault)
{
	return program_attach_in(program, &jvm->process, &jvm->library.image, offsets, count,
				 first_cookie, attachment, fault);
}

void program_detach(struct attachment *attachment)
{
	while (attachment->count)
		closer_close(attachment->links[--attachment->count]);
}

int program_attach_perf_event(const struct program *program, struct perf_event_attr attributes,
			      pid_t tid)
{
	attributes.size = sizeof(attributes);

	int event =
		(int)syscall(SYS_perf_event_open, &attributes, tid, -1, -1, PERF_FLAG_FD_CLOEXEC);
	int error = event < 0 || ioctl(event, PERF_EVENT_IOC_SET_BPF, program->fd) ? -errno : 0;

	if (error)
		close_fd(&event);
	return error ?: event;
}
