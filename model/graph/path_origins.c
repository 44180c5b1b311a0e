// SPDX-License-Identifier: MIT
#include "model/graph/path_origins.h"

#include <errno.h>

#include "model/events/trace.h"
#include "model/graph/graph_walk.h"
#include "model/text.h"

struct static_slot {
	struct graph_object mirror;
	uint32_t slot;
};

struct finder {
	struct path_origins *origins;
	struct path_steps *steps;
	const struct graph *graph;
	/* By node of a ThreadLocal: the index in `statics` of the field that refers to it. */
	struct key_table named_keys;
	ARRAY(struct static_slot) statics;
};

static const struct java_class *class_of(const struct graph *graph, uint32_t node)
{
	struct graph_cursor cursor;

	graph_peek(graph, node, &cursor);
	return &graph->classes.list.items[cursor.object.class];
}

static uint32_t step_in_pool(struct finder *finder, enum step_kind kind, uint32_t thread,
			     const char *text)
{
	const struct roots *roots = &finder->graph->roots;
	char pool[THREAD_NAME_BYTES] = "";

	if (thread < roots->threads.count)
		TEXT_COPY(pool, roots->threads.items[thread].name);
	text_mask_digits(pool);
	return path_steps_named(finder->steps, kind, pool, text);
}

static int add(struct finder *finder, struct path_origin origin)
{
	if (origin.node == NO_NODE)
		return 0;
	origin.found_as = finder->origins->list.count;
	return origin.step != NO_STEP && ARRAY_PUSH(&finder->origins->list, origin) ? 0 : -ENOMEM;
}

/* The frames outside the root's own. */
static size_t count_callers(const struct roots *roots, const struct root *root)
{
	if (root->frame >= roots->frames.count || root->thread >= roots->threads.count)
		return 0;

	const struct root_thread *thread = &roots->threads.items[root->thread];
	int64_t end =
		min64((int64_t)thread->first_frame + thread->frame_count, roots->frames.count);

	return max64(end - root->frame - 1, 0);
}

/* The root's method; or, if that is the JDK's, the nearest caller that is not. May be NULL. */
static const char *method_of(const struct roots *roots, const struct root *root)
{
	size_t callers = min64(count_callers(roots, root), MOST_FRAMES);

	if (root->frame >= roots->frames.count)
		return NULL;

	const struct root_frame *frames = &roots->frames.items[root->frame];

	for (size_t i = 0; i <= callers; i++)
		if (!roots_is_library_method(frames[i].method))
			return frames[i].method;
	return frames->method;
}

static struct path_origin origin_of(struct finder *finder, const struct root *root)
{
	static const struct {
		enum origin_rank rank;
		const char *text;
	} kinds[] = {
		[ROOT_CLASS] = { RANK_STATIC, "classes" },
		[ROOT_THREAD] = { RANK_THREAD, "thread" },
		[ROOT_JNI_GLOBAL] = { RANK_JNI_GLOBAL, "JNI global reference" },
		[ROOT_LOCAL] = { RANK_LOCAL, "local" },
		[ROOT_JNI_LOCAL] = { RANK_JNI_LOCAL, "JNI local reference" },
		[ROOT_VM] = { RANK_VM, "VM root" },
		[ROOT_UNKNOWN] = { RANK_UNKNOWN, "unknown root" },
	};
	const struct roots *roots = &finder->graph->roots;
	const char *method = method_of(roots, root);
	struct path_origin origin = { NO_NODE, NO_STEP, root->thread, kinds[root->kind].rank,
				      root->kind == ROOT_THREAD };
	char text[PATH_BYTES];

	TEXT_COPY(text, kinds[root->kind].text);
	if (root->thread < roots->threads.count)
		TEXT_ADD(text, "%s " THREAD_MARK, root->kind == ROOT_THREAD ? "" : " of thread");
	if (method)
		path_text_add(text, " in ", method);
	if (method && root->kind == ROOT_LOCAL &&
	    roots_is_library_method(roots->frames.items[root->frame].method))
		origin.rank = RANK_LIBRARY_LOCAL;
	if (root->kind == ROOT_LOCAL)
		origin.callers = min64(count_callers(roots, root), UINT16_MAX);
	origin.step =
		step_in_pool(finder, root->kind == ROOT_CLASS ? STEP_PERMANENT_CLASS : STEP_ROOT,
			     root->thread, text);
	return origin;
}

static int add_roots(struct finder *finder)
{
	const struct root *roots = finder->graph->roots.list.items;
	struct path_origin origin = { 0 };
	int error = 0;

	for (size_t i = 0; i < finder->graph->roots.list.count && !error; i++) {
		if (!i || roots[i].kind != roots[i - 1].kind ||
		    roots[i].thread != roots[i - 1].thread || roots[i].frame != roots[i - 1].frame)
			origin = origin_of(finder, &roots[i]);
		origin.node = graph_find(finder->graph, roots[i].address);
		error = add(finder, origin);
	}
	return error;
}

/* Any of its classes leads to such a loader, so a path through one would say nothing. */
static int add_permanent_loaders(struct finder *finder)
{
	const struct graph *graph = finder->graph;
	struct path_origin origin = {
		NO_NODE, path_steps_named(finder->steps, STEP_ROOT, "", "built-in class loader"),
		NO_THREAD, RANK_THREAD, true
	};
	uint64_t last = 0;
	int error = 0;

	for (size_t i = 0; i < graph->classes.list.count && !error; i++) {
		const struct java_class *class = &graph->classes.list.items[i];

		if (!class->is_permanent || !class->loader || class->loader == last)
			continue;
		last = class->loader;
		origin.node = graph_find(graph, last);
		error = add(finder, origin);
	}
	return error;
}

static bool is_thread_local(const struct java_classes *classes, const struct java_class *class)
{
	/* Its first field is inherited from ThreadLocal, whatever its subclass. */
	uint32_t declarer = class->fields.count ? class->fields.items[0].declarer : NO_CLASS;

	return declarer < classes->list.count &&
	       !strcmp(classes->list.items[declarer].name ?: "", "java.lang.ThreadLocal");
}

static int name_keys(struct finder *finder, uint32_t class)
{
	const struct graph *graph = finder->graph;
	uint32_t mirror = mirror_node(graph, class);
	struct graph_cursor cursor;
	struct graph_edge edge;

	if (mirror == NO_NODE)
		return 0;
	graph_peek(graph, mirror, &cursor);
	while (graph_next_edge(&cursor, &edge)) {
		if (!is_thread_local(&graph->classes, class_of(graph, edge.target)) ||
		    key_table_get(&finder->named_keys, edge.target) != NO_VALUE)
			continue;
		if (!ARRAY_PUSH(&finder->statics,
				(struct static_slot){ cursor.object, edge.slot }) ||
		    key_table_put(&finder->named_keys, edge.target, finder->statics.count - 1))
			return -ENOMEM;
	}
	return 0;
}

static int add_thread_local(struct finder *finder, uint32_t thread, uint32_t entry)
{
	const struct graph *graph = finder->graph;
	uint32_t key = graph_follow(graph, entry, "referent");
	uint32_t named = key_table_get(&finder->named_keys, key);
	char text[PATH_BYTES] = "thread local ";

	if (key == NO_NODE)
		TEXT_COPY(text, "stale thread local");
	else if (named >= finder->statics.count ||
		 !path_text_add_static(text, graph, &finder->statics.items[named].mirror,
				       finder->statics.items[named].slot))
		path_text_add(text, "", class_of(graph, key)->name);
	TEXT_ADD(text, " of thread " THREAD_MARK);
	return add(finder, (struct path_origin){ graph_follow(graph, entry, "value"),
						 step_in_pool(finder, STEP_ROOT, thread, text),
						 thread, RANK_THREAD_LOCAL });
}

/* `seen` has the tables that were read: only in a damaged heap do two threads share one. */
static int add_thread_locals(struct finder *finder, uint32_t thread, const char *field,
			     struct key_table *seen)
{
	const struct graph *graph = finder->graph;
	uint32_t node = graph_find(graph, graph->roots.threads.items[thread].address);
	uint32_t table = graph_follow(graph, graph_follow(graph, node, field), "table");
	struct graph_cursor cursor;
	struct graph_edge edge;

	if (table == NO_NODE || key_table_get(seen, table) != NO_VALUE)
		return 0;

	int error = key_table_put(seen, table, thread);

	graph_peek(graph, table, &cursor);
	while (!error && graph_next_edge(&cursor, &edge))
		error = add_thread_local(finder, thread, edge.target);
	return error;
}

/* An application's statics are found through it, before any local that refers to the same. */
static int add_context_loader(struct finder *finder, uint32_t thread)
{
	const struct graph *graph = finder->graph;
	uint32_t node = graph_find(graph, graph->roots.threads.items[thread].address);
	uint32_t step = step_in_pool(finder, STEP_ROOT, thread,
				     "context class loader of thread " THREAD_MARK);

	return add(finder, (struct path_origin){ graph_follow(graph, node, "contextClassLoader"),
						 step, thread, RANK_CONTEXT_LOADER });
}

static int compare_origins(const void *a, const void *b)
{
	const struct path_origin *left = a;
	const struct path_origin *right = b;

	return left->rank - right->rank ?: left->callers - right->callers
		       ?: (left->found_as > right->found_as) - (left->found_as < right->found_as);
}

int path_origins_find(struct path_origins *origins, struct path_steps *steps)
{
	const struct graph *graph = steps->selection->graph;
	struct finder finder = { origins, steps, graph };
	struct key_table seen = { 0 };
	int error = add_roots(&finder) ?: add_permanent_loaders(&finder);

	for (size_t i = 0; i < graph->classes.list.count && !error; i++)
		error = name_keys(&finder, i);
	for (size_t i = 0; i < graph->roots.threads.count && !error; i++)
		error = add_context_loader(&finder, i) ?: add_thread_locals(&finder, i, "threadLocals", &seen)
				?: add_thread_locals(&finder, i, "inheritableThreadLocals", &seen);
	if (origins->list.count)
		qsort(origins->list.items, origins->list.count, sizeof(struct path_origin),
		      compare_origins);
	free(seen.slots);
	free(finder.named_keys.slots);
	free(finder.statics.items);
	return error;
}
