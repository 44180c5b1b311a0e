/* SPDX-License-Identifier: MIT */
/*
 * The event loop of every command and of the daemon's threads. It calls ppoll() itself: a libevent
 * base would cost two or three more descriptors for each JVM that the daemon watches.
 */
#pragma once

#include "model/number.h"
#include "user/util/fault.h"

/* In place of a descriptor, for a file that is being read: the loop checks the rest and goes on. */
#define ALWAYS_READABLE (-2)

struct event_loop {
	int stop_fd;	     /* ends the loop when it is readable */
	int input_fd;	     /* a terminal, whose hangup ends the loop; or -1 */
	int ticker;	     /* or -1 */
	int64_t deadline_ns; /* on CLOCK_MONOTONIC, or UNKNOWN */
	/* Optional. Returns whether it handled the signal, which then does not end the loop. */
	bool (*on_signal)(void *context, int number, bool from_terminal);
	void *context;
	/* What the last wait found */
	bool is_readable;
	bool has_input;
	bool has_ticked;
};

/* A loop that ends after that long (UNKNOWN: never), or by a descriptor that stays the caller's. */
struct event_loop event_loop_until(int stop_fd, int64_t duration_ns);

/*
 * A command's loop, which SIGINT, SIGTERM and SIGHUP end. It blocks those, so open it before any
 * thread starts. `all_signals` adds SIGQUIT, SIGUSR1 and SIGUSR2. Close it even when this fails.
 */
int event_loop_open(struct event_loop *loop, bool all_signals, struct fault *fault);

/* Starts the ticker (0: none), the time limit (UNKNOWN: none) and the SIGTERM watchdog. */
void event_loop_start(struct event_loop *loop, int64_t tick_ns, int64_t duration_ns);

/* Waits for `fd`, which may be -1, or another event. Returns 1 to go on, and 0 at the end. */
int event_loop_wait(struct event_loop *loop, int fd, struct fault *fault);
void event_loop_close(struct event_loop *loop);
