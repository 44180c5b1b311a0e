/* SPDX-License-Identifier: MIT */
/* One file or pipe of a log, plain or gzip. */
#pragma once

#include <zlib.h>

#include "user/base/fault.h"
#include "user/gclog/reader.h"

struct input {
	const char *name;
	int fd;
	bool waits; /* it is no regular file */
	bool sniffed;
	bool is_gzip;
	bool in_member;
	bool damaged; /* its gzip data broke off */
	int64_t fed;
	z_stream stream;
};

/* "-" is standard input. */
int input_open(struct input *input, const char *path, struct fault *fault);
/*
 * Feeds what one read() gives. Returns 1 if more may come, 0 at the end, and -ENOMSG if this is no
 * GC log.
 */
int input_feed(struct input *input, struct gclog *log, struct fault *fault);
void input_close(struct input *input);
