// SPDX-License-Identifier: MIT
/* The observations that the simulator sends. */
#include "model/sim/state.h"
#include "model/text.h"

static void send_moves(struct heap *heap)
{
	for (int i = 0; i < heap->move_count; i++) {
		struct observation observation = { OBSERVED_MOVE, UNKNOWN, UNKNOWN, heap->line,
						   .move = heap->moves[i] };

		heap->sink.take(heap->sink.context, &observation);
	}
	heap->move_count = 0;
}

struct collection *sim_event_begin(struct heap *heap, enum gc_kind kind, const char *cause)
{
	struct collection *gc = &heap->current.gc;

	heap->current.line = heap->line;
	collection_init(gc, kind);
	TEXT_COPY(gc->cause, cause);
	heap->ops->measure(heap, &gc->before, &gc->capacity);
	gc->old_capacity_before = gc->capacity.old;
	gc->follows = heap->in_safepoint && !gc_kind_is_concurrent(kind);
	heap->in_safepoint = !gc_kind_is_concurrent(kind);
	heap->collecting = true;
	return gc;
}

bool sim_event_end(struct heap *heap)
{
	struct collection *gc = &heap->current.gc;

	heap->ops->measure(heap, &gc->after, &gc->capacity);

	bool needs_full = sequence_take(&heap->sequence, gc);

	if (gc->average_before.known)
		gc->average_after = heap->sequence.average;
	heap->sink.take(heap->sink.context, &heap->current);
	heap->collecting = false;
	send_moves(heap);
	return needs_full;
}

void sim_event_pause(struct heap *heap, const char *phase, void (*work)(struct heap *heap))
{
	struct collection *gc = sim_event_begin(heap, GC_PAUSE, "");

	TEXT_COPY(gc->phase, phase);
	if (work)
		work(heap);
	sim_event_end(heap);
}

void sim_event_move(struct heap *heap, enum move_rule rule, struct batch batch, int64_t figure)
{
	if (!heap->explains || !batch.count)
		return;

	/* Once the list is nearly full, further names share one entry for each rule. */
	const char *name = heap->move_count >= HELD_MOVES - RESERVED_MOVES ? "others"
			   : batch.owner == NO_OWNER			   ? "garbage"
						     : heap->names[batch.owner];
	struct move *move = heap->moves;

	while (move < heap->moves + heap->move_count &&
	       (move->rule != rule || strncmp(move->name, name, sizeof(move->name) - 1) != 0))
		move++;
	if (move == heap->moves + HELD_MOVES)
		return;
	if (move == heap->moves + heap->move_count) {
		*move = (struct move){ .rule = rule, .figure = figure };
		TEXT_COPY(move->name, name);
		heap->move_count++;
	}
	move->bytes += batch_bytes(batch);
	move->objects += batch.count;
	if (!heap->collecting)
		send_moves(heap);
}

void sim_event_decision(struct heap *heap, enum move_rule rule, int64_t bytes, int64_t figure)
{
	if (heap->explains && heap->move_count < HELD_MOVES)
		heap->moves[heap->move_count++] = (struct move){ rule, "", bytes, UNKNOWN, figure };
	if (!heap->collecting)
		send_moves(heap);
}
