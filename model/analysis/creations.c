// SPDX-License-Identifier: MIT
#include "model/analysis/creations.h"

#include <math.h>

/* Survivors assumed beside those that were seen, so that a site with few early ones still counts.
 */
#define PRIOR 0.4

bool creations_follow(const struct creations *creations, uint64_t id)
{
	return id * 0x9e3779b97f4a7c15ULL <= UINT64_MAX >> creations->halvings;
}

static void halve(struct creations *creations)
{
	size_t kept = 0;

	creations->halvings++;
	for (size_t i = 0; i < creations->list.count; i++) {
		struct creation creation = creations->list.items[i];

		creation.weight *= 2;
		if (creations_follow(creations, creation.id))
			creations->list.items[kept++] = creation;
	}
	creations->list.count = kept;
}

bool creations_add(struct creations *creations, struct creation creation)
{
	creation.weight = ldexp(1, creations->halvings);
	if (creations->list.count == MOST_CREATIONS || !ARRAY_PUSH(&creations->list, creation))
		return false;
	if (creations->list.count == MOST_CREATIONS)
		halve(creations);
	return true;
}

void creations_extrapolate(struct creations *creations, int64_t since_ns, double factor)
{
	for (size_t i = creations->list.count; i-- && creations->list.items[i].time_ns >= since_ns;)
		creations->list.items[i].weight *= factor;
}

static int compare_ids(const void *a, const void *b)
{
	const struct creation *left = a;
	const struct creation *right = b;

	return (left->id > right->id) - (left->id < right->id)
		       ?: (left->time_ns > right->time_ns) - (left->time_ns < right->time_ns);
}

static int compare_sites(const void *a, const void *b)
{
	uintptr_t left = (uintptr_t)((const struct creation *)a)->site;
	uintptr_t right = (uintptr_t)((const struct creation *)b)->site;

	return (left > right) - (left < right);
}

static void sort(struct creations *creations, int (*compare)(const void *, const void *))
{
	if (creations->list.count)
		qsort(creations->list.items, creations->list.count, sizeof(struct creation),
		      compare);
}

void creations_sort(struct creations *creations)
{
	sort(creations, compare_ids);
}

struct creation *creations_find(const struct creations *creations, uint64_t id)
{
	struct creation *items = creations->list.items;
	size_t end = 0;

	for (size_t high = creations->list.count; end < high;) {
		size_t middle = end + (high - end) / 2;

		if (items[middle].id <= id)
			end = middle + 1;
		else
			high = middle;
	}
	return end && items[end - 1].id == id ? &items[end - 1] : NULL;
}

struct cohort {
	double created;
	double alive;
	double bytes;
};

static void credit(struct call_node *site, struct cohort early, struct cohort late)
{
	double expected = late.created * (early.alive + PRIOR) / (early.created + PRIOR);
	double share = late.alive > expected ? expected / late.alive : 1;
	int64_t count = llround(early.alive + share * late.alive);

	site->samples += count;
	site->bytes += count ? llround(early.bytes + share * late.bytes) : 0;
}

void creations_credit_sites(struct creations *creations, int64_t middle_ns)
{
	const struct creation *items = creations->list.items;

	sort(creations, compare_sites);
	for (size_t i = 0; i < creations->list.count;) {
		struct call_node *site = items[i].site;
		struct cohort cohorts[2] = { 0 };

		for (; i < creations->list.count && items[i].site == site; i++) {
			struct cohort *cohort = &cohorts[items[i].time_ns > middle_ns];

			cohort->created += items[i].weight;
			cohort->alive += items[i].bytes ? items[i].weight : 0;
			cohort->bytes += (double)items[i].bytes * items[i].weight;
		}
		credit(site, cohorts[0], cohorts[1]);
	}
}
