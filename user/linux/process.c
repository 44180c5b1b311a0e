// SPDX-License-Identifier: MIT
#include "user/linux/process.h"

#include <errno.h>
#include <fcntl.h>
#include <linux/openat2.h>
#include <poll.h>
#include <signal.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <sys/syscall.h>
#include <sys/uio.h>
#include <unistd.h>

#include "model/number.h"
#include "user/util/system.h"
#include "user/util/text.h"

/* Fields of /proc/PID/stat, as proc(5) numbers them. */
#define STAT_STATE 3
#define STAT_MAJOR_FAULTS 12
#define STAT_THREADS 20
#define STAT_START 22
#define STAT_WAIT_STATUS 52

static pid_t process_of(pid_t thread)
{
	char path[32];
	char status[512];

	snprintf(path, sizeof(path), "/proc/%d/status", thread);
	read_text(AT_FDCWD, path, status, sizeof(status));

	return (pid_t)known_or(text_number(status, "\nTgid:"), thread);
}

static ssize_t read_live(const struct memory *memory, const struct iovec *local,
			 const struct iovec *remote, size_t count)
{
	return process_vm_readv(((const struct process *)memory)->pid, local, count, remote, count,
				0);
}

/* Reads go by pid, and the pid may be reused once the process has ended. */
static bool is_gone(const struct memory *memory)
{
	return process_ended((const struct process *)memory);
}

int process_open(struct process *process, pid_t pid, struct fault *fault)
{
	char path[32];

	*process = (struct process){ { read_live, is_gone }, .pid = pid, .directory = -1 };
	process->pidfd = (int)syscall(SYS_pidfd_open, pid, 0);
	if (process->pidfd < 0) {
		process->pid = process_of(pid);
		process->pidfd = (int)syscall(SYS_pidfd_open, process->pid, 0);
	}
	if (process->pidfd < 0 && errno == ENOSYS)
		return fail(fault, ENOSYS, "this kernel is too old: use Linux 5.15 or later");
	if (process->pidfd < 0 && errno != ESRCH && errno != EINVAL)
		return fail(fault, errno, "cannot open process %d: %s", pid, strerror(errno));
	snprintf(path, sizeof(path), "/proc/%d", process->pid);
	process->directory = open(path, O_RDONLY | O_DIRECTORY | O_CLOEXEC);
	if (process->pidfd < 0 || process_ended(process))
		return fail(fault, ESRCH, "no such process: %d; check the pid with `pgrep -a java`",
			    pid);
	if (process->directory < 0)
		return fail(fault, errno, "cannot open %s: %s; run as root, with /proc mounted",
			    path, strerror(errno));
	return 0;
}

void process_close(struct process *process)
{
	close_fd(&process->pidfd);
	close_fd(&process->directory);
}

bool process_ended(const struct process *process)
{
	struct pollfd end = { .fd = process->pidfd, .events = POLLIN };

	return poll(&end, 1, 0) > 0;
}

int process_stat(const struct process *process, struct process_stat *stat)
{
	char text[1024];
	ssize_t length = read_text(process->directory, "stat", text, sizeof(text));
	/* The name may hold spaces and brackets. */
	char *name = strchr(text, '(');
	char *rest = strrchr(text, ')');

	*stat = (struct process_stat){ .wait_status = UNKNOWN };
	if (!name || !rest || !rest[1])
		return length < 0 ? (int)length : -ESRCH;
	*rest = 0;
	rest += 2;
	TEXT_COPY(stat->name, name + 1);
	stat->state = *rest;
	for (int number = STAT_STATE; rest; number++) {
		int64_t value = strtoll(strsep(&rest, " "), NULL, 10);

		if (number == STAT_MAJOR_FAULTS)
			stat->major_faults = value;
		/* Without the right to read the process, this is 0. */
		if (number == STAT_WAIT_STATUS)
			stat->wait_status = value || !geteuid() ? value : UNKNOWN;
		if (number == STAT_THREADS)
			stat->threads = value;
		if (number == STAT_START)
			stat->age_ns =
				clock_ns(CLOCK_BOOTTIME) - value * (SECOND / sysconf(_SC_CLK_TCK));
	}
	return 0;
}

bool process_is_exiting(const struct process *process)
{
	struct process_stat stat;
	struct process_status status;

	process_status(process, &status);
	/* The last thread to exit frees the memory, and it need not be the main thread. */
	return process_stat(process, &stat) || (!known(status.resident) && stat.threads <= 2);
}

pid_t process_inner_id(const char *status)
{
	const char *line = strstr(status, "\nNSpid:");
	const char *last = line ? memrchr(line, '\t', strchrnul(line + 1, '\n') - line) : NULL;

	return (pid_t)text_number(last ? last : status, last ? "" : "\nPid:");
}

void process_status(const struct process *process, struct process_status *status)
{
	char text[8192];

	read_text(process->directory, "status", text, sizeof(text));
	const char *pending = strstr(text, "\nShdPnd:");
	int64_t huge = known_or(known_product(text_number(text, "\nHugetlbPages:"), KB), 0);

	*status = (struct process_status){
		.uid = text_number(text, "\nUid:"),
		.resident = known_sum(known_product(text_number(text, "\nVmRSS:"), KB), huge),
		.anonymous = known_product(text_number(text, "\nRssAnon:"), KB),
		.huge = huge,
		.shared = known_product(text_number(text, "\nRssShmem:"), KB),
		.swapped = known_product(text_number(text, "\nVmSwap:"), KB),
		.threads = text_number(text, "\nThreads:"),
		.is_being_killed =
			pending &&
			strtoull(pending + strlen("\nShdPnd:"), NULL, 16) >> (SIGKILL - 1) & 1,
		.inner_pid = process_inner_id(text),
	};
	status->nested = status->inner_pid != process->pid;
}

int process_find_file(int root, const char *path, bool follows_links)
{
	struct open_how how = {
		.flags = O_PATH | O_CLOEXEC,
		.resolve = RESOLVE_IN_ROOT |
			   (follows_links ? RESOLVE_NO_MAGICLINKS : RESOLVE_NO_SYMLINKS),
	};

	return (int)syscall(SYS_openat2, root, path, &how, sizeof(how));
}

int64_t process_resident(const struct process *process)
{
	char text[128];

	read_text(process->directory, "statm", text, sizeof(text));
	return known_product(text_number(text, " "), sysconf(_SC_PAGESIZE));
}

int64_t process_cpu_ns(const struct process *process)
{
	clockid_t clock;

	return clock_getcpuclockid(process->pid, &clock) ? UNKNOWN : clock_ns(clock);
}
