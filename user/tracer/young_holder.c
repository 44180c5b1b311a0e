// SPDX-License-Identifier: MIT
#include "user/tracer/young_holder.h"

struct young_holder {
	struct workspace *workspace;
};

struct young_holder *young_holder_open(struct workspace *workspace)
{
	struct young_holder *finder = calloc(1, sizeof(*finder));

	if (finder)
		finder->workspace = workspace;
	return finder;
}

void young_holder_close(struct young_holder *finder)
{
	free(finder);
}

void young_holder_name(struct young_holder *finder, const struct heap_view *heap,
		       const struct young_entry *entries, size_t count, int64_t budget_ns,
		       struct held *held)
{
	*held = (struct held){ UNKNOWN };
}
