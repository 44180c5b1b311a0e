// SPDX-License-Identifier: MIT
#include "user/heap/survivor_ages.h"

#include <math.h>
#include <stdlib.h>

#include "user/heap/heap_ops.h"

#define MOST_CREDIT_NS (10 * MILLISECOND)

struct age_count {
	int64_t bytes[AGES];
	int64_t all;
	int age;
};

struct walker *survivor_ages_open(const struct jvm *jvm)
{
	struct walker *walker = heap_ops_of(jvm)->lacks_age_table ? malloc(sizeof(*walker)) : NULL;

	if (walker && walker_init(walker, jvm, SURVIVORS_BUDGET_PERCENT, MOST_CREDIT_NS))
		return walker;
	free(walker);
	return NULL;
}

static void visit(void *context, uint64_t address, const struct object *object, bool follows)
{
	struct age_count *count = context;

	(void)address;
	/* A locked object gets its neighbour's age. Fillers have age 0, which is left out. */
	count->age = (int)known_or(object->age, follows ? count->age : 0);
	count->bytes[count->age] += object->size;
	count->all += object->size;
}

struct age_table survivor_ages_sample(struct walker *walker, int64_t collections)
{
	const struct jvm *jvm = walker->objects.jvm;
	struct age_table ages = { 0 };
	struct age_count count = { 0 };

	if (heap_layout_collections(jvm) != collections)
		return ages;

	struct extent from = heap_layout_extent(jvm, heap_layout_spaces(jvm).from);
	double size = (double)(from.top - from.bottom);

	ages.known = from.bottom &&
		     walker_walk(walker, &(struct address_range){ from.bottom, from.top }, 1,
				 (struct visitor){ visit, &count }) &&
		     (count.all || !size) && heap_layout_collections(jvm) == collections;
	/* The space's size is known exactly, so the sample only has to give the shares. */
	for (int age = 1; count.all && age < AGES; age++)
		ages.bytes[age] = llround((double)count.bytes[age] * size / (double)count.all);
	return ages;
}
