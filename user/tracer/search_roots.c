// SPDX-License-Identifier: MIT
/*
 * A large application has more static fields than one search has time for. Those of the code that
 * is on some thread's stack come first, then those of other libraries, and the JDK's last.
 */
#include "user/tracer/search_roots.h"

#include "model/text.h"

#define VENDOR_SEGMENTS 2

enum start_group {
	GROUP_RUNNING_CLASSES,
	GROUP_OTHER_CLASSES,
	GROUP_BOOT_CLASSES,
	GROUP_VM,
	GROUP_THREADS,
	GROUP_LOCALS, /* and above, by their method */
};

static const uint32_t unlimited_from[] = {
	[GROUP_RUNNING_CLASSES] = 1, [GROUP_OTHER_CLASSES] = 8,
	[GROUP_BOOT_CLASSES] = 32,   [GROUP_VM] = 0,
	[GROUP_THREADS] = 1,	     [GROUP_LOCALS] = 1,
};

/* A hash of the start of a class's package, such as org.apache. */
static uint64_t vendor_of(const char *name, size_t length)
{
	size_t end = 0;

	for (size_t i = 0, segments = 0; i < length && segments < VENDOR_SEGMENTS; i++) {
		if (name[i] == '.') {
			end = i;
			segments++;
		}
	}
	return text_hash(name, end);
}

static int list_running_vendors(const struct roots *roots, struct key_table *vendors)
{
	int error = 0;

	for (size_t i = 0; i < roots->frames.count && !error; i++) {
		const char *method = roots->frames.items[i].method;
		const char *end = roots_is_library_method(method) ? NULL : strrchr(method, '.');

		if (end)
			error = key_table_put(vendors, vendor_of(method, end - method), 0);
	}
	return error;
}

static bool has_static_references(const struct java_class *class)
{
	for (size_t i = 0; i < class->statics.count; i++)
		if (class->statics.items[i].type == JAVA_REFERENCE)
			return true;
	return false;
}

static enum start_group group_of(const struct java_class *class, const struct key_table *vendors)
{
	if (!class->loader)
		return GROUP_BOOT_CLASSES;
	return key_table_get(vendors, vendor_of(class->name, strlen(class->name))) == NO_VALUE
		       ? GROUP_OTHER_CLASSES
		       : GROUP_RUNNING_CLASSES;
}

static int start(struct field_search *search, uint64_t address, uint32_t group)
{
	return field_search_start(search, address, group,
				  unlimited_from[min64(group, GROUP_LOCALS)]);
}

static int start_from_classes(struct field_search *search)
{
	const struct java_classes *classes = search->heap->parser->classes;
	struct key_table vendors = { 0 };
	int error = list_running_vendors(search->heap->roots, &vendors);

	for (size_t i = 0; i < classes->list.count && !error; i++) {
		const struct java_class *class = &classes->list.items[i];

		if (has_static_references(class))
			error = start(search, class->mirror, group_of(class, &vendors));
	}
	free(vendors.slots);
	return error;
}

int search_roots_start(struct field_search *search)
{
	const struct roots *roots = search->heap->roots;
	int error = start_from_classes(search);

	for (size_t i = 0; i < roots->list.count && !error; i++) {
		const struct root *root = &roots->list.items[i];
		const char *method = root->frame < roots->frames.count
					     ? roots->frames.items[root->frame].method
					     : NULL;
		uint32_t group = root->kind == ROOT_THREAD ? GROUP_THREADS : GROUP_VM;

		if (method)
			group = GROUP_LOCALS + text_hash(method, strlen(method)) % INT32_MAX;
		if (root->kind != ROOT_CLASS)
			error = start(search, root->address, group);
	}
	return error;
}
