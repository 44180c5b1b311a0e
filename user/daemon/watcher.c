// SPDX-License-Identifier: MIT
#include "user/daemon/watcher.h"

#include <errno.h>
#include <fcntl.h>
#include <malloc.h>
#include <poll.h>
#include <stdlib.h>
#include <string.h>
#include <unistd.h>

#include "user/base/system.h"
#include "user/source/live.h"
#include "user/store/history.h"
#include "user/view/explain.h"

/* A class path can be very long, and what tells JVMs apart often follows it. */
#define COMMAND_LINE_BYTES (2 * MB)
#define RETRY_NS (10 * SECOND)

struct watch {
	struct daemon *daemon;
	struct analysis analysis;
	struct entry *entry;
	struct recorder *recorder;
	int64_t tried_ns; /* to record */
	char history[HISTORY_NAME_BYTES];
};

#define LOG(daemon, tone, ...)                                                                     \
	do {                                                                                       \
		flockfile((daemon)->log.out);                                                      \
		page_note(&(daemon)->log, tone, NULL, __VA_ARGS__);                                \
		fflush((daemon)->log.out);                                                         \
		funlockfile((daemon)->log.out);                                                    \
	} while (0)

static bool holds_any(const char *text, const char *const *parts)
{
	while (*parts && !strstr(text, *parts))
		parts++;
	return *parts;
}

static bool is_selected(const struct selection *selection, const struct process *process)
{
	if (!*selection->matches && !*selection->excludes)
		return true;

	char *line = malloc(COMMAND_LINE_BYTES);
	ssize_t length =
		line ? read_text(process->directory, "cmdline", line, COMMAND_LINE_BYTES) : 0;

	for (char *at = line; length > 0 && (at = memchr(at, 0, line + length - at));)
		*at = ' ';

	bool selected = length > 0 &&
			(!*selection->matches || holds_any(line, selection->matches)) &&
			!holds_any(line, selection->excludes);

	free(line);
	return selected;
}

/* Returns whether the process is still there, and the daemon too. */
static bool wait_for(const struct daemon *daemon, const struct process *process, int64_t ns)
{
	struct pollfd fds[] = { { daemon->stop, POLLIN, 0 }, { process->pidfd, POLLIN, 0 } };

	return !ppoll(fds, COUNT(fds), &(struct timespec){ ns / SECOND, ns % SECOND }, NULL);
}

/* FOUND_FOR_GOOD: it is a JVM that is to be watched now. */
static enum finding screen(struct watcher *watcher)
{
	struct daemon *daemon = watcher->daemon;
	struct process process;
	struct process_stat stat = { 0 };
	struct mappings mappings;
	struct fault fault;
	int error = process_open(&process, watcher->pid, &fault);

	if (!error && (process.pid == getpid() || !is_selected(&daemon->selection, &process)))
		error = -ENOENT;
	if (!error)
		error = library_find(&mappings, &process, &fault);
	if (!error)
		error = process_stat(&process, &stat);
	if (!error && stat.age_ns < daemon->selection.min_age_ns && !daemon->dry_run &&
	    !wait_for(daemon, &process, daemon->selection.min_age_ns - stat.age_ns))
		error = -ESRCH;
	process_close(&process);
	if (!error && daemon->dry_run && stat.age_ns < daemon->selection.min_age_ns)
		error = -EAGAIN;
	return !error ? FOUND_FOR_GOOD : error == -EAGAIN ? FOUND_LATER : FOUND_NOTHING;
}

static void complain(struct watch *watch, const struct fault *fault)
{
	watch->daemon->recording_errors++;
	LOG(watch->daemon, TONE_WARNING, "pid %d is not recorded: %s", (int)watch->analysis.jvm.pid,
	    fault->text);
}

static void stop_recording(struct watch *watch)
{
	struct fault fault;

	if (watch->recorder && recorder_close(watch->recorder, &fault))
		complain(watch, &fault);
	watch->recorder = NULL;
}

static int start_recording(struct watch *watch, const struct observation *jvm, struct fault *fault)
{
	struct daemon *daemon = watch->daemon;
	struct recorder_plan plan = daemon->plan;

	watch->tried_ns = clock_ns(CLOCK_MONOTONIC);
	plan.name = watch->history;
	plan.max_bytes = history_share(daemon->budget, daemon->watched);

	int fd = history_create(plan.folder, watch->history, jvm, fault);
	int error = fd < 0 ? fd : recorder_open(&watch->recorder, fd, &plan, fault);

	if (!error) {
		recorder_take(watch->recorder, jvm);
		error = recorder_tick(watch->recorder, fault);
	}
	if (error && watch->recorder) {
		recorder_close(watch->recorder, fault);
		watch->recorder = NULL;
	}
	if (error && fd >= 0)
		unlinkat(plan.folder, watch->history, 0);
	close_fd(&fd);
	return error;
}

/* A disk that was full may have room again. What was written before stays as an ended history. */
static void resume_recording(struct watch *watch, struct source *source)
{
	struct observation jvm = jvm_stamp(live_jvm(source), OBSERVED_JVM);
	struct fault fault;

	jvm.jvm = live_jvm(source)->facts;
	history_prune(watch->daemon->plan.folder, watch->daemon->budget);
	if (start_recording(watch, &jvm, &fault))
		return;
	live_send_flags(source, jvm);
	LOG(watch->daemon, TONE_PLAIN, "pid %d is recorded again", (int)jvm.jvm.pid);
}

static void begin(struct watch *watch, const struct observation *observation)
{
	struct daemon *daemon = watch->daemon;
	struct fault fault;

	watch->entry = registry_claim(&daemon->registry, &observation->jvm);
	daemon->watched++;

	/* First, so that whoever reads the line can open the history. */
	int error = start_recording(watch, observation, &fault);

	LOG(daemon, TONE_PLAIN, "watching %s%s%s", explain_jvm(&observation->jvm).text,
	    observation->jvm.remark[0] ? ". " : "", observation->jvm.remark);
	if (error)
		complain(watch, &fault);
}

static void end(struct watch *watch, const struct observation *observation)
{
	struct daemon *daemon = watch->daemon;
	stop_recording(watch);
	history_prune(daemon->plan.folder, daemon->budget);
	daemon->watched--;
	LOG(daemon, TONE_PLAIN, "let go of pid %d: %s", (int)watch->analysis.jvm.pid,
	    explain_ending(&observation->end).text);
}

static void take(void *context, const struct observation *observation)
{
	struct watch *watch = context;

	analysis_take(&watch->analysis, observation);
	if (observation->type == OBSERVED_JVM)
		begin(watch, observation);
	if (watch->entry)
		registry_take(watch->entry, observation, &watch->analysis);
	if (watch->recorder && observation->type != OBSERVED_JVM)
		recorder_take(watch->recorder, observation);
	if (observation->type == OBSERVED_END)
		end(watch, observation);
}

static void keep_watching(struct watch *watch, struct source *source)
{
	struct daemon *daemon = watch->daemon;
	struct pollfd fds[] = { { daemon->stop, POLLIN, 0 }, { source->fd, POLLIN, 0 } };
	struct fault fault;
	int64_t written_ns = 0;
	int more = 1;

	do {
		int64_t now_ns = clock_ns(CLOCK_MONOTONIC);

		if (!watch->recorder && now_ns - watch->tried_ns > RETRY_NS)
			resume_recording(watch, source);
		if (!watch->recorder || now_ns - written_ns < RECORDER_TICK_NS)
			continue;
		written_ns = now_ns;
		recorder_resize(watch->recorder, history_share(daemon->budget, daemon->watched));
		if (recorder_tick(watch->recorder, &fault))
			stop_recording(watch);
	} while ((poll(fds, COUNT(fds), -1) > 0 || errno == EINTR) && !fds[0].revents &&
		 (more = source->pump(source, &fault)) > 0);
	if (more < 0)
		LOG(daemon, TONE_WARNING, "%s", fault.text);
}

static int watch_jvm(struct watcher *watcher, struct fault *fault)
{
	struct watch *watch = calloc(1, sizeof(*watch));
	struct source *source;

	if (!watch)
		return fail(fault, ENOMEM, "out of memory");
	watch->daemon = watcher->daemon;

	int error = live_open(&source, watcher->pid, &watch->daemon->request,
			      (struct sink){ take, watch }, fault);

	if (!error) {
		watcher->finding = FOUND_FOR_GOOD;
		/* Attaching takes far more memory than watching. */
		malloc_trim(0);
		keep_watching(watch, source);
		source->close(source);
	}
	free(watch);
	return error;
}

static int name_jvm(struct watcher *watcher, struct fault *fault)
{
	struct jvm *jvm;
	int error = jvm_open(&jvm, watcher->pid, DEPTH_COUNTERS, fault);

	if (!error)
		LOG(watcher->daemon, TONE_PLAIN, "would watch pid %d %s", watcher->pid,
		    jvm->facts.main);
	jvm_close(jvm);
	return error;
}

void *watcher_run(void *context)
{
	struct watcher *watcher = context;
	struct daemon *daemon = watcher->daemon;
	enum finding finding = screen(watcher);
	struct fault fault;
	int error = finding == FOUND_FOR_GOOD
			    ? (daemon->dry_run ? name_jvm : watch_jvm)(watcher, &fault)
			    : 0;

	if (error && error != -ESRCH) {
		daemon->unwatched++;
		LOG(daemon, TONE_WARNING, "not watching pid %d: %s", watcher->pid, fault.text);
	}
	watcher->finding = error == -EAGAIN ? FOUND_NOTHING : finding;
	watcher->is_done = true;
	return NULL;
}
