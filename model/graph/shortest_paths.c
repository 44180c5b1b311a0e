// SPDX-License-Identifier: MIT
#include "model/graph/shortest_paths.h"

#include <errno.h>
#include <string.h>

#include "model/graph/graph_walk.h"

struct class_state {
	uint32_t next; /* of the same loader; or NO_CLASS */
	uint32_t mirror;
	uint32_t loader;  /* NO_NODE if the class is permanent, or the boot loader's */
	bool has_loaders; /* among its instances */
};

struct search {
	struct shortest_paths *paths;
	struct path_steps *steps;
	const struct selection *selection;
	const struct graph *graph;
	uint64_t *is_queued; /* a bit for each node */
	struct class_state *classes;
	struct key_table first_class; /* by node of a loader */
	struct key_table arrivals;    /* by step and class */
	struct path_origins origins;
	uint32_t to_own_class; /* steps */
	uint32_t to_other_class;
	uint32_t to_loader;
	size_t visited;
	int error;
};

/* Returns whether it was free. */
static bool claim(struct search *search, uint32_t node)
{
	uint64_t *word = &search->is_queued[node / 64];
	uint64_t bit = 1ULL << node % 64;

	if (*word & bit)
		return false;
	*word |= bit;
	return true;
}

/* Until it is visited, an object's label has its step, and its weight is its thread. */
static void enqueue(struct search *search, uint32_t node, uint32_t step)
{
	struct shortest_paths *paths = search->paths;

	if (step == NO_STEP || paths->count == paths->capacity) {
		search->error = step == NO_STEP ? -ENOMEM : -EINVAL;
		return;
	}
	paths->nodes[paths->count] = node;
	paths->labels[paths->count++] = step;
}

static uint32_t index_of(struct search *search, struct arrival arrival)
{
	struct shortest_paths *paths = search->paths;
	uint64_t key = key_of_pair(arrival.step, arrival.class);
	bool is_shared = arrival.thread == NO_THREAD;
	uint32_t index = is_shared ? key_table_get(&search->arrivals, key) : NO_VALUE;

	if (index != NO_VALUE)
		return index;
	index = paths->arrivals.count;
	if (index >= MOST_STEPS || !ARRAY_PUSH(&paths->arrivals, arrival) ||
	    (is_shared && key_table_put(&search->arrivals, key, index))) {
		search->error = -ENOMEM;
		return 0;
	}
	return index;
}

/* No other loader defines the class, and its name is not one that is made up at run time. */
static bool is_own(const struct selection *selection, uint32_t class)
{
	const char *name = selection->graph->classes.list.items[class].name ?: "";

	return selection->definitions[selection->namesake[class]] == 1 && !strstr(name, "$$") &&
	       !strstr(name, "$Proxy");
}

static void enqueue_classes(struct search *search, uint32_t loader)
{
	uint32_t class = key_table_get(&search->first_class, loader);

	for (; class != NO_VALUE; class = search->classes[class].next) {
		claim(search, search->classes[class].mirror);
		enqueue(search, search->classes[class].mirror,
			is_own(search->selection, class) ? search->to_own_class
							 : search->to_other_class);
	}
}

static void enqueue_children(struct search *search, uint32_t node, struct graph_cursor *cursor)
{
	struct graph_edge edge;

	if (search->classes[cursor->object.class].has_loaders)
		enqueue_classes(search, node);
	while (graph_next_strong(cursor, &edge))
		if (claim(search, edge.target))
			enqueue(search, edge.target,
				path_steps_of_edge(search->steps, &cursor->object, edge.slot));
}

/* The loader whose child the object is to be, if it is a mirror; or NO_NODE. */
static uint32_t loader_above(const struct search *search, uint32_t node,
			     const struct graph_object *object)
{
	if (search->graph->classes.list.items[object->class].kind != CLASS_MIRROR ||
	    object->length >= search->graph->classes.list.count ||
	    search->classes[object->length].mirror != node)
		return NO_NODE;
	return search->classes[object->length].loader;
}

static void visit(struct search *search, size_t at)
{
	struct shortest_paths *paths = search->paths;
	uint32_t node = paths->nodes[at];
	uint32_t label = paths->labels[at];
	size_t first_child = paths->count;
	struct graph_cursor cursor;

	if (at + PREFETCHED_NODES < paths->count)
		graph_prefetch(search->graph, paths->nodes[at + PREFETCHED_NODES]);
	graph_peek(search->graph, node, &cursor);

	const struct graph_object *object = &cursor.object;
	struct arrival arrival = { label & LABEL_INDEX, search->selection->namesake[object->class],
				   label & LABEL_ORIGIN ? paths->weights[at] : NO_THREAD };
	uint32_t loader = loader_above(search, node, object);
	int64_t bytes = 0;

	if (loader != NO_NODE && arrival.step != search->to_own_class &&
	    arrival.step != search->to_other_class) {
		paths->nodes[at] = NO_NODE;
		if (claim(search, loader))
			enqueue(search, loader, search->to_loader);
	} else {
		if (search->selection->weights)
			bytes = search->selection->weights[node];
		else if (selection_has(search->selection, object))
			bytes = java_classes_size(&search->graph->classes, object->class,
						  object->length);
		enqueue_children(search, node, &cursor);
	}
	arrival.is_loader = search->classes[arrival.class].has_loaders;
	paths->labels[at] = (label & ~LABEL_INDEX) | index_of(search, arrival);
	paths->weights[at] = min64(divide_up(bytes, WORD), UINT32_MAX);
	paths->selected_bytes += (int64_t)paths->weights[at] * WORD;
	if (paths->count > first_child) {
		paths->labels[at] |= LABEL_PARENT;
		paths->labels[first_child] |= LABEL_FIRST_CHILD;
	}
}

static void visit_queued(struct search *search)
{
	struct shortest_paths *paths = search->paths;

	for (; search->visited < paths->count && !search->error; search->visited++) {
		search->error = graph_walk_report(search->graph, "finding paths", search->visited);
		visit(search, search->visited);
	}
}

static void search_from_origins(struct search *search)
{
	struct shortest_paths *paths = search->paths;

	for (size_t i = 0; i < search->origins.list.count && !search->error; i++) {
		const struct path_origin *origin = &search->origins.list.items[i];

		if (i && (origin->rank != origin[-1].rank || origin->callers != origin[-1].callers))
			visit_queued(search);
		if (!origin->is_reserved && !claim(search, origin->node))
			continue;
		enqueue(search, origin->node, origin->step | LABEL_ORIGIN);
		if (!search->error)
			paths->weights[paths->count - 1] = origin->thread;
	}
	visit_queued(search);
}

static int list_classes(struct search *search)
{
	const struct graph *graph = search->graph;
	struct graph_cursor cursor;

	for (size_t i = graph->classes.list.count; i--;) {
		const struct java_class *class = &graph->classes.list.items[i];
		struct class_state *state = &search->classes[i];

		state->mirror = mirror_node(graph, i);
		state->loader = NO_NODE;
		if (class->is_permanent || state->mirror == NO_NODE)
			continue;
		state->loader = graph_find(graph, class->loader);
		if (state->loader == NO_NODE)
			continue;
		state->next = key_table_get(&search->first_class, state->loader);
		if (key_table_put(&search->first_class, state->loader, i))
			return -ENOMEM;
		graph_peek(graph, state->loader, &cursor);
		search->classes[cursor.object.class].has_loaders = true;
		search->classes[search->selection->namesake[cursor.object.class]].has_loaders =
			true;
	}
	return 0;
}

static int prepare(struct search *search)
{
	struct shortest_paths *paths = search->paths;
	const struct graph *graph = search->graph;
	struct workspace *workspace = graph->workspace;
	int error = path_origins_find(&search->origins, search->steps);

	if (error)
		return error;
	paths->capacity = graph->node_count + graph->classes.list.count + 1;
	search->classes = calloc(graph->classes.list.count + 1, sizeof(*search->classes));
	search->to_own_class = path_steps_named(search->steps, STEP_OWN_CLASS, "", "");
	search->to_other_class = path_steps_named(search->steps, STEP_OTHER_CLASS, "", "");
	search->to_loader =
		path_steps_named(search->steps, STEP_FIELD, "", "java.lang.Class.classLoader");
	if (!search->classes || !WORKSPACE_ALLOCATE(workspace, paths->nodes, paths->capacity) ||
	    !WORKSPACE_ALLOCATE(workspace, paths->labels, paths->capacity) ||
	    !WORKSPACE_ALLOCATE(workspace, paths->weights, paths->capacity) ||
	    !WORKSPACE_ALLOCATE(workspace, search->is_queued, graph->node_count / 64 + 1))
		return -ENOMEM;
	for (size_t i = 0; i < search->origins.list.count; i++) {
		struct path_origin *origin = &search->origins.list.items[i];

		origin->is_reserved = origin->is_reserved && claim(search, origin->node);
	}
	return list_classes(search);
}

/* Makes the sum of all weights fit in one. Each passes its remainder on, so that none is lost. */
static void scale_weights(struct shortest_paths *paths)
{
	int64_t words = paths->selected_bytes / WORD / UINT32_MAX + 1;
	int64_t rest = 0;

	paths->weight_bytes = words * WORD;
	for (size_t i = 0; words > 1 && i < paths->count; i++) {
		rest += paths->weights[i];
		paths->weights[i] = rest / words;
		rest %= words;
	}
}

static void sum_weights(struct shortest_paths *paths)
{
	size_t parent = paths->count;
	uint32_t siblings = 0;

	for (size_t i = paths->count; i--;) {
		if (paths->labels[i] & LABEL_ORIGIN)
			continue;
		siblings += paths->weights[i];
		if (!(paths->labels[i] & LABEL_FIRST_CHILD))
			continue;
		while (!(paths->labels[--parent] & LABEL_PARENT))
			;
		paths->weights[parent] += siblings;
		siblings = 0;
	}
}

int shortest_paths_find(struct shortest_paths *paths, struct path_steps *steps)
{
	const struct graph *graph = steps->selection->graph;
	struct search search = { paths, steps, steps->selection, graph };

	*paths = (struct shortest_paths){ 0 };
	search.error = prepare(&search);
	search_from_origins(&search);
	if (!search.error) {
		scale_weights(paths);
		sum_weights(paths);
	}
	WORKSPACE_RELEASE(graph->workspace, search.is_queued, graph->node_count / 64 + 1);
	free(search.classes);
	free(search.first_class.slots);
	free(search.arrivals.slots);
	free(search.origins.list.items);
	return search.error;
}

void shortest_paths_free(struct shortest_paths *paths, struct workspace *workspace)
{
	WORKSPACE_RELEASE(workspace, paths->nodes, paths->capacity);
	WORKSPACE_RELEASE(workspace, paths->labels, paths->capacity);
	WORKSPACE_RELEASE(workspace, paths->weights, paths->capacity);
	free(paths->arrivals.items);
}
