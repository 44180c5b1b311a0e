/* SPDX-License-Identifier: MIT */
/* One process that may be a JVM, and the thread that looks at it and attaches to it. */
#pragma once

#include "model/hash.h"
#include "user/daemon/daemon.h"

#define BLOCKED_NS (30 * SECOND)

struct retry {
	int64_t failures;
	int64_t due_ns;
	int error; /* the last */
};

struct watcher {
	struct daemon *daemon;
	pid_t pid;
	_Atomic bool is_done;
	_Atomic int64_t try_began_ns; /* 0 between tries, and once it is attached */
	/* Its thread's, while there is one */
	bool is_unwanted; /* no JVM, or not selected */
	bool is_waiting;  /* counted in the daemon's `waiting` */
	struct retry retry;
	/* The scanning thread's own */
	UT_hash_handle hh;
	bool has_thread;
	bool was_blocked;
	pthread_t thread;
	int64_t last_seen_scan; /* in which scan */
};

/* The thread: one attempt to attach. If that works, it returns when the JVM or the daemon ends. */
void *watcher_run(void *context);

/*
 * Exponential backoff from a second: up to four while descriptors or memory are short, otherwise
 * up to a minute. Returns whether the error differs from the last one, and so is worth logging.
 */
bool retry_fail(struct retry *retry, int error, int64_t now_ns);

/* Logs and counts a failed try, and sets the time of the next. */
void watcher_fail(struct watcher *watcher, int error, const struct fault *fault);

void watcher_stop_waiting(struct watcher *watcher);

/* For the scanning thread: whether a try has lasted BLOCKED_NS. It logs and counts that once. */
bool watcher_is_blocked(struct watcher *watcher, int64_t now_ns);
