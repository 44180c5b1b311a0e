/* SPDX-License-Identifier: MIT */
/* What simulate shares with watch. */
#pragma once

#include "user/cmd/driver.h"

struct watch_options {
	struct common_options common;
	bool summary;
	int64_t min_pause_ns;
};

/* Prints a line for each collection of the source, and then the summary. */
int watch_print(source_opener *open, struct watch_options *options, struct fault *fault);
