/* SPDX-License-Identifier: MIT */
/* One process that may be a JVM, and the thread that looks at it and attaches to it. */
#pragma once

#include "user/base/hash.h"
#include "user/daemon/daemon.h"
#include "user/daemon/retry.h"

struct watcher {
	struct daemon *daemon;
	pid_t pid;
	_Atomic bool is_done;
	/* Its thread's, while there is one */
	bool is_unwanted; /* no JVM, or not selected */
	bool is_waiting;  /* counted in the daemon's `waiting` */
	struct retry retry;
	/* The scanning thread's own */
	UT_hash_handle hh;
	bool has_thread;
	pthread_t thread;
	int64_t offered; /* in which scan */
};

/* One try. If that attaches, it returns when the watch is over. */
void *watcher_run(void *context);

/* Logs and counts a failed try, and sets the time of the next. */
void watcher_fail(struct watcher *watcher, int error, const struct fault *fault);

void watcher_stop_waiting(struct watcher *watcher);
