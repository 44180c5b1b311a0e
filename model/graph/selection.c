// SPDX-License-Identifier: MIT
#include "model/graph/selection.h"

#include <errno.h>

#include "model/graph/key_table.h"
#include "model/text.h"

int selection_init(struct selection *selection, struct graph *graph, const char *class)
{
	size_t count = graph->classes.list.count;
	struct key_table names = { 0 };
	int error = 0;

	*selection = (struct selection){ graph, calloc(count + 1, sizeof(uint32_t)),
					 calloc(count + 1, sizeof(uint32_t)), !class, NO_CLASS };
	if (!selection->namesake || !selection->definitions)
		return -ENOMEM;
	for (uint32_t i = 0; i < count && !error; i++) {
		const char *name = graph->classes.list.items[i].name ?: "";
		uint64_t key = text_hash(name, strlen(name));
		uint32_t first = key_table_get(&names, key);

		if (first == NO_VALUE) {
			first = i;
			error = key_table_put(&names, key, i);
		}
		selection->namesake[i] = first;
		selection->definitions[first]++;
		if (class && !strcmp(name, class))
			selection->class = first;
	}
	free(names.slots);
	return error;
}

void selection_free(struct selection *selection)
{
	free(selection->namesake);
	free(selection->definitions);
}

void copy_name(char *to, size_t size, const char *name)
{
	text_copy(to, size, name ?: "?");
	for (; *to; to++)
		if ((unsigned char)*to < ' ' || *to == 0x7f)
			*to = '?';
}
