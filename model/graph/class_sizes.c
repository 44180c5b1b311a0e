// SPDX-License-Identifier: MIT
#include "model/graph/class_sizes.h"

#include <errno.h>
#include <string.h>

#include "model/analysis/amount.h"
#include "model/graph/graph_walk.h"

struct class_size {
	struct amount by_reach[REACH_NONE];
	int64_t retained;
	uint32_t counted_until; /* a position: instances before it are within `retained` */
};

static int add_strong(const struct selection *selection, const struct dominators *dominators,
		      struct class_size *sizes)
{
	const struct graph *graph = selection->graph;
	struct graph_cursor cursor;

	for (uint32_t at = 1; at < dominators->count; at++) {
		if (graph_walk_report(graph, "summing classes", at))
			return -ECANCELED;
		if (dominators->count - at > PREFETCHED_NODES)
			graph_prefetch(graph, dominators->nodes[at + PREFETCHED_NODES]);
		graph_peek(graph, dominators->nodes[at], &cursor);

		struct class_size *size = &sizes[selection->namesake[cursor.object.class]];

		amount_add(&size->by_reach[REACH_STRONG],
			   (struct amount){ 1, dominators_bytes(dominators, at, at + 1) });
		if (at >= size->counted_until) {
			size->retained += dominators_retained(dominators, at).bytes;
			size->counted_until = at + dominators->objects[at];
		}
	}
	return 0;
}

static void add_weaker(const struct selection *selection, const struct dominators *dominators,
		       struct class_size *sizes)
{
	const struct graph *graph = selection->graph;
	struct graph_cursor cursor;

	for (uint32_t node = 0; node < graph->node_count; node++) {
		enum reach reach = dominators_reach(dominators, node);

		if (reach == REACH_STRONG || reach == REACH_NONE)
			continue;
		graph_peek(graph, node, &cursor);
		amount_add(
			&sizes[selection->namesake[cursor.object.class]].by_reach[reach],
			(struct amount){ 1, java_classes_size(&graph->classes, cursor.object.class,
							      cursor.object.length) });
	}
}

static int add_row(struct heap_summary *summary, const char *name, const struct class_size *size)
{
	struct heap_totals *totals = &summary->totals;
	struct heap_class row = { size->by_reach[REACH_STRONG], size->by_reach[REACH_WEAK],
				  size->by_reach[REACH_FINAL], size->retained, UNKNOWN };

	amount_add(&row.weak, size->by_reach[REACH_SOFT]);
	if (!row.reachable.objects && !row.weak.objects && !row.finalizable.objects)
		return 0;
	copy_name(row.name, sizeof(row.name), name);
	amount_add(&totals->reachable, row.reachable);
	amount_add(&totals->weak, row.weak);
	amount_add(&totals->finalizable, row.finalizable);
	totals->soft_bytes += size->by_reach[REACH_SOFT].bytes;
	return ARRAY_PUSH(&summary->classes, row) ? 0 : -ENOMEM;
}

static int compare_sizes(const void *a, const void *b)
{
	const struct heap_class *left = a;
	const struct heap_class *right = b;

	return largest_first(left->reachable.bytes, right->reachable.bytes)
		       ?: strcmp(left->name, right->name);
}

int class_sizes_sum(const struct selection *selection, const struct dominators *dominators,
		    struct heap_summary *summary)
{
	const struct graph *graph = selection->graph;
	struct class_size *sizes = calloc(graph->classes.list.count + 1, sizeof(*sizes));
	struct heap_totals *totals = &summary->totals;
	int error;

	if (!sizes)
		return -ENOMEM;
	error = add_strong(selection, dominators, sizes);
	add_weaker(selection, dominators, sizes);
	*totals = (struct heap_totals){ .reading = graph->reading };
	for (size_t i = 0; i < graph->classes.list.count && !error; i++)
		error = add_row(summary, graph->classes.list.items[i].name, &sizes[i]);
	free(sizes);
	totals->unreachable_bytes =
		known_excess(graph->reading.used, totals->reachable.bytes + totals->weak.bytes +
							  totals->finalizable.bytes);
	if (summary->classes.count)
		qsort(summary->classes.items, summary->classes.count, sizeof(struct heap_class),
		      compare_sizes);
	return error;
}
