/* SPDX-License-Identifier: MIT */
/* Creating output files and folders safely, as root among other users. */
#pragma once

#include <limits.h>
#include <stdbool.h>
#include <stdio.h>

#include "user/util/fault.h"

struct output_file {
	int folder; /* opened with O_PATH */
	char name[NAME_MAX + 1];
	FILE *stream;
	int fd;
	bool is_regular;
	bool is_new;
	bool is_draft; /* it replaces the existing file at the first write */
	bool has_begun;
};

/*
 * Private to its owner, never through a link, and never over existing data unless forced. Even then
 * that data stays until there is something to write, so a command that is refused loses nothing.
 * An existing file that others could read is replaced, and never written to.
 */
int output_file_open(struct output_file *output, const char *path, bool force, struct fault *fault);

/* For whoever writes to the descriptor, and not to the stream. Returns that. */
int output_file_begin(struct output_file *output);

/* After the stream is closed. */
void output_file_close(struct output_file *output, bool has_failed);

/* Opens a folder that is no other user's, or makes a private one. Returns its descriptor. */
int output_file_folder(int start, const char *path, struct fault *fault);

/* Atomic replacement: write to a temporary file, then rename it, or after an error remove it. */
int output_file_draft(int folder, const char *name);
int output_file_publish(int folder, const char *name, int error);

/* Those that killed writers have left. No other may be writing in that folder. */
void output_file_remove_drafts(int folder);
