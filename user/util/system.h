/* SPDX-License-Identifier: MIT */
/* Small wrappers of the operating system that several modules need. */
#pragma once

#include <dirent.h>
#include <stdbool.h>
#include <stdint.h>
#include <sys/types.h>
#include <time.h>

int64_t clock_ns(clockid_t clock);
struct timespec timespec_of(int64_t ns);

/* Closes a descriptor if it is open, and leaves -1. */
void close_fd(int *fd);

/* Reads the start of a small file as a string. Returns its length, or a negative errno value. */
ssize_t read_text(int directory, const char *path, char *text, size_t size);

/* Opens for reading only if it is a regular file: a FIFO or a device is never touched. */
int open_regular(int directory, const char *path, int flags);

/* A path that leads to an open descriptor. */
struct fd_path {
	char text[32];
};

struct fd_path fd_path(int fd);

/* Makes `set` readable whenever `fd` is. A set of -1 is created first. */
int wait_also(int *set, int fd);

/* A descriptor that turns readable at every interval, until it is cleared; or -1. */
int ticker_open(int64_t interval_ns);
bool ticker_set(int ticker, int64_t interval_ns);
/* Returns whether it had ticked. */
bool ticker_clear(int ticker);

/* NULL, with errno, if it cannot be opened. */
DIR *open_folder(int directory, const char *path);

/* Raises the limit on open descriptors as far as it goes, and returns it. */
int allow_many_fds(void);

/* Whether a negative errno value says that descriptors or memory ran out, which is temporary. */
bool error_is_shortage(int error);

int write_all(int fd, const void *bytes, size_t size);
