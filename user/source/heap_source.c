// SPDX-License-Identifier: MIT
#include "user/source/heap_source.h"

#include <unistd.h>

#include "model/graph/summarize.h"
#include "model/text.h"
#include "user/hotspot/core_jvm.h"
#include "user/hprof/hprof.h"
#include "user/linux/container.h"
#include "user/linux/host_workspace.h"
#include "user/tracer/tracer.h"
#include "user/util/system.h"

static int open_live(struct heap_source *source, pid_t pid, struct fault *fault)
{
	int error = jvm_open_started(&source->jvm, pid, DEPTH_SYMBOLS, fault);

	if (error)
		return error;
	if (source->jvm->depth == DEPTH_PERFDATA)
		return fail(fault, EPERM, NO_MEMORY_ACCESS, pid);
	source->jvm->identity.origin = ORIGIN_MEMORY;
	container_find(&source->jvm->identity.place, &source->jvm->process);
	return 0;
}

int heap_source_open(struct heap_source *source, struct workspace *workspace, pid_t pid,
		     const char *path, const char *jdk, struct fault *fault)
{
	*source = (struct heap_source){ workspace, .path = path };
	if (!path)
		return open_live(source, pid, fault);
	if (access(path, R_OK))
		return fail(fault, errno, "cannot read %s: %s", path, strerror(errno));
	if (hprof_is(path))
		return 0;
	return core_jvm_is(path)
		       ? core_jvm_open(&source->jvm, path, jdk, fault)
		       : fail(fault, EINVAL, "%s is no core file, HPROF file or recording", path);
}

void heap_source_close(struct heap_source *source)
{
	jvm_close(source->jvm);
	source->jvm = NULL;
}

static int trace(struct heap_source *source, struct graph *graph, struct object_values *values,
		 struct fault *fault)
{
	if (source->jvm->left_out.text[0])
		return fail(fault, ENODATA, "%s", source->jvm->left_out.text);

	int error = tracer_read(graph, source->jvm, values, fault);

	source->identity = jvm_stamp(source->jvm, OBSERVED_JVM);
	source->identity.jvm = source->jvm->identity;
	return error;
}

int heap_source_read(struct heap_source *source, struct graph *graph, struct object_values *values,
		     struct fault *fault)
{
	int64_t start_ns = clock_ns(CLOCK_MONOTONIC);
	int error = graph_init(graph, source->workspace);

	if (!error)
		error = source->jvm
				? trace(source, graph, values, fault)
				: hprof_read(graph, source->path, values, &source->identity, fault);
	graph->reading.duration_ns = clock_ns(CLOCK_MONOTONIC) - start_ns;
	source->identity.jvm.unseen_events = EVENT_BIT(EVENT_KINDS) - 1;
	TEXT_COPY(source->identity.jvm.blind_to, "all but what is in the heap");
	return host_workspace_finish(source->workspace, error, fault);
}

int heap_source_summarize(struct heap_source *source, const char *class,
			  struct heap_summary *summary, struct fault *fault)
{
	struct graph graph = { 0 };
	int error =
		heap_source_read(source, &graph, NULL, fault)
			?: host_workspace_finish(source->workspace,
						 graph_summarize(&graph, class, summary), fault);

	summary->time_ns = source->identity.time_ns;
	summary->uptime_ns = source->identity.uptime_ns;
	graph_free(&graph);
	return error;
}
