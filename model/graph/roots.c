// SPDX-License-Identifier: MIT
#include "model/graph/roots.h"

#include "model/text.h"

bool roots_add(struct roots *roots, struct root root)
{
	if (!root.address)
		return true;

	struct root *added = ARRAY_APPEND(&roots->list);

	if (added)
		*added = root;
	return added;
}

bool roots_link(struct roots *roots, uint64_t from, uint64_t to)
{
	if (!from || !to)
		return true;

	struct root_link *added = ARRAY_APPEND(&roots->links);

	if (added)
		*added = (struct root_link){ from, to };
	return added;
}

void roots_free(struct roots *roots)
{
	for (size_t i = 0; i < roots->frames.count; i++) {
		free(roots->frames.items[i].method);
		free(roots->frames.items[i].file);
	}
	free(roots->list.items);
	free(roots->links.items);
	free(roots->threads.items);
	free(roots->frames.items);
	*roots = (struct roots){ 0 };
}

bool roots_is_library_method(const char *method)
{
	return !method || text_starts(method, "java.") || text_starts(method, "jdk.") ||
	       text_starts(method, "sun.") || strstr(method, "$$Lambda");
}
