/* SPDX-License-Identifier: MIT */
/* Cuts bytes, in pieces of any size, into the lines that a program wrote. */
#pragma once

#include <stddef.h>

#include "user/gclog/line_prefix.h"

/*
 * The rest of a longer line is dropped. Docker cuts lines at 16K, which JSON's escapes can make six
 * times as long.
 */
#define LINE_MAX_BYTES (128 * KB)

struct line_buffer {
	size_t length;
	char text[LINE_MAX_BYTES + 1];
};

struct lines {
	/* Gets each line that is not empty, without its prefix or the blanks at its end. */
	void (*take)(void *context, const char *text, const struct prefix *prefix);
	void *context;
	int64_t number; /* of the line that was last taken, in its file */
	bool after_return;
	bool has_markup; /* the line may hold colours or no-break spaces */
	struct line_buffer line;
	struct line_buffer parts[2]; /* of a split line, for stdout and stderr */
};

void lines_feed(struct lines *lines, const char *bytes, size_t size);
/* A split line may go on in the next file. */
void lines_end_file(struct lines *lines);
/* The same, when no file follows. */
void lines_end(struct lines *lines);
