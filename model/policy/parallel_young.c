// SPDX-License-Identifier: MIT
#include "model/policy/parallel_young.h"

static int64_t total_of(struct young_sizes sizes)
{
	return sizes.eden + 2 * sizes.survivor;
}

struct parallel_young parallel_young_start(struct young_sizes sizes)
{
	int64_t middle = sizes.eden + sizes.survivor;

	return (struct parallel_young){ total_of(sizes), sizes.eden,
					.from = { middle, total_of(sizes) },
					.to = { sizes.eden, middle } };
}

void parallel_young_swap(struct parallel_young *young)
{
	struct survivor_space from = young->from;

	young->from = young->to;
	young->to = from;
}

/* A space keeps what is in use, and never shrinks to nothing. */
static int64_t lowest_end(const struct sizing *sizing, struct survivor_space space, int64_t used)
{
	return space.start + round_up(max64(used, 1), sizing->alignment);
}

void parallel_young_commit(struct parallel_young *young, const struct sizing *sizing,
			   struct young_sizes wanted, int64_t from_used)
{
	bool from_is_upper = young->from.start > young->to.start;
	struct survivor_space *upper = from_is_upper ? &young->from : &young->to;
	int64_t least = max64(sizing->initial_young,
			      lowest_end(sizing, *upper, from_is_upper ? from_used : 0));

	young->committed = min64(max64(total_of(wanted), least), sizing->max_young);
	upper->end = min64(upper->end, young->committed);
}

void parallel_young_arrange(struct parallel_young *young, const struct sizing *sizing,
			    struct young_sizes wanted, int64_t from_used)
{
	struct survivor_space *from = &young->from;
	struct survivor_space *to = &young->to;
	int64_t upper_start = young->committed - wanted.survivor;

	if (wanted.eden == young->eden && wanted.survivor == survivor_capacity(*from) &&
	    wanted.survivor == survivor_capacity(*to))
		return;
	if (from->start < to->start) {
		if (upper_start < from->end) {
			from->end = lowest_end(sizing, *from, from_used);
			upper_start = max64(upper_start, from->end);
		}
		*to = (struct survivor_space){ upper_start, young->committed };
	} else {
		to->end = min64(upper_start, from->start);
		to->start = max64(to->end - wanted.survivor, sizing->alignment);
	}

	int64_t room = min64(from->start, to->start);

	/* Eden takes up what young has only because it may not shrink. */
	young->eden = total_of(wanted) <= sizing->initial_young ? room : min64(wanted.eden, room);
}
