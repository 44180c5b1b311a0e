// SPDX-License-Identifier: MIT
/* A running JVM's resident memory as a source. It does not probe collections. */
#include <stdlib.h>

#include "model/analysis/memory_sites.h"
#include "model/text.h"
#include "user/collect/creation_profiler.h"
#include "user/collect/malloc_profiler.h"
#include "user/collect/memory_watch.h"
#include "user/linux/container.h"
#include "user/linux/exit_status.h"
#include "user/source/source.h"
#include "user/util/system.h"

struct memory_source {
	struct source source;
	struct source_request request;
	struct sink sink;
	struct jvm *jvm;
	struct memory_watch *watch;
	struct malloc_profiler *malloc_profiler;     /* or NULL */
	struct creation_profiler *creation_profiler; /* or NULL */
	bool has_started;
};

static void take_reading(void *context, const struct observation *observation)
{
	struct memory_source *self = context;

	if (self->malloc_profiler)
		malloc_profiler_take_reading(self->malloc_profiler, &observation->memory);
	self->sink.take(self->sink.context, observation);
}

static int pump(struct source *source, struct fault *fault)
{
	struct memory_source *self = (struct memory_source *)source;

	(void)fault;
	if (!self->request.sample_ns)
		return 0;
	if (self->malloc_profiler)
		malloc_profiler_pump(self->malloc_profiler);
	if (self->creation_profiler)
		creation_profiler_pump(self->creation_profiler);
	memory_watch_pump(self->watch);
	return !process_ended(&self->jvm->process);
}

static int close_source(struct source *source)
{
	struct memory_source *self = (struct memory_source *)source;

	if (self->has_started) {
		if (self->request.sample_ns)
			memory_watch_send(self->watch);
		if (self->malloc_profiler)
			malloc_profiler_close(self->malloc_profiler,
					      &self->request.site_coverage->malloc);
		creation_profiler_close(self->creation_profiler, self->request.site_coverage);

		struct observation end = jvm_stamp(self->jvm, OBSERVED_END);

		end.end = (struct ending){ ENDING_RUNNING, UNKNOWN };
		if (process_ended(&self->jvm->process))
			end.end = exit_status_of(
				(struct exit_code){ exit_status_read(&self->jvm->process) });
		self->sink.take(self->sink.context, &end);
	}
	memory_watch_close(self->watch);
	jvm_close(self->jvm);
	close_fd(&source->fd);
	free(self);
	return 0;
}

/* Without it, the parts still show what grows. */
static void open_malloc_profiler(struct memory_source *self, struct site_coverage *coverage)
{
	struct fault why;
	int error = malloc_profiler_open(&self->malloc_profiler, self->jvm,
					 self->request.attach_method, self->sink, &why);

	if (!error && wait_also(&self->source.fd, malloc_profiler_fd(self->malloc_profiler))) {
		error = fail(&why, errno, "cannot wait for events: %s", strerror(errno));
		malloc_profiler_close(self->malloc_profiler, NULL);
		self->malloc_profiler = NULL;
	}
	coverage->has_malloc = !error;
	if (error)
		SITE_COVERAGE_ADD(coverage, "No sites of malloc: %s.", why.text);
}

static void open_creation_profiler(struct memory_source *self, struct site_coverage *coverage)
{
	struct fault why;

	if (creation_profiler_open(&self->creation_profiler, self->jvm, self->request.attach_method,
				   &self->source.fd, self->sink, &why))
		SITE_COVERAGE_ADD(coverage, "No sites of threads and classes: %s.", why.text);
}

static int start(struct memory_source *self, struct fault *fault)
{
	struct jvm *jvm = self->jvm;
	struct observation identity = jvm_stamp(jvm, OBSERVED_JVM);

	jvm->identity.origin = jvm->depth == DEPTH_PERFDATA ? ORIGIN_COUNTERS : ORIGIN_MEMORY;
	container_find(&jvm->identity.place, &jvm->process);

	int error = memory_watch_open(&self->watch, jvm, self->request.sample_ns, &self->source.fd,
				      (struct sink){ take_reading, self }, fault);

	if (error)
		return error;
	if (self->request.sample_ns && wait_also(&self->source.fd, jvm->process.pidfd))
		return fail(fault, errno, "cannot wait for events: %s", strerror(errno));
	identity.jvm = jvm->identity;
	self->sink.take(self->sink.context, &identity);
	if (self->request.site_coverage) {
		open_creation_profiler(self, self->request.site_coverage);
		open_malloc_profiler(self, self->request.site_coverage);
	}
	memory_watch_send(self->watch);
	self->has_started = true;
	return 0;
}

int memory_source_open(struct source **source, const struct source_request *request,
		       struct sink sink, struct fault *fault)
{
	struct memory_source *self = calloc(1, sizeof(*self));

	if (!self)
		return fail(fault, ENOMEM, "out of memory");
	*self = (struct memory_source){ { -1, pump, close_source }, *request, sink };
	return source_opened(source, &self->source,
			     jvm_open_started(&self->jvm, request->pid, DEPTH_SYMBOLS, fault)
				     ?: start(self, fault));
}
