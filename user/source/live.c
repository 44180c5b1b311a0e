// SPDX-License-Identifier: MIT
#include "user/source/live.h"

#include <errno.h>
#include <stdlib.h>
#include <string.h>

#include "user/base/system.h"
#include "user/source/traced.h"

struct live {
	struct source source;
	struct sink sink;
	enum way way;
	struct probes *probes;
	struct traced traced;
};

static int pump(struct source *source, struct fault *fault)
{
	struct live *live = (struct live *)source;

	(void)fault;
	probes_drain(live->probes);
	return !process_ended(&live->traced.jvm->process);
}

static int close_live(struct source *source)
{
	struct live *live = (struct live *)source;

	if (live->traced.jvm)
		traced_detach(&live->traced);
	probes_close(live->probes);
	close_fd(&source->fd);
	free(live);
	return 0;
}

int live_prepare(struct source **source, const struct source_request *request, struct sink sink,
		 struct fault *fault)
{
	struct live *live = calloc(1, sizeof(*live));

	if (!live)
		return fail(fault, ENOMEM, "out of memory");
	live->source = (struct source){ .fd = -1, .pump = pump, .close = close_live };
	live->sink = sink;
	live->way = request->way;

	int error = probes_open(&live->probes, request->route, 1, fault);

	if (error)
		close_live(&live->source);
	else
		*source = &live->source;
	return error;
}

int live_attach(struct source *source, struct jvm *jvm, struct fault *fault)
{
	struct live *live = (struct live *)source;

	close_fd(&source->fd);

	int error = wait_also(&source->fd, probes_fd(live->probes));

	if (!error)
		error = wait_also(&source->fd, jvm->process.pidfd);
	if (error)
		return fail(fault, -error, "cannot wait for events: %s", strerror(-error));
	return traced_attach(&live->traced, live->probes, jvm, live->way, live->sink, fault);
}

void live_start(struct source *source)
{
	traced_start(&((struct live *)source)->traced);
}

int live_open(struct source **source, pid_t pid, const struct source_request *request,
	      struct sink sink, struct fault *fault)
{
	struct source *live = NULL;
	struct jvm *jvm;
	int error = jvm_open_started(&jvm, pid, fault);

	if (!error)
		error = live_prepare(&live, request, sink, fault);
	if (!error)
		error = live_attach(live, jvm, fault);
	if (error) {
		jvm_close(jvm);
		if (live)
			close_live(live);
		return error;
	}
	live_start(live);
	*source = live;
	return 0;
}
