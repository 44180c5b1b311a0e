/* SPDX-License-Identifier: MIT */
/* The event loop of a command that follows one source. */
#pragma once

#include "user/cmd/command.h"

struct follower {
	source_opener *open;
	struct sink sink;
	FILE *out;	  /* flushed whenever the source has nothing more for now */
	const bool *done; /* the sink may set it */
};

/* Runs until the source ends, a signal comes or --duration is over. Returns what a command does. */
int follow(const struct follower *follower, const struct options *options, struct fault *fault);
