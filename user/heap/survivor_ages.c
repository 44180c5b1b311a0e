// SPDX-License-Identifier: MIT
#include "user/heap/survivor_ages.h"

#include <math.h>
#include <stdlib.h>

#include "user/heap/layout.h"

#define MOST_CREDIT_NS (10 * MILLISECOND)

struct count {
	int64_t bytes[AGES];
	int64_t all;
	int age;
};

struct walker *survivors_open(const struct jvm *jvm)
{
	struct walker *walker =
		jvm->facts.collector == COLLECTOR_PARALLEL ? malloc(sizeof(*walker)) : NULL;

	if (walker && walker_init(walker, jvm, SURVIVORS_BUDGET_PERCENT, MOST_CREDIT_NS))
		return walker;
	free(walker);
	return NULL;
}

static void visit(void *context, uint64_t address, const struct object *object, bool follows)
{
	struct count *count = context;

	(void)address;
	/* Neighbours were mostly allocated together. Filler has age 0, and drops out. */
	count->age = (int)known_or(object->age, follows ? count->age : 0);
	count->bytes[count->age] += object->size;
	count->all += object->size;
}

struct age_table survivors_sample(struct walker *walker, int64_t collections)
{
	const struct jvm *jvm = walker->objects.jvm;
	struct age_table ages = { 0 };
	struct count count = { 0 };

	if (heap_collections(jvm) != collections)
		return ages;

	struct extent from = heap_extent(jvm, heap_spaces(jvm).from);
	double size = (double)(from.top - from.bottom);

	ages.known = from.bottom &&
		     walker_walk(walker, &(struct range){ from.bottom, from.top }, 1,
				 (struct visitor){ visit, &count }) &&
		     (count.all || !size) && heap_collections(jvm) == collections;
	/* The space's size is known exactly, so the sample only has to give the shares. */
	for (int age = 1; count.all && age < AGES; age++)
		ages.bytes[age] = llround((double)count.bytes[age] * size / (double)count.all);
	return ages;
}
