// SPDX-License-Identifier: MIT
#include "model/events/memory_parts.h"

#include <stddef.h>
#include <string.h>

const char *const memory_part_names[] = { "heap",	 "metaspace",	"code",	 "gc",	 "stacks",
					  "malloc_used", "malloc_free", "files", "other" };

void memory_parts_init(struct memory_parts *memory)
{
	*memory = (struct memory_parts){ .malloc = malloc_state_unknown(),
					 .owners = NATIVE_OWNERS_UNKNOWN };
	/* Up to the container's end there are only numbers, and UNKNOWN has every bit set. */
	memset(memory, UNKNOWN,
	       offsetof(struct memory_parts, container) + sizeof(memory->container));
}
