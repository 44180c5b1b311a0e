// SPDX-License-Identifier: MIT
#include "model/graph/key_table.h"

#include <errno.h>
#include <stdlib.h>

static int grow(struct key_table *table)
{
	struct key_table larger = { NULL, table->capacity ? 2 * table->capacity : 64,
				    table->count };

	larger.slots = calloc(larger.capacity, sizeof(*larger.slots));
	if (!larger.slots)
		return -ENOMEM;
	for (size_t i = 0; i < table->capacity; i++)
		if (table->slots[i].is_used)
			*key_table_slot(&larger, table->slots[i].key) = table->slots[i];
	free(table->slots);
	*table = larger;
	return 0;
}

int key_table_put(struct key_table *table, uint64_t key, uint32_t value)
{
	if (2 * table->count >= table->capacity && grow(table))
		return -ENOMEM;

	struct key_slot *slot = key_table_slot(table, key);

	table->count += !slot->is_used;
	*slot = (struct key_slot){ key, value, 1 };
	return 0;
}
