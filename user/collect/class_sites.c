// SPDX-License-Identifier: MIT
#include "user/collect/class_sites.h"

#include "model/graph/reach.h"
#include "user/hotspot/metadata_size.h"
#include "user/linux/host_workspace.h"
#include "user/tracer/class_table.h"
#include "user/tracer/tracer.h"
#include "user/util/system.h"

/* Real metadata takes a few microseconds a class. */
#define MOST_WEIGHING_NS (20 * SECOND)

/* An unloaded class's address may have gone to another while the probe was detached. */
static bool is_same_class(const struct jvm *jvm, const struct creation *class)
{
	return vmstructs_follow(&jvm->vmstructs, class->id,
				"Klass::_class_loader_data|InstanceKlass::_class_loader_data") ==
	       class->owner;
}

/* Returns the bytes of those that could be unloaded, or UNKNOWN if it took too long. */
static int64_t weigh_loaded(struct creations *defined, const struct jvm *jvm,
			    const struct java_classes *classes)
{
	struct page_cache cache;
	int64_t unloadable = 0;
	int64_t deadline_ns = clock_ns(CLOCK_MONOTONIC) + MOST_WEIGHING_NS;

	memory_cache_begin(jvm->memory, &cache);
	for (size_t i = 0; i < classes->list.count && known(unloadable); i++) {
		const struct java_class *class = &classes->list.items[i];
		struct creation *definition = creations_find(defined, class->klass);

		if (!definition || !is_same_class(jvm, definition))
			continue;
		definition->bytes = metadata_size_of_class(&jvm->vmstructs, class->klass);
		if (!class->is_permanent)
			unloadable += (int64_t)((double)definition->bytes * definition->weight);
		if (clock_ns(CLOCK_MONOTONIC) > deadline_ns)
			unloadable = UNKNOWN;
	}
	memory_cache_end(jvm->memory);
	return unloadable;
}

int class_sites_weigh(struct creations *defined, const struct jvm *jvm, int64_t *unloadable,
		      struct fault *fault)
{
	struct references references;
	struct java_classes classes = { 0 };
	struct class_table *table = NULL;
	int error = references_init(&references, jvm)
			    ? class_table_open(&table, &references, &classes, fault)
			    : fail(fault, ENOTSUP, "cannot read the heap of JVM %s", jvm->name);

	*unloadable = error ? 0 : weigh_loaded(defined, jvm, &classes);
	if (!known(*unloadable))
		error = fail(fault, ETIMEDOUT, "reading their metadata took too long");
	class_table_close(table);
	java_classes_free(&classes);
	return error;
}

/* A soft reference keeps a class loaded through ordinary collections. */
static bool stays(const struct graph *graph, const uint8_t *reach, const struct java_class *class)
{
	uint32_t mirror = graph_find(graph, class->mirror);

	return class->is_permanent || (mirror != NO_NODE && reach_of(reach, mirror) <= REACH_SOFT);
}

static int keep_reachable(struct creations *defined, const struct jvm *jvm,
			  const struct graph *graph, const uint8_t *reach)
{
	bool *is_kept = calloc(defined->list.count, sizeof(*is_kept));

	if (!is_kept)
		return -ENOMEM;
	for (size_t i = 0; i < graph->classes.list.count; i++) {
		const struct java_class *class = &graph->classes.list.items[i];
		const struct creation *definition = creations_find(defined, class->klass);

		if (definition && stays(graph, reach, class) && is_same_class(jvm, definition))
			is_kept[definition - defined->list.items] = true;
	}
	for (size_t i = 0; i < defined->list.count; i++)
		if (!is_kept[i])
			defined->list.items[i].bytes = 0;
	free(is_kept);
	return 0;
}

static int trace(struct creations *defined, struct jvm *jvm, struct graph *graph,
		 struct fault *fault)
{
	struct reach_marks marks;
	uint8_t *reach;
	int error = tracer_read(graph, jvm, NULL, fault);

	if (error)
		return error;
	if (graph->reading.quality == HEAP_PARTIAL)
		return fail(fault, EAGAIN, "%s", graph->reading.why);
	if (!WORKSPACE_ALLOCATE(graph->workspace, reach, reach_bytes(graph)))
		return -ENOMEM;
	reach_init(&marks, graph, reach);
	error = reach_mark_all(&marks) ?: keep_reachable(defined, jvm, graph, reach);
	reach_free(&marks);
	WORKSPACE_RELEASE(graph->workspace, reach, reach_bytes(graph));
	return error;
}

int class_sites_drop_unreachable(struct creations *defined, struct jvm *jvm, struct fault *fault)
{
	struct workspace *workspace;
	struct graph graph = { 0 };
	int error = host_workspace_open(&workspace, &(struct workspace_request){ 0 }, fault);

	if (!error) {
		error = graph_init(&graph, workspace) ?: trace(defined, jvm, &graph, fault);
		error = host_workspace_finish(workspace, error, fault);
	}
	graph_free(&graph);
	host_workspace_close(workspace);
	return error;
}
