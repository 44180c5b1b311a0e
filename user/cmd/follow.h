/* SPDX-License-Identifier: MIT */
/* The event loop of a command that follows one source. */
#pragma once

#include <poll.h>

#include "user/cmd/command.h"

struct follower {
	source_opener *open;
	struct sink sink;
	FILE *out;	  /* flushed whenever the source has nothing more for now */
	const bool *done; /* the sink may set it */
	struct source_request request;
	/* These are optional, and get the sink's context. */
	int64_t tick_ns;
	int (*tick)(void *context, struct fault *fault);
	void (*on_sigusr1)(void *context);
	bool is_silent; /* until the end, which a person who waits on a JVM is told */
};

/* What the options ask of a source, but for the pid. */
struct source_request follow_request(const struct options *options);

/* A descriptor for the signals that end a command, which then do nothing else.
 * The others are those that are passed on to a child. */
int follow_signals(bool with_others);

/* As poll(), until a deadline on the monotonic clock, which may be UNKNOWN. */
int follow_wait(struct pollfd *fds, size_t count, int64_t deadline_ns);

/* Runs until the source ends, a signal comes or --duration is over. Returns what a command does. */
int follow(const struct follower *follower, const struct options *options, struct fault *fault);
