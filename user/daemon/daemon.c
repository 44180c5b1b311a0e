// SPDX-License-Identifier: MIT
#include "user/daemon/daemon.h"

#include <malloc.h>
#include <stdlib.h>
#include <sys/eventfd.h>
#include <utlist.h>

#include "user/base/system.h"
#include "user/daemon/watcher.h"

#define STACK_BYTES (1 * MB)
#define PATIENCE_S 5

static void discard(struct daemon *daemon, struct watcher *watcher)
{
	LL_DELETE(daemon->watchers, watcher); /* NOLINT(clang-analyzer-unix.Malloc) */
	daemon->watcher_count--;
	free(watcher);
}

static void start(struct daemon *daemon, pid_t pid)
{
	struct watcher *watcher =
		daemon->watcher_count < MOST_JVMS ? calloc(1, sizeof(*watcher)) : NULL;
	pthread_attr_t attributes;

	if (!watcher)
		return;
	watcher->daemon = daemon;
	watcher->pid = pid;
	watcher->finding = FOUND_LATER;
	LL_PREPEND(daemon->watchers, watcher);
	daemon->watcher_count++;
	pthread_attr_init(&attributes);
	pthread_attr_setstacksize(&attributes, STACK_BYTES);
	if (pthread_create(&watcher->thread, &attributes, watcher_run, watcher))
		discard(daemon, watcher);
	pthread_attr_destroy(&attributes);
}

/* Even a process's command line can block whoever reads it, so only its watcher looks at it. */
static enum finding offer(void *context, pid_t pid)
{
	struct daemon *daemon = context;
	struct watcher *watcher = daemon->watchers;

	while (watcher && (watcher->pid != pid || (watcher->was_heard && watcher->is_done)))
		watcher = watcher->next;
	if (!watcher) {
		start(daemon, pid);
		return FOUND_LATER;
	}

	bool is_done = watcher->is_done;
	enum finding finding = watcher->finding;

	watcher->was_heard = is_done || finding != FOUND_LATER;
	if (is_done && finding == FOUND_LATER)
		start(daemon, pid);
	return finding;
}

int daemon_scan(struct daemon *daemon, struct fault *fault)
{
	struct watcher *watcher;
	struct watcher *next;
	bool any_ended = false;

	/* One that is done stays for a scan, in which it is heard if its process is still there. */
	LL_FOREACH_SAFE(daemon->watchers, watcher, next) {
		if (watcher->is_done && watcher->scans_done++) {
			pthread_join(watcher->thread, NULL);
			discard(daemon, watcher);
			any_ended = true;
		}
	}
	if (any_ended)
		malloc_trim(0);
	registry_expire(&daemon->registry, clock_ns(CLOCK_MONOTONIC));
	return host_scan(&daemon->host, offer, daemon, fault);
}

bool daemon_finish(struct daemon *daemon)
{
	struct timespec deadline = { clock_ns(CLOCK_REALTIME) / SECOND + PATIENCE_S };

	eventfd_write(daemon->stop, 1);
	while (daemon->watchers && !pthread_timedjoin_np(daemon->watchers->thread, NULL, &deadline))
		discard(daemon, daemon->watchers);
	host_free(&daemon->host);
	if (!daemon->watchers)
		registry_free(&daemon->registry);
	return !daemon->watchers;
}
