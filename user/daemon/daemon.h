/* SPDX-License-Identifier: MIT */
/* Watching every JVM on the host. Each has a thread, so that none can hold up the others. */
#pragma once

#include "user/daemon/attach_lock.h"
#include "user/daemon/log.h"
#include "user/daemon/registry.h"
#include "user/hotspot/jvm_discovery.h"
#include "user/source/source.h"
#include "user/store/recorder.h"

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
	struct recorder_options plan; /* its folder is that of the histories */
	int64_t budget;
	struct daemon_log log;
	bool dry_run;
	int stop; /* readable when the watchers should end */
	int64_t own_descriptors;

	struct registry registry;
	struct attach_lock attach_lock;
	struct look_budget look_budget;
	_Atomic int64_t clients; /* of HTTP */
	_Atomic int64_t attaching;
	_Atomic int64_t watched;
	_Atomic int64_t waiting; /* for another try */
	_Atomic int64_t unwatched;
	_Atomic int64_t watch_errors;
	_Atomic int64_t recording_errors;

	/* The scanning thread's own */
	struct jvm_discovery host;
	struct watcher *watchers;
	bool has_freed_memory; /* which the next scan returns to the kernel */
	int64_t threads;
	int64_t blocked; /* of those, how many are stuck reading their process */
};

/* Starts a thread for each process that may be a JVM and is new, or is due for another try. */
int daemon_scan(struct daemon *daemon, struct fault *fault);

/*
 * Ends the watchers, and waits for them until that time on CLOCK_MONOTONIC. Returns whether all
 * have ended. If not, the daemon must not be freed.
 */
bool daemon_finish(struct daemon *daemon, int64_t deadline_ns);
