// SPDX-License-Identifier: MIT
#include "user/daemon/jvm_watch.h"

#include <pthread.h>
#include <sys/mman.h>
#include <unistd.h>

#include "user/output/explain.h"
#include "user/probe/closer.h"
#include "user/util/event_loop.h"
#include "user/util/system.h"

#define RETRY_NS (10 * SECOND)

static void log_recording_error(struct jvm_watch *watch, const struct fault *fault)
{
	watch->daemon->recording_errors++;
	daemon_log(&watch->daemon->log, TONE_WARNING, "pid %d is not recorded: %s",
		   (int)watch->analysis.jvm.pid, fault->text);
}

static void stop_recording(struct jvm_watch *watch)
{
	struct fault fault;

	if (watch->recorder && recorder_close(watch->recorder, &fault))
		log_recording_error(watch, &fault);
	watch->recorder = NULL;
}

static int start_recording(struct jvm_watch *watch, const struct observation *jvm,
			   struct fault *fault)
{
	struct daemon *daemon = watch->daemon;
	struct recorder_options plan = daemon->plan;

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
static void resume_recording(struct jvm_watch *watch)
{
	struct observation jvm = watch->source->identify(watch->source);
	struct fault fault;

	history_prune(watch->daemon->plan.folder, watch->daemon->budget);
	if (start_recording(watch, &jvm, &fault))
		return;
	watch->source->send_flags(watch->source, jvm);
	daemon_log(&watch->daemon->log, TONE_PLAIN, "pid %d is recorded again", (int)jvm.jvm.pid);
}

static void begin(struct jvm_watch *watch, const struct observation *observation)
{
	struct daemon *daemon = watch->daemon;
	struct fault fault;

	watch->entry = registry_claim(&daemon->registry, &observation->jvm);
	watch->has_begun = true;
	daemon->watched++;

	/* First, so that whoever reads the line can open the history. */
	int error = start_recording(watch, observation, &fault);

	daemon_log(&daemon->log, TONE_PLAIN, "watching %s%s%s", explain_jvm(&observation->jvm).text,
		   observation->jvm.remark[0] ? ". " : "", observation->jvm.remark);
	if (error)
		log_recording_error(watch, &fault);
}

void jvm_watch_take(void *context, const struct observation *observation)
{
	struct jvm_watch *watch = context;

	/* A source that is closed before it was started still sends an end. */
	if (!watch->has_begun && observation->type != OBSERVED_JVM)
		return;
	analysis_take(&watch->analysis, observation);
	watch->has_sampled |= observation->type == OBSERVED_SAMPLE;
	if (observation->type == OBSERVED_JVM)
		begin(watch, observation);
	if (watch->entry)
		registry_take(watch->entry, observation, &watch->analysis);
	if (watch->recorder && observation->type != OBSERVED_JVM)
		recorder_take(watch->recorder, observation);
	if (observation->type == OBSERVED_LOSS && observation->loss.why[0])
		daemon_log(&watch->daemon->log, TONE_WARNING, "pid %d: %s",
			   (int)watch->analysis.jvm.pid, observation->loss.why);
	if (observation->type == OBSERVED_END) {
		stop_recording(watch);
		watch->daemon->watched--;
		daemon_log(&watch->daemon->log, TONE_PLAIN, "detached from pid %d: %s",
			   (int)watch->analysis.jvm.pid, explain_ending(&observation->end).text);
	}
}

static void write_history(struct jvm_watch *watch)
{
	struct daemon *daemon = watch->daemon;
	struct fault fault;

	if (!watch->recorder && clock_ns(CLOCK_MONOTONIC) - watch->tried_ns > RETRY_NS)
		resume_recording(watch);
	if (!watch->recorder)
		return;
	recorder_resize(watch->recorder, history_share(daemon->budget, daemon->watched));
	if (recorder_tick(watch->recorder, &fault))
		stop_recording(watch);
}

/* Gives back the pages of this thread's stack that only deeper calls have used. */
__attribute__((noinline)) static void release_stack(char *bottom)
{
	int64_t page = getpagesize();
	/* This call and madvise() run in the page or two that are left. */
	int64_t unused = round_down((char *)__builtin_frame_address(0) - bottom, page) - page;

	if (bottom && unused > 0)
		madvise(bottom, unused, MADV_DONTNEED);
}

/* The lowest address of this thread's stack, or NULL. */
static char *find_stack_bottom(void)
{
	pthread_attr_t attributes;
	void *bottom = NULL;
	size_t size;

	if (pthread_getattr_np(pthread_self(), &attributes))
		return NULL;
	pthread_attr_getstack(&attributes, &bottom, &size);
	pthread_attr_destroy(&attributes);
	return bottom;
}

int jvm_watch_run(struct jvm_watch *watch, struct fault *fault)
{
	struct daemon *daemon = watch->daemon;
	struct source *source = watch->source;
	struct event_loop loop = event_loop_until(daemon->stop, UNKNOWN);
	char *stack_bottom = find_stack_bottom();
	bool is_stopping = false;
	int64_t written_ns = 0;
	int more = watch->entry ? 1 : fail(fault, ENOMEM, "out of memory");

	while (more > 0) {
		if (clock_ns(CLOCK_MONOTONIC) - written_ns >= RECORDER_TICK_NS) {
			written_ns = clock_ns(CLOCK_MONOTONIC);
			write_history(watch);
		}
		/* A sample takes several times the stack that a collection does. */
		if (watch->has_sampled)
			release_stack(stack_bottom);
		watch->has_sampled = false;
		more = event_loop_wait(&loop, source->fd, fault);
		is_stopping = !more;
		if (more > 0)
			more = source->pump(source, fault);
	}
	closer_defer();
	source->close(source);
	/* A stopping daemon has no time to prune. The next one does so when it starts. */
	if (!is_stopping)
		history_prune(daemon->plan.folder, daemon->budget);
	return more;
}
