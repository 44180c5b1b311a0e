/* SPDX-License-Identifier: MIT */
/* Feeds the source that the options name to a command's sink, from the event loop. */
#pragma once

#include "user/cmd/command.h"

struct driver {
	struct sink sink;
	/* The rest are optional. The callbacks get the sink's context. */
	const bool *done; /* the sink sets it to stop */
	/* If the sink leaves a text here, a file fails with "FILE holds no" and that text. */
	const char *const *missing;
	source_opener *open; /* NULL: source_open */
	int64_t tick_ns;
	int (*tick)(void *context, struct fault *fault);
	void (*on_sigusr1)(void *context);
	/* For a command that answers at the end: given a pid, read the daemon's history of it. */
	bool prefers_history;
};

/* Runs until the source ends, a signal comes or --duration is over. Returns as a command does. */
int run_source(const struct driver *driver, struct common_options *options, struct fault *fault);
