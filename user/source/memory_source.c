// SPDX-License-Identifier: MIT
/* A running JVM's resident memory as a source. It does not probe collections. */
#include <stdlib.h>

#include "model/analysis/memory_sites.h"
#include "model/text.h"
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
	bool has_started;
};

static int pump(struct source *source, struct fault *fault)
{
	struct memory_source *self = (struct memory_source *)source;

	(void)fault;
	if (!self->request.sample_ns)
		return 0;
	memory_watch_pump(self->watch);
	return !process_ended(&self->jvm->process);
}

static int close_source(struct source *source)
{
	struct memory_source *self = (struct memory_source *)source;

	if (self->has_started) {
		if (self->request.sample_ns)
			memory_watch_send(self->watch);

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

static int start(struct memory_source *self, struct fault *fault)
{
	struct jvm *jvm = self->jvm;
	struct observation identity = jvm_stamp(jvm, OBSERVED_JVM);

	jvm->identity.origin = jvm->depth == DEPTH_PERFDATA ? ORIGIN_COUNTERS : ORIGIN_MEMORY;
	container_find(&jvm->identity.place, &jvm->process);

	int error = memory_watch_open(&self->watch, jvm, self->request.sample_ns, &self->source.fd,
				      self->sink, fault);

	if (error)
		return error;
	if (self->request.sample_ns && wait_also(&self->source.fd, jvm->process.pidfd))
		return fail(fault, errno, "cannot wait for events: %s", strerror(errno));
	identity.jvm = jvm->identity;
	self->sink.take(self->sink.context, &identity);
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
