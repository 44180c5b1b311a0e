/* SPDX-License-Identifier: MIT */
/* Feeds one file, archive member or pipe to the reader, as UTF-8. */
#pragma once

#include <iconv.h>
#include <limits.h>

#include "user/gclog/reader.h"
#include "user/gclog/unpack.h"

/* What is being fed. */
struct progress {
	int status; /* of selecting the member */
	bool has_bytes;
	int64_t fed;
	iconv_t utf16; /* NULL for other text */
	bool has_odd_byte;
	char odd_byte;
};

struct input {
	char path[PATH_MAX];
	char name[PATH_MAX + NAME_MAX];
	struct member member;
	struct unpacker *unpacker; /* of a regular file */
	int pipe;		   /* of anything else, or -1 */
	int copy;		   /* of a pipe that is packed, or -1 */
	int64_t copied;
	size_t head_length;
	char head[TAR_HEADER_BYTES]; /* a pipe's first bytes, until they show its format */
	struct progress progress;
};

#define INPUT_CLOSED ((struct input){ .pipe = -1, .copy = -1 })

/*
 * Goes on to a member of a file; "-" is standard input, and `name` is for messages. Returns 1, or 0
 * if the archive has no such member.
 */
int input_open(struct input *input, const char *path, const char *name, int member,
	       struct fault *fault);
/*
 * Feeds one block, without waiting. Returns 1 if more may come, 0 at the end, and -ENOMSG if this
 * is no GC log. A pipe that is packed is not fed: at its end, `copy` is a file that holds it.
 */
int input_feed(struct input *input, struct gclog *log, struct fault *fault);
void input_close(struct input *input);
