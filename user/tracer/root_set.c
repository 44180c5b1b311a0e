// SPDX-License-Identifier: MIT
#include "user/tracer/root_set.h"

/* Then the stacks are left out of one reading, as they take the longest. */
#define MOST_SPOILED_READINGS 16

struct class_objects {
	uint64_t mirror;
	uint64_t loader;
};

int root_set_open(struct root_set *set, struct jvm *jvm, struct references *references,
		  struct graph *graph, struct fault *fault)
{
	int error = class_table_open(&set->classes, references, &graph->classes, fault)
		       ?: vm_roots_open(&set->vm, references, set->classes, fault)
		       ?: thread_roots_open(&set->threads, jvm, references, set->classes, fault);

	/* A collection may be the cause, and then it is tried again. */
	if (error) {
		root_set_close(set);
		java_classes_free(&graph->classes);
	}
	return error;
}

void root_set_close(struct root_set *set)
{
	if (set->threads)
		thread_roots_close(set->threads);
	if (set->vm)
		vm_roots_close(set->vm);
	if (set->classes)
		class_table_close(set->classes);
	*set = (struct root_set){ 0 };
}

static int read_roots(struct root_set *set, struct marker *marker, struct roots *roots,
		      struct fault *fault)
{
	bool lacks_threads = set->spoiled_threads >= MOST_SPOILED_READINGS;
	int error =
		class_table_refresh(set->classes, fault) ?: vm_roots_read(set->vm, roots, fault);

	if (!heap_access_holds(marker->access))
		return -EAGAIN;
	if (!error && !lacks_threads)
		error = thread_roots_read(set->threads, marker->ranges, roots, fault);
	if (!heap_access_holds(marker->access)) {
		set->spoiled_threads++;
		return -EAGAIN;
	}
	if (!error) {
		set->spoiled_threads = 0;
		set->lacks_threads = lacks_threads;
	}
	return error;
}

static int add_all(struct marker *marker)
{
	const struct roots *roots = &marker->graph->roots;
	const struct java_classes *classes = &marker->graph->classes;
	int error = 0;

	for (size_t i = 0; !error && i < roots->list.count; i++)
		error = marker_add(marker, roots->list.items[i].address);
	for (size_t i = 0; !error && i < roots->links.count; i++)
		error = marker_add(marker, roots->links.items[i].from)
				?: marker_add(marker, roots->links.items[i].to);
	for (size_t i = 0; !error && i < classes->list.count; i++)
		error = marker_add(marker, classes->list.items[i].mirror)
				?: marker_add(marker, classes->list.items[i].loader);
	return error;
}

int root_set_read(struct root_set *set, struct marker *marker, struct fault *fault)
{
	struct graph *graph = marker->graph;
	size_t count = graph->classes.list.count;
	struct class_objects *before = calloc(count + 1, sizeof(*before));
	struct roots roots = { 0 };

	if (!before)
		return -ENOMEM;
	for (size_t i = 0; i < count; i++)
		before[i] = (struct class_objects){ graph->classes.list.items[i].mirror,
						    graph->classes.list.items[i].loader };

	int error = read_roots(set, marker, &roots, fault);

	for (size_t i = 0; error && i < graph->classes.list.count; i++) {
		graph->classes.list.items[i].mirror = i < count ? before[i].mirror : 0;
		graph->classes.list.items[i].loader = i < count ? before[i].loader : 0;
	}
	free(before);
	roots_free(error ? &roots : &graph->roots);
	if (error)
		return error;
	graph->roots = roots;
	set->round = marker->round;
	return add_all(marker);
}

int root_set_watch(struct marker *marker)
{
	const struct roots *roots = &marker->graph->roots;
	const struct java_classes *classes = &marker->graph->classes;
	int error = 0;

	for (size_t i = 0; !error && i < roots->list.count; i++)
		if (roots->list.items[i].kind != ROOT_VM && roots->list.items[i].kind != ROOT_CLASS)
			error = marker_watch(marker, roots->list.items[i].address);
	for (size_t i = 0; !error && i < classes->list.count; i++)
		if (classes->list.items[i].statics.count)
			error = marker_watch(marker, classes->list.items[i].mirror);
	return error;
}

static uint64_t unless_stale(const struct root_set *set, const struct marker *marker,
			     uint64_t address)
{
	return block_map_is_stale(&marker->map, address, set->round) ? UNRESOLVED_TARGET : address;
}

void root_set_drop_stale(const struct root_set *set, const struct marker *marker)
{
	struct roots *roots = &marker->graph->roots;
	struct java_classes *classes = &marker->graph->classes;

	for (size_t i = 0; i < roots->list.count; i++)
		roots->list.items[i].address =
			unless_stale(set, marker, roots->list.items[i].address);
	for (size_t i = 0; i < roots->threads.count; i++)
		roots->threads.items[i].address =
			unless_stale(set, marker, roots->threads.items[i].address);
	for (size_t i = 0; i < roots->links.count; i++) {
		struct root_link *link = &roots->links.items[i];

		*link = (struct root_link){ unless_stale(set, marker, link->from),
					    unless_stale(set, marker, link->to) };
	}
	for (size_t i = 0; i < classes->list.count; i++) {
		struct java_class *class = &classes->list.items[i];

		class->mirror = unless_stale(set, marker, class->mirror);
		class->loader = unless_stale(set, marker, class->loader);
	}
}
