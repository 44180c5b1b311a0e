/* SPDX-License-Identifier: MIT */
/* The file that -o names. */
#pragma once

#include <stdbool.h>
#include <stdio.h>

#include "user/base/fault.h"

/* Private to its owner, never through a link, and never over existing data unless forced. */
int output_open(FILE **file, const char *path, bool force, struct fault *fault);
