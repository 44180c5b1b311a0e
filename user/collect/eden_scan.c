// SPDX-License-Identifier: MIT
#include "user/collect/eden_scan.h"

#include <math.h>

#include "user/heap/g1_regions.h"
#include "user/heap/layout.h"

#define BUDGET_PERCENT 5
#define MOST_CREDIT_NS (2 * MILLISECOND)
/* Larger objects may bypass eden, and few windows hold their starts. */
#define LARGE_BYTES (64 * KB)
/* A heap with more regions than this is scanned proportionally less often. */
#define REGIONS_PER_CALL 1024

struct eden_scan {
	const struct jvm *jvm;
	struct walker walker;
	struct g1_regions regions;
	struct address_range range; /* where eden is one space */
	int64_t collections;	    /* the JVM's count at the last scan */
	size_t calls;
	int64_t covered; /* by the scan that is under way */
	/* By class and size */
	struct class_sum *seen; /* by the scan that is under way */
	struct class_sum *found;
	bool is_used; /* `found` is of an earlier interval */
};

/* Points `ranges` at what has been filled since the last call, and returns their number. */
static size_t find_filled(struct eden_scan *eden, const struct address_range **ranges)
{
	const struct jvm *jvm = eden->jvm;
	int64_t collections = heap_layout_collections(jvm);
	bool was_emptied = collections != eden->collections;

	if (heap_layout_is_collecting(jvm))
		return 0;
	eden->collections = collections;
	if (!traits_of(&jvm->identity)->shares_regions) {
		struct extent extent = heap_layout_extent(jvm, heap_layout_spaces(jvm).eden);

		eden->range = (struct address_range){ was_emptied ? extent.bottom : eden->range.end,
						      extent.top };
		*ranges = &eden->range;
		return 1;
	}
	if (was_emptied)
		g1_regions_forget(&eden->regions);
	if (!g1_regions_read(&eden->regions, jvm))
		return 0;
	g1_regions_accept(&eden->regions, jvm);
	*ranges = eden->regions.filled;
	return eden->regions.filled_count;
}

struct eden_scan *eden_scan_open(const struct jvm *jvm)
{
	struct eden_scan *eden =
		traits_of(&jvm->identity)->copies_young ? calloc(1, sizeof(*eden)) : NULL;
	const struct address_range *earlier;

	if (!eden || !walker_init(&eden->walker, jvm, BUDGET_PERCENT, MOST_CREDIT_NS)) {
		free(eden);
		return NULL;
	}
	eden->jvm = jvm;
	eden->regions.of_eden = true;
	eden->collections = UNKNOWN;
	find_filled(eden, &earlier);
	return eden;
}

void eden_scan_close(struct eden_scan *eden)
{
	if (!eden)
		return;
	g1_regions_free(&eden->regions);
	class_histogram_free(&eden->found);
	free(eden);
}

static void visit(void *context, uint64_t address, const struct object *object, bool follows)
{
	struct eden_scan *eden = context;

	(void)address, (void)follows;
	if (object->size <= LARGE_BYTES)
		class_histogram_add(&eden->seen, class_key_of(object->class, 0, object->size), "",
				    object->size);
}

static void enter(void *context, const struct address_range *range, int64_t bytes)
{
	struct eden_scan *eden = context;

	(void)range;
	eden->covered += bytes;
}

static void keep_scan(struct eden_scan *eden, int64_t bytes)
{
	if (eden->is_used) {
		class_histogram_free(&eden->found);
		/* Classes may have been unloaded. */
		objects_forget(&eden->walker.objects);
	}
	eden->is_used = false;
	for (const struct class_sum *sum = eden->seen; sum; sum = sum->hh.next) {
		struct class_sum *found = class_histogram_add(
			&eden->found, sum->key, "",
			llround((double)sum->bytes * (double)bytes / (double)eden->covered));

		if (found && !found->name[0])
			klass_name(&eden->jvm->vmstructs, sum->key.class, found->name,
				   CLASS_NAME_BYTES);
	}
}

void eden_scan_read(struct eden_scan *eden)
{
	const struct address_range *ranges = NULL;
	size_t count = eden->calls++ % (eden->regions.count / REGIONS_PER_CALL + 1)
			       ? 0
			       : find_filled(eden, &ranges);
	int64_t bytes = 0;

	for (size_t i = 0; i < count; i++)
		add_known(&bytes, plausible(ranges[i].end - ranges[i].start));
	eden->covered = 0;
	if (bytes)
		walker_walk(&eden->walker, ranges, count, (struct visitor){ visit, eden, enter });
	if (eden->seen && heap_layout_collections(eden->jvm) == eden->collections)
		keep_scan(eden, bytes);
	class_histogram_free(&eden->seen);
}

void eden_scan_correct(struct eden_scan *eden, struct class_sum **classes)
{
	int64_t bytes = 0;

	if (!class_histogram_bytes(eden->found))
		return;
	for (struct class_sum *sum = *classes; sum; sum = sum->hh.next) {
		if (sum->key.size <= LARGE_BYTES) {
			add_known(&bytes, sum->bytes);
			sum->bytes = 0;
		}
	}
	class_histogram_spread(classes, eden->found, bytes);
	eden->is_used = true;
}
