// SPDX-License-Identifier: MIT
/* A JVM that jgctop starts, as a source. */
#include <pthread.h>
#include <signal.h>
#include <stdlib.h>
#include <string.h>
#include <sys/eventfd.h>

#include "user/hotspot/child.h"
#include "user/source/source.h"
#include "user/util/system.h"

struct launched {
	struct source source;
	struct child child;
	struct source *live; /* NULL once the JVM has ended */
	const char *program;
	/* The tracer thread owns the child and the live source until it is joined. */
	pthread_t tracer;
	bool is_tracing;
	bool attached;
	int traced_fd;
	int trace_error;
	struct fault trace_fault;
};

static int attach(void *context, struct jvm *jvm, struct fault *fault)
{
	struct launched *launched = context;

	jvm->identity.from_start = true;

	int error = launched->live->attach(launched->live, jvm, fault);

	launched->attached = !error;
	return error;
}

static void *run_tracer(void *context)
{
	struct launched *launched = context;

	launched->trace_error =
		child_trace_until_jvm(&launched->child, attach, launched, &launched->trace_fault);
	eventfd_write(launched->traced_fd, 1);
	return NULL;
}

static void join_tracer(struct launched *launched)
{
	pthread_join(launched->tracer, NULL);
	launched->is_tracing = false;
	close_fd(&launched->traced_fd);
	if (launched->attached)
		launched->trace_error =
			launched->live->start(launched->live, &launched->trace_fault);
}

static int pump(struct source *source, struct fault *fault)
{
	struct launched *launched = (struct launched *)source;

	if (launched->is_tracing) {
		join_tracer(launched);
		if (launched->trace_error)
			return fail(fault, -launched->trace_error, "%s: %s", launched->program,
				    launched->trace_fault.text);
		if (wait_also(&source->fd, launched->live->fd) ||
		    wait_also(&source->fd, launched->child.pidfd))
			return fail(fault, errno, "cannot wait for events: %s", strerror(errno));
	}
	/* A script that started the JVM may run on after it. */
	if (launched->live && launched->live->pump(launched->live, fault) <= 0) {
		launched->live->close(launched->live);
		launched->live = NULL;
	}
	return !child_has_ended(&launched->child);
}

static void forward_signal(struct source *source, int number, bool from_terminal)
{
	struct launched *launched = (struct launched *)source;

	/* The terminal has told the whole process group already. */
	if (!from_terminal)
		kill(launched->child.pid, number);
}

static int close_launched(struct source *source)
{
	struct launched *launched = (struct launched *)source;

	if (launched->is_tracing) {
		pthread_cancel(launched->tracer);
		join_tracer(launched);
	}
	if (launched->live)
		launched->live->close(launched->live);

	int status = (int)max64(launched->child.status, 0);

	child_close(&launched->child);
	close_fd(&launched->traced_fd);
	close_fd(&source->fd);
	free(launched);
	return status;
}

static int start_tracer(struct launched *launched, struct fault *fault)
{
	launched->traced_fd = eventfd(0, EFD_CLOEXEC);

	int error = -wait_also(&launched->source.fd, launched->traced_fd);

	if (!error)
		error = pthread_create(&launched->tracer, NULL, run_tracer, launched);
	if (error)
		return fail(fault, error, "cannot start a thread: %s", strerror(error));
	launched->is_tracing = true;
	return 0;
}

int launched_open(struct source **source, const struct source_request *request, struct sink sink,
		  struct fault *fault)
{
	struct launched *launched = malloc(sizeof(*launched));

	if (!launched)
		return fail(fault, ENOMEM, "out of memory");
	*launched = (struct launched){
		.source = { .fd = -1,
			    .pump = pump,
			    .signal = forward_signal,
			    .close = close_launched },
		.child = { .pidfd = -1, .socket = -1 },
		.program = request->launch[0],
		.traced_fd = -1,
	};

	/* First, so that no JVM is started that cannot be watched. */
	int error = live_prepare(&launched->live, request, sink, fault)
		?: child_start(&launched->child, request->launch, request->child_output_to_stderr, fault)
		?: start_tracer(launched, fault);

	return source_opened(source, &launched->source, error);
}
