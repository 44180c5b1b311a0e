/* SPDX-License-Identifier: MIT */
/* The thread that looks at one process, and if it is a JVM watches it to its end. */
#pragma once

#include "user/daemon/daemon.h"

struct watcher {
	struct daemon *daemon;
	pid_t pid;
	_Atomic enum finding finding;
	_Atomic bool is_done;
	/* The scanning thread's own */
	pthread_t thread;
	bool was_heard;
	int scans_done;
	struct watcher *next;
};

void *watcher_run(void *context);
