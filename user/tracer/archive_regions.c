// SPDX-License-Identifier: MIT
#include "user/tracer/archive_regions.h"

#include "user/heap/g1_regions.h"
#include "user/heap/layout.h"

#define MOST_CPU_NS (10 * SECOND)

struct archive_walk {
	struct walker walker;
	const struct class_table *classes;
	struct address_list *objects;
	bool is_short_of_memory;
};

static void take_object(void *context, uint64_t address, const struct object *object, bool follows)
{
	struct archive_walk *walk = context;
	const struct class_layout *layout = class_table_find(walk->classes, object->class);
	const struct java_class *class = layout ? class_table_class(walk->classes, layout) : NULL;

	(void)follows;
	/* A primitive array is either filler, or referred to by another archived object. */
	if (!class || class->kind != CLASS_ARRAY || class->element_type == JAVA_REFERENCE)
		walk->is_short_of_memory |= !address_list_add(walk->objects, address);
}

static int walk_regions(struct archive_walk *walk, const struct jvm *jvm, struct g1_region *regions,
			size_t count)
{
	uint64_t bottom = heap_layout_range(jvm).bottom;

	if (!g1_regions_list(jvm, regions, count) ||
	    !walker_init(&walk->walker, jvm, 100, MOST_CPU_NS))
		return -EIO;
	for (size_t i = 0; i < count; i++, bottom += jvm->identity.region) {
		struct address_range range = { bottom, regions[i].top };

		if (!regions[i].is_archive)
			continue;
		if (range.end - bottom > (uint64_t)jvm->identity.region ||
		    walker_walk(&walk->walker, &range, 1, (struct visitor){ take_object, walk }) !=
			    WALKED_ALL)
			return -EIO;
	}
	return walk->is_short_of_memory ? -ENOMEM : 0;
}

int archive_regions_read(const struct jvm *jvm, const struct class_table *classes,
			 struct address_list *objects)
{
	if (jvm->identity.collector != COLLECTOR_G1)
		return 0;

	struct archive_walk walk = { .classes = classes, .objects = objects };
	size_t count = g1_regions_count(jvm);

	if (!count)
		return -EIO;

	struct g1_region *regions = calloc(count, sizeof(*regions));
	int error = regions ? walk_regions(&walk, jvm, regions, count) : -ENOMEM;

	free(regions);
	return error;
}
