// SPDX-License-Identifier: MIT
#include "user/util/system.h"

#include <errno.h>
#include <fcntl.h>
#include <stdio.h>
#include <sys/epoll.h>
#include <sys/resource.h>
#include <sys/stat.h>
#include <sys/timerfd.h>
#include <unistd.h>

#include "model/number.h"

int64_t clock_ns(clockid_t clock)
{
	struct timespec now;

	if (clock_gettime(clock, &now))
		return UNKNOWN;
	return now.tv_sec * SECOND + now.tv_nsec;
}

struct timespec timespec_of(int64_t ns)
{
	return (struct timespec){ ns / SECOND, ns % SECOND };
}

void close_fd(int *fd)
{
	if (*fd >= 0)
		close(*fd);
	*fd = -1;
}

ssize_t read_text(int directory, const char *path, char *text, size_t size)
{
	int fd = openat(directory, path, O_RDONLY | O_CLOEXEC);

	text[0] = 0;
	if (fd < 0)
		return -errno;

	ssize_t length = read(fd, text, size - 1);

	if (length < 0)
		length = -errno;
	else
		text[length] = 0;
	close(fd);
	return length;
}

bool error_is_shortage(int error)
{
	return error == -EMFILE || error == -ENFILE || error == -ENOMEM || error == -ENOBUFS;
}

int write_all(int fd, const void *bytes, size_t size)
{
	for (size_t done = 0; done < size;) {
		ssize_t length = write(fd, (const char *)bytes + done, size - done);

		if (length < 0 && errno != EINTR)
			return -errno;
		if (!length)
			return -EIO;
		done += max64(length, 0);
	}
	return 0;
}

struct fd_path fd_path(int fd)
{
	struct fd_path path;

	snprintf(path.text, sizeof(path.text), "/proc/self/fd/%d", fd);
	return path;
}

int open_regular(int directory, const char *path, int flags)
{
	int handle = openat(directory, path, O_PATH | O_CLOEXEC | flags);
	struct stat status;
	int fd = -EINVAL;

	if (handle < 0)
		return -errno;
	if (!fstat(handle, &status) && S_ISREG(status.st_mode)) {
		fd = open(fd_path(handle).text, O_RDONLY | O_CLOEXEC | O_NONBLOCK);
		if (fd < 0)
			fd = -errno;
	}
	close(handle);
	return fd;
}

int wait_also(int *set, int fd)
{
	struct epoll_event event = { .events = EPOLLIN };

	if (*set < 0)
		*set = epoll_create1(EPOLL_CLOEXEC);
	return *set < 0 || epoll_ctl(*set, EPOLL_CTL_ADD, fd, &event) ? -errno : 0;
}

bool ticker_set(int ticker, int64_t interval_ns)
{
	struct timespec interval = timespec_of(interval_ns);

	return !timerfd_settime(ticker, 0, &(struct itimerspec){ interval, interval }, NULL);
}

int ticker_open(int64_t interval_ns)
{
	int ticker = timerfd_create(CLOCK_MONOTONIC, TFD_CLOEXEC | TFD_NONBLOCK);

	if (!ticker_set(ticker, interval_ns))
		close_fd(&ticker);
	return ticker;
}

bool ticker_clear(int ticker)
{
	uint64_t ticks;

	return read(ticker, &ticks, sizeof(ticks)) > 0;
}

DIR *open_folder(int directory, const char *path)
{
	int fd = openat(directory, path, O_RDONLY | O_DIRECTORY | O_CLOEXEC);
	DIR *folder = fd < 0 ? NULL : fdopendir(fd);

	if (!folder)
		close_fd(&fd);
	return folder;
}

int allow_many_fds(void)
{
	struct rlimit limit = { 0 };

	getrlimit(RLIMIT_NOFILE, &limit);
	limit.rlim_cur = limit.rlim_max;
	return setrlimit(RLIMIT_NOFILE, &limit) ? 0
						: (int)min64((int64_t)limit.rlim_cur, INT32_MAX);
}
