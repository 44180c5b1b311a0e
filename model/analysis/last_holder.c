// SPDX-License-Identifier: MIT
#include "model/analysis/last_holder.h"

/* A failure's holder explains the next one too, unless a look finds a part of its size. */
#define OUTWEIGHS_TIMES 8
#define OUTWEIGHS_TIMES_IF_COPIED 2

const struct last_holder no_last_holder = { .held.bytes = UNKNOWN };

void last_holder_take_look(struct last_holder *last, const struct lookahead *look,
			   bool copies_failed_regions)
{
	int64_t times = copies_failed_regions ? OUTWEIGHS_TIMES_IF_COPIED : OUTWEIGHS_TIMES;
	/* Not every look names a holder, and a partial one may not have reached the largest. */
	int64_t least = look->is_lower_bound ? known_or(last->held.bytes, 0) : 0;

	if (!last->is_current || last->is_of_last_failure) {
		last->is_of_last_failure = last->follows_failure &&
					   last->held.bytes / times > known_or(look->held.bytes, 0);
		if (!last->is_of_last_failure)
			last->held = look->held;
	} else if (look->held.bytes >= least) {
		last->held = look->held;
	}
	last->is_current = true;
}

void last_holder_take_collection(struct last_holder *last, const struct collection *gc)
{
	bool has_failed = gc->outcome == OUTCOME_FAILED;
	/* G1 may run the full collection after a failure in a safepoint of its own. */
	bool goes_on = last->follows_failure && (has_failed || gc->kind == GC_FULL);

	if (!last->is_current && !gc->follows && !goes_on)
		*last = no_last_holder;
	last->is_of_last_failure |= !last->is_current && has_failed;
	last->is_current = false;
	last->follows_failure = has_failed;
}
