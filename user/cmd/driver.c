// SPDX-License-Identifier: MIT
#include "user/cmd/driver.h"

#include <signal.h>

#include "user/hotspot/jvm_discovery.h"
#include "user/store/dump_files.h"
#include "user/store/history.h"
#include "user/util/event_loop.h"
#include "user/util/system.h"
#include "user/util/units.h"

struct run {
	const struct driver *driver;
	struct source *source;
};

static bool is_asked_for(const void *context, const struct observation *jvm)
{
	const struct common_options *options = context;
	struct process process;
	struct process_stat stat;
	struct fault ignored;

	if (options->pod)
		return jvm_discovery_is_pod(&jvm->jvm.place, options->pod);
	if (jvm->jvm.pid != parse_count(options->source.operands[0]))
		return false;

	/* A process that started after the history was written has reused the pid. */
	bool is_another = !process_open(&process, (pid_t)jvm->jvm.pid, &ignored) &&
			  !process_stat(&process, &stat) &&
			  clock_ns(CLOCK_REALTIME) - stat.age_ns > jvm->time_ns + SECOND;

	process_close(&process);
	return !is_another;
}

/* No history is used if an option asks for a duration, or for what the daemon does not record. */
static bool find_history(char path[PATH_MAX], const struct common_options *options)
{
	const struct source_request *source = &options->source;
	bool names_jvm = options->pod ? !source->operand_count
				      : source->operand_count == 1 &&
						known(parse_count(source->operands[0]));

	return names_jvm && !source->launch && !known(options->duration_ns) && !source->alloc &&
	       !source->profile_hertz && !source->promoted &&
	       history_find(path, PATH_MAX, options->dir ?: DEFAULT_FOLDER, is_asked_for, options);
}

static bool on_signal(void *context, int number, bool from_terminal)
{
	const struct run *run = context;

	if (number == SIGUSR1 && run->driver->on_sigusr1) {
		run->driver->on_sigusr1(run->driver->sink.context);
		return true;
	}
	if (run->source->signal)
		run->source->signal(run->source, number, from_terminal);
	return run->source->signal;
}

static int pump_until_done(const struct driver *driver, struct source *source,
			   struct event_loop *loop, FILE *out, struct fault *fault)
{
	int more = 1;

	while (more > 0 && !(driver->done && *driver->done) && !ferror(out)) {
		if (source->fd >= 0)
			fflush(out);
		more = event_loop_wait(loop, source->fd < 0 ? ALWAYS_READABLE : source->fd, fault);
		if (more > 0 && loop->is_readable)
			more = source->pump(source, fault);
		if (more > 0 && loop->has_ticked)
			more = driver->tick(driver->sink.context, fault) ?: 1;
	}
	return more < 0 ? more : 0;
}

int run_source(const struct driver *driver, struct common_options *options, struct fault *fault)
{
	char history[PATH_MAX];
	bool has_history = driver->prefers_history && find_history(history, options);
	int error = driver->prefers_history && !has_history ? options_source(options, fault) : 0;
	struct source_request request = options->source;
	bool is_silent = driver->prefers_history && request.pid && !known(options->duration_ns);
	char *operands[] = { history, NULL };
	struct run run = { driver };
	struct event_loop loop;
	int status = 0;

	if (error)
		return error;
	if (is_silent && options->dir)
		return fail(fault, ENOENT, "%s holds no history of JVM %d", options->dir,
			    request.pid);
	if (has_history) {
		request.operands = operands;
		request.operand_count = 1;
	}
	request.child_output_to_stderr = options->json;
	error = event_loop_open(&loop, request.launch || driver->on_sigusr1, fault)
			?: (driver->open ?: source_open)(&run.source, &request, driver->sink,
							 fault);
	if (!error) {
		if (is_silent)
			fprintf(stderr,
				"Watching JVM %d: the answer comes when it ends, or at Ctrl-C.\n",
				request.pid);
		loop.on_signal = on_signal;
		loop.context = &run;
		event_loop_start(&loop, driver->tick_ns, options->duration_ns);
		error = pump_until_done(driver, run.source, &loop, options->out, fault);
		status = run.source->close(run.source);
	}
	event_loop_close(&loop);
	if (!error && !status && !request.pid && !request.launch && driver->missing &&
	    *driver->missing)
		return fail(fault, ENODATA, "%s holds no %s", request.operands[0],
			    *driver->missing);
	return error ?: status;
}
