// SPDX-License-Identifier: MIT
#include "user/daemon/watcher.h"

#include <malloc.h>
#include <stdlib.h>
#include <string.h>
#include <sys/mman.h>
#include <unistd.h>

#include "user/daemon/descriptors.h"
#include "user/daemon/jvm_watch.h"
#include "user/probe/closer.h"
#include "user/util/event_loop.h"
#include "user/util/system.h"

/* A class path can be very long, and what tells JVMs apart often follows it. */
#define COMMAND_LINE_BYTES (2 * MB)
/* For a JVM that is still starting. */
#define FIRST_DELAY_MS 10
#define MOST_DELAY_MS 320
#define STARTUP_MS 10000
/* After a failure. */
#define MOST_BACKOFF_NS (60 * SECOND)
#define MOST_SHORTAGE_BACKOFF_NS (4 * SECOND)
#define MOST_DOUBLINGS 6

/* A third result, beside 0 and errors: the process is not to be watched, or not yet. */
#define SKIPPED 1

static bool contains_any(const char *text, const char *const *parts)
{
	while (*parts && !strstr(text, *parts))
		parts++;
	return *parts;
}

/* -ENOENT: it is not selected. */
static int check_selection(const struct selection *selection, const struct process *process,
			   struct fault *fault)
{
	if (!*selection->matches && !*selection->excludes)
		return 0;

	char *line = malloc(COMMAND_LINE_BYTES);
	ssize_t length =
		line ? read_text(process->directory, "cmdline", line, COMMAND_LINE_BYTES) : -ENOMEM;

	for (char *at = line; length > 0 && (at = memchr(at, 0, line + length - at));)
		*at = ' ';

	bool selected = length > 0 &&
			(!*selection->matches || contains_any(line, selection->matches)) &&
			!contains_any(line, selection->excludes);

	free(line);
	if (error_is_shortage((int)length))
		return fail(fault, (int)-length, "cannot read its command line: %s",
			    strerror((int)-length));
	return selected ? 0 : -ENOENT;
}

/* 0: a JVM to attach to now. An error: it may be one, but cannot be read. Otherwise SKIPPED. */
static int check_candidate(struct watcher *watcher, struct fault *fault)
{
	struct daemon *daemon = watcher->daemon;
	struct process process;
	struct process_stat stat = { 0 };
	struct mappings mappings = { 0 };
	int error = process_open(&process, watcher->pid, fault);

	if (!error)
		error = process.pid == getpid()
				? -ENOENT
				: check_selection(&daemon->selection, &process, fault);
	if (!error && (error = process_stat(&process, &stat)))
		fault_write(fault, "cannot read its state: %s", strerror(-error));
	if (!error)
		error = libjvm_find(&mappings, &process, fault);
	process_close(&process);

	bool is_jvm = !error || mappings.openj9 || (error == -EACCES && !strcmp(stat.name, "java"));

	if (is_jvm && stat.age_ns < daemon->selection.min_age_ns) {
		watcher->retry.due_ns =
			clock_ns(CLOCK_MONOTONIC) + daemon->selection.min_age_ns - stat.age_ns;
		return SKIPPED;
	}
	if (is_jvm || error_is_shortage(error))
		return error;
	watcher->is_unwanted = error != -EAGAIN && error != -ESRCH;
	return SKIPPED;
}

static int check_limits(struct daemon *daemon, int64_t more_jvms, struct fault *fault)
{
	struct descriptors now = { descriptors_limit(), descriptors_open(), daemon->own_descriptors,
				   daemon->clients, daemon->watched };

	if (daemon->watched + more_jvms > MOST_JVMS)
		return fail(fault, ENOBUFS, "jgctop watches at most %d JVMs: choose with --match",
			    MOST_JVMS);
	if (!descriptors_suffice(&now, more_jvms))
		return fail(fault, EMFILE,
			    "the limit of %lld open files leaves too few for it: raise `ulimit -n`",
			    (long long)now.limit);
	return 0;
}

/* A JVM's descriptors depend on its collector and the attach method, hence the second check. */
static int attach(struct jvm_watch *watch, pid_t pid, struct fault *fault)
{
	struct daemon *daemon = watch->daemon;
	struct source **source = &watch->source;
	struct jvm *jvm = NULL;
	int error = check_limits(daemon, ++daemon->attaching, fault)
		?: jvm_open(&jvm, pid, DEPTH_SYMBOLS, fault)
		?: live_prepare(source, &daemon->request, (struct sink){ jvm_watch_take, watch }, fault)
		?: (*source)->attach(*source, jvm, fault);

	if (error)
		jvm_close(jvm);
	error = error ?: check_limits(daemon, 0, fault) ?: (*source)->start(*source, fault);
	daemon->attaching--;
	if (error && *source) {
		closer_defer();
		(*source)->close(*source);
		*source = NULL;
	}
	return error;
}

static int log_dry_run(struct watcher *watcher, struct fault *fault)
{
	struct jvm *jvm;
	int error = jvm_open(&jvm, watcher->pid, DEPTH_PERFDATA, fault);

	if (!error)
		daemon_log(&watcher->daemon->log, TONE_PLAIN, "would watch pid %d %s", watcher->pid,
			   jvm->identity.main);
	jvm_close(jvm);
	return error ?: SKIPPED;
}

static int try_once(struct watcher *watcher, struct jvm_watch **watch, struct fault *fault)
{
	struct daemon *daemon = watcher->daemon;
	int error = check_candidate(watcher, fault);

	if (error)
		return error;
	if (daemon->dry_run)
		return log_dry_run(watcher, fault);
	*watch = *watch ?: calloc(1, sizeof(**watch));
	if (!*watch)
		return fail(fault, ENOMEM, "out of memory");
	(*watch)->daemon = daemon;
	return attach(*watch, watcher->pid, fault);
}

static int try_while_starting(struct watcher *watcher, struct jvm_watch **watch,
			      struct fault *fault)
{
	struct daemon *daemon = watcher->daemon;
	int most_ms = daemon->dry_run || watcher->retry.failures ? 0 : STARTUP_MS;

	for (int waited_ms = 0;;) {
		int64_t ticket = attach_lock_enter(&daemon->attach_lock);

		watcher->try_began_ns = clock_ns(CLOCK_MONOTONIC);

		int error = ticket ? try_once(watcher, watch, fault) : SKIPPED;
		int delay_ms = (int)min64(FIRST_DELAY_MS + waited_ms / 2, MOST_DELAY_MS);

		watcher->try_began_ns = 0;
		attach_lock_leave(&daemon->attach_lock, ticket);
		if (error != -EAGAIN || waited_ms >= most_ms)
			return error;

		struct event_loop delay = event_loop_until(daemon->stop, delay_ms * MILLISECOND);

		event_loop_wait(&delay, -1, fault);
		waited_ms += delay_ms;
	}
}

bool retry_fail(struct retry *retry, int error, int64_t now_ns)
{
	bool is_new = error != retry->error;
	int64_t delay_ns = SECOND << min64(retry->failures++, MOST_DOUBLINGS);

	retry->error = error;
	retry->due_ns = now_ns + min64(delay_ns, error_is_shortage(error) ? MOST_SHORTAGE_BACKOFF_NS
									  : MOST_BACKOFF_NS);
	return is_new;
}

void watcher_fail(struct watcher *watcher, int error, const struct fault *fault)
{
	struct daemon *daemon = watcher->daemon;

	daemon->watch_errors++;
	daemon->unwatched += !watcher->retry.failures;
	daemon->waiting += !watcher->is_waiting;
	watcher->is_waiting = true;
	if (retry_fail(&watcher->retry, error, clock_ns(CLOCK_MONOTONIC)))
		daemon_log(&daemon->log, TONE_WARNING, "not watching pid %d: %s%s", watcher->pid,
			   fault->text, daemon->dry_run ? "" : "; it will be tried again");
}

void watcher_stop_waiting(struct watcher *watcher)
{
	watcher->daemon->waiting -= watcher->is_waiting;
	watcher->is_waiting = false;
	watcher->retry.error = 0;
}

bool watcher_is_blocked(struct watcher *watcher, int64_t now_ns)
{
	int64_t began_ns = watcher->try_began_ns;
	bool is_blocked = began_ns && now_ns - began_ns >= BLOCKED_NS;

	if (is_blocked && !watcher->was_blocked) {
		watcher->daemon->watch_errors++;
		daemon_log(&watcher->daemon->log, TONE_WARNING,
			   "not watching pid %d yet: reading it has been blocked for %lld s",
			   watcher->pid, BLOCKED_NS / SECOND);
	}
	watcher->was_blocked = is_blocked;
	return is_blocked;
}

/* Most of an analysis is empty histogram buckets. Such pages read as zeros again afterwards. */
static void release_zero_pages(void *block, size_t size)
{
	size_t page = (size_t)getpagesize();
	char *start = block;

	for (char *at = start + -(uintptr_t)start % page; at + page <= start + size; at += page)
		if (!*at && !memcmp(at, at + 1, page - 1))
			madvise(at, page, MADV_DONTNEED);
}

void *watcher_run(void *context)
{
	struct watcher *watcher = context;
	struct jvm_watch *watch = NULL;
	struct fault fault;
	int error = try_while_starting(watcher, &watch, &fault);

	if (watch && watch->source) {
		watcher_stop_waiting(watcher);
		/* Attaching takes far more memory than watching. */
		malloc_trim(0);
		release_zero_pages(watch, sizeof(*watch));
		error = jvm_watch_run(watch, &fault);
		/* The process has called exec(). The next scan looks at the new program. */
		if (error && !error_is_shortage(error)) {
			daemon_log(&watcher->daemon->log, TONE_WARNING, "%s", fault.text);
			error = 0;
		}
	}
	if (error < 0 && error != -ESRCH)
		watcher_fail(watcher, error, &fault);
	free(watch);
	watcher->is_done = true;
	return NULL;
}
