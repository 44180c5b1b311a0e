// SPDX-License-Identifier: MIT
#include "user/tracer/old_arrivals.h"

#include <string.h>

#define MOST_RUNS (1 << 20)
/* CMS pads an object to this size, so no other lies in a smaller gap. */
#define LEAST_CHUNK_BYTES 24

void old_arrivals_free(struct old_arrivals *arrivals)
{
	old_past_free(&arrivals->past);
	*arrivals = (struct old_arrivals){ 0 };
}

static bool add_object(struct old_past *past, struct old_span object)
{
	struct old_span *last =
		past->spans.count ? &past->spans.items[past->spans.count - 1] : NULL;

	if (!last || last->filled != object.filled || last->tenure != object.tenure ||
	    last->range.end + LEAST_CHUNK_BYTES <= object.range.start)
		return past->spans.count < MOST_RUNS && ARRAY_PUSH(&past->spans, object);
	last->range.end = object.range.end;
	return true;
}

/* An object that lies in no span of `before` gets the tenure given. */
static bool add_objects(struct old_past *past, const struct old_past *before,
			const struct graph *graph, struct extent young, enum tenure tenure)
{
	size_t at = 0;

	for (uint32_t node = 0; node < graph->node_count; node++) {
		struct old_span span = { .tenure = tenure, graph->epoch, SPAN_NOT_FREED };
		struct graph_cursor cursor;

		graph_open(graph, node, &cursor);

		const struct graph_object *object = &cursor.object;
		int64_t bytes = java_classes_size(&graph->classes, object->class, object->length);

		if (young.bottom <= object->address && object->address < young.end)
			continue;
		if (old_past_seek(before, &at, graph->epoch, object->address))
			span = before->spans.items[at];
		span.range = (struct address_range){ object->address, object->address + bytes };
		if (!add_object(past, span))
			return false;
	}
	return true;
}

static bool add_step(struct old_past *past, struct old_step step)
{
	if (past->steps.count == FOLLOWED_STEPS)
		memmove(past->steps.items, past->steps.items + 1,
			--past->steps.count * sizeof(step));
	return ARRAY_PUSH(&past->steps, step);
}

void old_arrivals_take(struct old_arrivals *arrivals, const struct graph *graph,
		       struct extent young)
{
	struct old_past *past = &arrivals->past;
	struct old_past before = { .spans = past->spans };
	struct old_step step = { arrivals->epoch, graph->epoch, .from_ns = arrivals->epoch_ns,
				 .to_ns = graph->epoch_ns };
	bool has_collected = arrivals->has_trace && step.to != step.from;

	past->spans = (typeof(past->spans)){ 0 };
	arrivals->has_trace = true;
	arrivals->epoch = graph->epoch;
	arrivals->epoch_ns = graph->epoch_ns;
	if (!add_objects(past, &before, graph, young,
			 has_collected ? TENURE_EARLIER : TENURE_UNWATCHED) ||
	    (has_collected && !add_step(past, step)))
		old_arrivals_free(arrivals);
	old_past_free(&before);
}
