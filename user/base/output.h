/* SPDX-License-Identifier: MIT */
/* The file that -o names. */
#pragma once

#include <stdbool.h>
#include <stdio.h>

#include "user/base/fault.h"

/* Private to its owner, never through a link, and never over existing data unless forced. */
int output_open(FILE **file, const char *path, bool force, struct fault *fault);

/* Opens a folder, after making it private if it is new. Returns its descriptor. */
int output_folder(int parent, const char *path, struct fault *fault);

/* A file is written as a draft, which then takes its name in one step, or after an error is
 * removed. */
int output_draft(int folder, const char *name);
int output_publish(int folder, const char *name, int error);
