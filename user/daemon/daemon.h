/* SPDX-License-Identifier: MIT */
/* Watching every JVM on the host. Each has a thread, so that none can hold up the others. */
#pragma once

#include <stdatomic.h>

#include "user/daemon/registry.h"
#include "user/jvm/host.h"
#include "user/source/source.h"
#include "user/store/recorder.h"
#include "user/view/table.h"

#define MOST_JVMS 1024

struct selection {
	const char *const *matches; /* each list ends with NULL */
	const char *const *excludes;
	int64_t min_age_ns;
};

struct watcher;

struct daemon {
	/* Set before the first scan */
	struct selection selection;
	struct source_request request;
	struct recorder_plan plan; /* its folder is that of the histories */
	int64_t budget;
	struct page log;
	bool dry_run;
	int stop; /* readable when the watchers should end */

	struct registry registry;
	_Atomic int64_t watched;
	_Atomic int64_t unwatched;
	_Atomic int64_t recording_errors;

	/* The scanning thread's own */
	struct host host;
	struct watcher *watchers;
	int64_t watcher_count;
};

/* Starts a watcher for each new process that may be a JVM, and clears up after those that are done.
 */
int daemon_scan(struct daemon *daemon, struct fault *fault);

/* Returns whether every watcher ended in time. If not, the daemon must not be freed. */
bool daemon_finish(struct daemon *daemon);
