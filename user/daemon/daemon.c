// SPDX-License-Identifier: MIT
#include "user/daemon/daemon.h"

#include <malloc.h>
#include <stdlib.h>
#include <string.h>
#include <sys/eventfd.h>

#include "user/daemon/watcher.h"
#include "user/util/system.h"

#define STACK_BYTES (1 * MB)
/* One for each JVM, and for each other process that is being checked. */
#define MOST_THREADS (4 * MOST_JVMS)

static void discard(struct daemon *daemon, struct watcher *watcher)
{
	watcher_stop_waiting(watcher);
	/* NOLINTNEXTLINE(clang-analyzer-unix.Malloc,clang-analyzer-core.NullDereference) */
	HASH_DEL(daemon->watchers, watcher);
	free(watcher);
}

static void start(struct daemon *daemon, struct watcher *watcher)
{
	pthread_attr_t attributes;
	struct fault fault;

	watcher->is_done = false;
	pthread_attr_init(&attributes);
	pthread_attr_setstacksize(&attributes, STACK_BYTES);

	int error = daemon->threads < MOST_THREADS
			    ? pthread_create(&watcher->thread, &attributes, watcher_run, watcher)
			    : EAGAIN;

	pthread_attr_destroy(&attributes);
	watcher->has_thread = !error;
	daemon->threads += !error;
	if (error)
		watcher_fail(watcher,
			     fail(&fault, ENOMEM, "cannot start a thread: %s", strerror(error)),
			     &fault);
}

static struct watcher *watcher_of(struct daemon *daemon, pid_t pid)
{
	struct watcher *watcher;

	HASH_FIND_INT(daemon->watchers, &pid, watcher);
	if (watcher || !(watcher = calloc(1, sizeof(*watcher))))
		return watcher;
	watcher->daemon = daemon;
	watcher->pid = pid;
	HASH_ADD_INT(daemon->watchers, pid, watcher);
	if (watcher->hh.tbl)
		return watcher;
	free(watcher);
	return NULL;
}

/* Even reading /proc/PID/cmdline can block, so only the watcher's thread reads the process. */
static enum next_offer on_candidate(void *context, pid_t pid)
{
	struct daemon *daemon = context;
	struct watcher *watcher = watcher_of(daemon, pid);

	if (!watcher) {
		daemon->watch_errors++;
		return OFFER_AT_NEXT_SCAN;
	}
	if (!watcher->has_thread && watcher->is_unwanted) {
		discard(daemon, watcher);
		return OFFER_WHEN_CHANGED;
	}
	watcher->last_seen_scan = daemon->host.scans;
	if (!watcher->has_thread && clock_ns(CLOCK_MONOTONIC) >= watcher->retry.due_ns)
		start(daemon, watcher);
	return OFFER_AT_NEXT_SCAN;
}

int daemon_scan(struct daemon *daemon, struct fault *fault)
{
	struct watcher *watcher;
	struct watcher *next;
	int64_t now_ns = clock_ns(CLOCK_MONOTONIC);

	daemon->blocked = 0;
	HASH_ITER(hh, daemon->watchers, watcher, next) {
		daemon->blocked += watcher_is_blocked(watcher, now_ns);
		if (watcher->has_thread && watcher->is_done) {
			pthread_join(watcher->thread, NULL);
			watcher->has_thread = false;
			daemon->threads--;
			daemon->has_freed_memory = true;
		}
		if (!watcher->has_thread && watcher->last_seen_scan != daemon->host.scans)
			discard(daemon, watcher);
	}
	if (daemon->has_freed_memory)
		malloc_trim(0);
	daemon->has_freed_memory = false;
	registry_expire(&daemon->registry, now_ns);
	return jvm_discovery_scan(&daemon->host, on_candidate, daemon, fault);
}

bool daemon_finish(struct daemon *daemon, int64_t deadline_ns)
{
	struct timespec deadline = timespec_of(deadline_ns);
	struct watcher *watcher;
	struct watcher *next;

	/* A dry run's threads end by themselves, with their answers. */
	if (!daemon->dry_run) {
		eventfd_write(daemon->stop, 1);
		attach_lock_close(&daemon->attach_lock);
	}
	HASH_ITER(hh, daemon->watchers, watcher, next) {
		if (!watcher->has_thread ||
		    !pthread_clockjoin_np(watcher->thread, NULL, CLOCK_MONOTONIC, &deadline))
			discard(daemon, watcher);
	}
	jvm_discovery_free(&daemon->host);
	if (!daemon->watchers)
		registry_free(&daemon->registry);
	return !daemon->watchers;
}
