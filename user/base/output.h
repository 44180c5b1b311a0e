/* SPDX-License-Identifier: MIT */
/* The file that -o names. */
#pragma once

#include <stdbool.h>
#include <stdio.h>

#include "user/base/fault.h"

struct output {
	const char *path;
	FILE *stream;
	int fd;
	bool is_regular;
	bool is_new;
	bool has_begun;
};

/*
 * Private to its owner, never through a link, and never over existing data unless forced. Even then
 * that data stays until there is something to write, so a command that is refused loses nothing.
 */
int output_open(struct output *output, const char *path, bool force, struct fault *fault);

/* For whoever writes to the descriptor, and not to the stream. Returns that. */
int output_begin(struct output *output);

/* After the stream is closed. */
void output_close(struct output *output, bool has_failed);

/* Opens a folder, after making it private if it is new. Returns its descriptor. */
int output_folder(int parent, const char *path, struct fault *fault);

/* A file is written as a draft, which then takes its name in one step, or after an error is
 * removed. */
int output_draft(int folder, const char *name);
int output_publish(int folder, const char *name, int error);
