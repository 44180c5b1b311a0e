// SPDX-License-Identifier: MIT
#include "user/tracer/shared_targets.h"

#include "user/tracer/address_map.h"

#define MOST_ARRAYS 64
/* An object is taken for a long array if it has a slot this far from its start. */
#define LEAST_OFFSET (64 * KB)
#define MOST_COMPARED_TARGETS 8192

/* Its first and last sampled references beyond LEAST_OFFSET. */
struct sampled_array {
	struct old_reference ends[2];
	bool is_copy;
};

struct sampled_arrays {
	struct sampled_array items[MOST_ARRAYS];
	size_t count;
};

static uint64_t offset_of(const struct old_reference *reference)
{
	return reference->slot - reference->object;
}

static struct sampled_array *find_array(struct sampled_arrays *arrays, uint64_t object)
{
	for (size_t i = 0; i < arrays->count; i++)
		if (arrays->items[i].ends->object == object)
			return &arrays->items[i];
	return NULL;
}

static void list_arrays(const struct old_references *references, struct sampled_arrays *arrays)
{
	for (size_t i = 0; i < references->list.count; i++) {
		const struct old_reference *reference = &references->list.items[i];

		if (reference->weight <= 1 || offset_of(reference) < LEAST_OFFSET)
			continue;

		struct sampled_array *array = find_array(arrays, reference->object);

		if (array && reference->slot < array->ends[0].slot)
			array->ends[0] = *reference;
		else if (array && reference->slot > array->ends[1].slot)
			array->ends[1] = *reference;
		else if (!array && arrays->count < MOST_ARRAYS)
			arrays->items[arrays->count++] =
				(struct sampled_array){ { *reference, *reference } };
	}
}

static int compare(struct sampled_array *array, const struct sampled_array *longer,
		   struct heap_access *access, const struct references *references)
{
	if (longer == array || longer->is_copy || array->is_copy ||
	    offset_of(&longer->ends[1]) < offset_of(&array->ends[1]))
		return 0;
	for (size_t i = 0; i < COUNT(array->ends); i++) {
		char slot[WORD];
		int error =
			heap_access_read(access, longer->ends->object + offset_of(&array->ends[i]),
					 slot, references->size);

		if (error || object_parser_target(references, slot) != array->ends[i].target)
			return error == -EFAULT ? 0 : error;
	}
	array->is_copy = true;
	return 0;
}

int shared_targets_drop_copies(struct old_references *references, struct heap_access *access,
			       const struct object_parser *parser)
{
	struct sampled_arrays arrays = { 0 };
	struct old_reference *items = references->list.items;
	size_t kept = 0;
	int error = 0;

	list_arrays(references, &arrays);
	for (size_t i = 0; !error && i < arrays.count * arrays.count; i++)
		error = compare(&arrays.items[i / arrays.count], &arrays.items[i % arrays.count],
				access, parser->references);
	for (size_t i = 0; i < references->list.count; i++) {
		const struct sampled_array *array = find_array(&arrays, items[i].object);

		if (!array || !array->is_copy || items[i].weight <= 1)
			items[kept++] = items[i];
	}
	references->list.count = kept;
	return error;
}

static int by_value(const void *left, const void *right)
{
	return (*(const uint64_t *)left > *(const uint64_t *)right) -
	       (*(const uint64_t *)left < *(const uint64_t *)right);
}

/* Chao and Lin's estimator of unseen species, from the targets that are met once and twice. */
double shared_targets_novelty(const struct old_references *references)
{
	uint64_t targets[MOST_COMPARED_TARGETS];
	uint64_t one_in = 2 * references->list.count / COUNT(targets) + 1;
	double met[3] = { 0 }; /* once, twice, more often */
	double weight = 0;
	size_t count = 0;

	for (size_t i = 0; i < references->list.count && count < COUNT(targets); i++) {
		const struct old_reference *reference = &references->list.items[i];

		if (reference->weight > 1 &&
		    address_hash(reference->target) < UINT32_MAX / one_in) {
			targets[count++] = reference->target;
			weight += reference->weight;
		}
	}
	qsort(targets, count, sizeof(*targets), by_value);
	for (size_t first = 0, end = 0; first < count; first = end) {
		while (end < count && targets[end] == targets[first])
			end++;
		met[min64((int64_t)(end - first), COUNT(met)) - 1]++;
	}
	return met[0] ? met[0] / (met[0] + 2 * met[1] * (weight / (double)count - 1)) : 0;
}
