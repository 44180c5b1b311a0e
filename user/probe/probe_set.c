// SPDX-License-Identifier: MIT
#include "user/probe/probe_set.h"

#include "user/util/system.h"

int probe_set_attach(struct probe_set *set, const struct program *program,
		     const struct site_list *list, struct fault *fault)
{
	if (!set->count)
		return 0;
	return program_attach(program, list->jvm, list->offsets + set->first, set->count,
			      set->first, &set->attachment, fault);
}

void probe_set_refill(struct probe_set *set, int64_t per_second, int64_t most)
{
	int64_t now_ns = clock_ns(CLOCK_MONOTONIC);

	set->tokens =
		min64(set->tokens + (now_ns - set->refilled_ns) / (SECOND / per_second), most);
	set->refilled_ns = now_ns;
}
