// SPDX-License-Identifier: MIT
#include "user/tracer/partial_graph.h"

#include "model/analysis/amount.h"
#include "model/graph/summarize.h"
#include "model/text.h"

/* Beyond these, only an object's first referrer is followed; and then none. */
#define MANY_OBJECTS 2048
#define MOST_OBJECTS 8192

int partial_graph_add(struct partial_graph *partial, const struct graph_object *object,
		      int64_t weight)
{
	uint32_t index = key_table_get(&partial->by_address, object->address);

	if (index != NO_INDEX) {
		partial->objects.items[index].weight += weight;
		return 0;
	}
	if (!ARRAY_PUSH(&partial->objects, (struct partial_object){ *object, weight }))
		return -ENOMEM;
	return key_table_put(&partial->by_address, object->address, partial->objects.count - 1);
}

int partial_graph_link(struct partial_graph *partial, uint64_t from, uint32_t slot, uint64_t to)
{
	return ARRAY_PUSH(&partial->edges, (struct partial_edge){ from, { slot, to } }) ? 0
											: -ENOMEM;
}

/* -EFAULT: it refers to that object no more. */
static int check_reference(const struct heap_view *heap, const struct search_node *from,
			   uint32_t slot, uint64_t to)
{
	struct graph_object array = { from->address, from->class, from->length };
	struct parsed_object parsed;
	int error = from->is_long ? heap_view_read_elements(heap, &array, slot, 1)
				  : heap_view_read(heap, from->address, &parsed);

	for (size_t i = 0; i < heap->parser->edges.count && !error; i++)
		if (heap->parser->edges.items[i].target == to)
			return 0;
	return error ?: -EFAULT;
}

static int add_referrer(struct partial_graph *partial, const struct field_search *search,
			const struct search_node *node, int which)
{
	struct referrer referrer = node->referrers[which];

	if (!field_search_is_current(search, referrer.node))
		return 0;

	const struct search_node *from = &search->nodes.items[referrer.node];
	int error = 0;

	if (from->round != search->round && (which || !node->is_inner_link))
		error = check_reference(partial->heap, from, referrer.slot, node->address);
	if (error)
		return error == -EFAULT ? 0 : error;
	return partial_graph_add(partial,
				 &(struct graph_object){ from->address, from->class, from->length },
				 0)
		       ?: partial_graph_link(partial, from->address, referrer.slot, node->address);
}

/* A thread local is named by its entry's referent. */
static int add_referent(struct partial_graph *partial, const struct field_search *search,
			const struct search_node *node)
{
	if (!field_search_is_current(search, node->referent))
		return 0;

	const struct search_node *to = &search->nodes.items[node->referent];

	if (to->class == NO_CLASS)
		return 0;
	return partial_graph_add(partial,
				 &(struct graph_object){ to->address, to->class, to->length }, 0)
		       ?: partial_graph_link(partial, node->address,
					     heap_view_class(partial->heap, node->class)->referent,
					     to->address);
}

int partial_graph_add_paths(struct partial_graph *partial, const struct field_search *search)
{
	int error = 0;

	for (size_t i = 0; i < partial->objects.count && i < MOST_OBJECTS && !error; i++) {
		uint32_t index =
			field_search_find(search, partial->objects.items[i].object.address);

		if (index == NO_INDEX)
			continue;

		const struct search_node *node = &search->nodes.items[index];
		int count = search->stays_in_young || i >= MANY_OBJECTS ? 1 : REFERRERS;

		error = add_referent(partial, search, node);
		for (int which = 0; which < count && !error; which++)
			error = add_referrer(partial, search, node, which);
	}
	return error;
}

static int compare_edges(const void *a, const void *b)
{
	const struct partial_edge *left = a;
	const struct partial_edge *right = b;

	return largest_first((int64_t)right->from, (int64_t)left->from)
		       ?: largest_first(right->edge.slot, left->edge.slot)
		       ?: largest_first((int64_t)right->edge.target, (int64_t)left->edge.target);
}

/* Where a chain's inner links share their first link's slot, all but one get a hidden slot. */
static int add_referring(struct graph *graph, const struct graph_object *object,
			 const struct partial_edge *edges, size_t count)
{
	struct graph_edge *list = calloc(count, sizeof(*list));
	size_t kept = 0;

	if (!list)
		return -ENOMEM;
	for (size_t i = 0; i < count; i++)
		if (!i || edges[i].edge.slot != edges[i - 1].edge.slot)
			list[kept++] = edges[i].edge;
	for (size_t i = 1; i < count; i++)
		if (edges[i].edge.slot == edges[i - 1].edge.slot &&
		    edges[i].edge.target != edges[i - 1].edge.target)
			list[kept++] = (struct graph_edge){ HIDDEN_SLOT, edges[i].edge.target };

	int error = graph_add(graph, object, list, kept);

	free(list);
	return error;
}

static int add_objects(struct partial_graph *partial, struct graph *graph)
{
	const struct partial_object *objects = partial->objects.items;
	const struct partial_edge *edges = partial->edges.items;
	size_t count = partial->edges.count;
	int error = 0;

	for (size_t i = 0; i < partial->objects.count && !error; i++)
		error = graph_add(graph, &objects[i].object, NULL, 0);
	if (count)
		qsort(partial->edges.items, count, sizeof(*edges), compare_edges);
	for (size_t start = 0, end = 0; start < count && !error; start = end) {
		uint32_t index = key_table_get(&partial->by_address, edges[start].from);

		while (end < count && edges[end].from == edges[start].from)
			end++;
		error = add_referring(graph, &objects[index].object, &edges[start], end - start);
	}
	return error;
}

/* Every class counts as a root: what keeps its loader alive has not been searched for. */
static bool add_roots(const struct partial_graph *partial, struct roots *roots)
{
	const struct roots *all = partial->heap->roots;
	bool has_memory = true;

	for (size_t i = 0; i < partial->objects.count; i++) {
		const struct graph_object *object = &partial->objects.items[i].object;

		if (heap_view_class(partial->heap, object->class)->kind == CLASS_MIRROR)
			has_memory &= roots_add(roots, (struct root){ object->address, ROOT_CLASS,
								      NO_THREAD, NO_FRAME });
	}
	for (size_t i = 0; i < all->list.count; i++)
		if (key_table_get(&partial->by_address, all->list.items[i].address) != NO_INDEX)
			has_memory &= roots_add(roots, all->list.items[i]);
	return has_memory;
}

static int summarize(const struct partial_graph *partial, struct graph *graph,
		     struct heap_summary *summary)
{
	int64_t *weights = calloc(graph->node_count + 1, sizeof(*weights));
	struct selection selection;
	int error = selection_init(&selection, graph, NULL) ?: weights ? 0 : -ENOMEM;

	for (size_t i = 0; i < partial->objects.count && !error; i++) {
		uint32_t node = graph_find(graph, partial->objects.items[i].object.address);

		if (node != NO_NODE)
			weights[node] = partial->objects.items[i].weight;
	}
	selection.weights = weights;
	error = error ?: graph_summarize_selection(&selection, summary);
	selection_free(&selection);
	free(weights);
	return error;
}

int partial_graph_find_holder(struct partial_graph *partial, struct workspace *workspace,
			      struct held *held, int64_t *rooted)
{
	struct heap_summary summary = { 0 };
	struct graph graph;
	int error = graph_init(&graph, workspace);

	/* The classes, threads and frames are borrowed. */
	graph.classes = *partial->heap->parser->classes;
	graph.roots.threads = partial->heap->roots->threads;
	graph.roots.frames = partial->heap->roots->frames;
	error = error ?: add_roots(partial, &graph.roots) ? 0 : -ENOMEM;
	error = error ?: add_objects(partial, &graph) ?: graph_finish(&graph);
	error = error ?: summarize(partial, &graph, &summary);
	*rooted = 0;
	for (size_t i = 0; i < summary.tree.count; i++)
		*rooted += summary.tree.items[i].bytes;
	if (!error && summary.holders.count) {
		held->bytes = summary.holders.items[0].retained.bytes;
		TEXT_COPY(held->path, summary.holders.items[0].path);
	}
	heap_summary_free(&summary);
	graph.classes = (struct java_classes){ 0 };
	graph.roots = (struct roots){ .list = graph.roots.list };
	graph_free(&graph);
	return error;
}

void partial_graph_free(struct partial_graph *partial)
{
	free(partial->objects.items);
	free(partial->edges.items);
	free(partial->by_address.slots);
}
