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

#define GATHER_BATCH 256
#define LOWEST_ADDRESS 65536
#define ADDRESS_BITS 56

static pid_t process_of(pid_t thread)
{
	char path[32];
	char status[512];

	snprintf(path, sizeof(path), "/proc/%d/status", thread);
	read_text(AT_FDCWD, path, status, sizeof(status));

	return (pid_t)known_or(text_number(status, "\nTgid:"), thread);
}

int process_open(struct process *process, pid_t pid, struct fault *fault)
{
	char path[32];

	*process = (struct process){ .pid = pid, .directory = -1 };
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
	/* The last thread to go does that, and need not be the first. */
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

static _Thread_local struct page_cache *burst;

void process_begin_burst(struct page_cache *cache)
{
	memset(cache, 0, offsetof(struct page_cache, pages));
	burst = cache;
}

bool process_end_burst(const struct process *process)
{
	burst = NULL;
	return !process_ended(process);
}

static bool read_now(const struct process *process, uint64_t address, void *to, size_t size)
{
	struct iovec local = { to, size };
	struct iovec remote = { (void *)address, size };
	ssize_t length = process_vm_readv(process->pid, &local, 1, &remote, 1, 0);

	if (length < 0)
		return false;
	/* The read goes by pid, which is only known to be ours if the process is still there. */
	errno = !burst && process_ended(process) ? ESRCH : (size_t)length < size ? EFAULT : 0;
	return !errno;
}

static const char *cached(const struct process *process, struct page_cache *cache, uint64_t address)
{
	uint64_t page = address - address % CACHED_PAGE_BYTES;
	size_t slot = 0;

	/* Its own, or else the one that has been unused for longest. */
	for (size_t i = 1; i < CACHED_PAGES && cache->addresses[slot] != page; i++)
		if (cache->addresses[i] == page || cache->last_uses[i] < cache->last_uses[slot])
			slot = i;
	cache->last_uses[slot] = ++cache->uses;

	if (!page || cache->addresses[slot] != page) {
		cache->addresses[slot] = 0;
		if (!read_now(process, page, cache->pages[slot], CACHED_PAGE_BYTES))
			return NULL;
		cache->addresses[slot] = page;
	}
	return cache->pages[slot] + (address - page);
}

bool process_read(const struct process *process, uint64_t address, void *to, size_t size)
{
	if (!burst || address % CACHED_PAGE_BYTES + size > CACHED_PAGE_BYTES)
		return read_now(process, address, to, size);

	const char *bytes = cached(process, burst, address);

	return bytes && memcpy(to, bytes, size);
}

uint64_t process_pointer(const struct process *process, uint64_t address)
{
	uint64_t pointer;

	return address && process_read(process, address, &pointer, sizeof(pointer)) ? pointer : 0;
}

int64_t process_number(const struct process *process, uint64_t address, size_t size)
{
	uint64_t number = 0;

	return address && process_read(process, address, &number, size) && number <= INT64_MAX
		       ? (int64_t)number
		       : UNKNOWN;
}

void process_read_pieces(const struct process *process, struct iovec *local,
			 const struct iovec *remote, size_t count)
{
	/* A call stops at the first piece that cannot be read. */
	for (size_t done = 0; done < count; done++) {
		size_t left = max64(process_vm_readv(process->pid, local + done, count - done,
						     remote + done, count - done, 0),
				    0);

		while (done < count && local[done].iov_len <= left)
			left -= local[done++].iov_len;
		if (done < count)
			local[done].iov_len = 0;
	}
	for (bool has_ended = !burst && count && process_ended(process); has_ended && count--;) {
		memset(local[count].iov_base, 0, local[count].iov_len);
		local[count].iov_len = 0;
	}
}

void process_gather(const struct process *process, const uint64_t *addresses, int64_t offset,
		    size_t size, uint64_t *to, size_t count)
{
	struct iovec local[GATHER_BATCH];
	struct iovec remote[GATHER_BATCH];
	size_t words = round_up((int64_t)size, WORD) / WORD;
	bool is_cached = burst && count <= CACHED_PAGES;

	for (size_t next = 0; next < count;) {
		size_t batch = 0;

		for (; next < count && batch < GATHER_BATCH; next++) {
			uint64_t address = addresses[next];

			memset(&to[next * words], 0, words * WORD);
			if (address < LOWEST_ADDRESS || address >> ADDRESS_BITS || !known(offset))
				continue;
			if (is_cached) {
				process_read(process, address + offset, &to[next * words], size);
				continue;
			}
			local[batch] = (struct iovec){ &to[next * words], size };
			remote[batch++] = (struct iovec){ (void *)(address + offset), size };
		}
		process_read_pieces(process, local, remote, batch);
	}
}

void process_string(const struct process *process, uint64_t address, char *to, size_t size)
{
	size_t length = 0;

	/* Page by page, since the page after the string may not exist. */
	while (address && length < size - 1) {
		size_t most =
			min64(CACHED_PAGE_BYTES - address % CACHED_PAGE_BYTES, size - 1 - length);
		size_t taken = process_read(process, address, to + length, most)
				       ? strnlen(to + length, most)
				       : 0;

		length += taken;
		address = taken < most ? 0 : address + taken;
	}
	to[length] = 0;
}
