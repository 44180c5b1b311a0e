/* SPDX-License-Identifier: MIT */
/* Turns the description of a class into its java_class and its maps of references. */
#pragma once

#include "user/tracer/class_reader.h"
#include "user/tracer/class_table.h"

struct inactive_layout {
	struct reference_map fields; /* with `discovered` */
	uint32_t referent_offset;
	uint32_t next_offset;
};

struct layout_builder {
	struct class_reader *reader;
	struct java_classes *classes;
	int reference_bytes;
	const struct class_layout *mirrors; /* java.lang.Class, once it has been added */
	int64_t mismatches;		    /* classes whose fields disagree with their oop maps */
};

/*
 * Appends the java_class, and fills in all of `layout` but its statics. `super` may be NULL.
 * -EINVAL: that is no possible class.
 */
int class_layouts_add(struct layout_builder *builder, const struct klass_header *header,
		      const struct class_description *description, const struct class_layout *super,
		      struct class_layout *layout);

/* Needs `mirrors`, as statics follow a mirror's own fields. */
int class_layouts_place_statics(struct layout_builder *builder, uint32_t static_words,
				struct class_layout *layout);
