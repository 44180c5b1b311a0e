// SPDX-License-Identifier: MIT
/* A young collection's copying, which all four collectors do alike. */
#include "model/sim/state.h"

void copy_note_failure(struct heap *heap, struct batch stuck, struct collection *gc)
{
	if (!stuck.count)
		return;
	sim_event_move(heap, MOVE_STUCK, stuck, UNKNOWN);
	gc->outcome = OUTCOME_FAILED;
	add_known(&gc->failed_bytes, batch_bytes(stuck));
	add_known(&gc->failed_objects, stuck.count);
}

void copy_young(struct heap *heap, int64_t survivor_capacity, struct collection *gc)
{
	const batch_list *young = batches_take(heap, &heap->young);
	int64_t survived = 0;

	heap->ages = (struct age_table){ .known = true };
	gc->promoted = gc->promoted_by_age = 0;
	gc->outcome = OUTCOME_OK;
	for (size_t i = 0; i < young->count; i++) {
		struct batch rest = young->items[i];
		struct batch part = rest;
		bool due = rest.age >= heap->threshold;

		if (!batch_is_live(heap, rest))
			continue;
		part.place = IN_TO;
		part.age += part.age < MAX_AGE;
		part.count = due ? 0 : heap->ops->survive(heap, part);
		batches_add(heap, &heap->young, part);
		sim_event_move(heap, MOVE_AGED, part, heap->threshold);
		heap->ages.bytes[part.age] += batch_bytes(part);
		survived += batch_bytes(part);
		rest.count -= part.count;

		part = batch_part(rest, rest.count ? heap->ops->promote(heap, rest) : 0);
		sim_event_move(heap, due ? MOVE_TENURED : MOVE_OVERFLOWED, part,
			       due ? heap->threshold : survivor_capacity - survived);
		gc->promoted += batch_bytes(part);
		gc->promoted_by_age += due ? batch_bytes(part) : 0;
		rest.count -= part.count;
		batches_add(heap, &heap->young, rest);
		copy_note_failure(heap, rest, gc);
	}
}

void copy_set_threshold(struct heap *heap, int64_t survivor_capacity, struct collection *gc)
{
	const struct jvm_identity *jvm = &heap->sizing.jvm;

	gc->desired_survivor = rule_desired_survivor(jvm, survivor_capacity);
	gc->threshold = heap->threshold = rule_threshold(jvm, &heap->ages, gc->desired_survivor);
	if (heap->threshold < jvm->max_threshold)
		sim_event_decision(heap, MOVE_THRESHOLD_LOWERED,
				   ages_from(&heap->ages, 1) -
					   ages_from(&heap->ages, heap->threshold + 1),
				   gc->desired_survivor);
}
