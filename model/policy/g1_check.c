// SPDX-License-Identifier: MIT
#include "model/policy/g1_check.h"

#include <string.h>

void g1_check_init(struct g1_check *check, const struct jvm_identity *jvm)
{
	*check = (struct g1_check){ 0 };
	settings_init(&check->flags);
	if (!jvm->from_start)
		g1_check_forget(check);
}

void g1_check_forget(struct g1_check *check)
{
	check->has_last = false;
	check->cycles = check->needs_marking = UNKNOWN;
}

void g1_check_take_flag(struct g1_check *check, const struct setting *flag)
{
	check->has_flags = true;
	settings_take_chosen(&check->flags, flag);
}

static bool read_sizing(struct sizing *sizing, const struct g1_check *check,
			const struct jvm_identity *jvm)
{
	struct settings flags = check->flags;

	flags.jdk = jvm->jdk;
	flags.use_g1 = 1;
	flags.initial_heap = flags.max_heap = jvm->max_heap;
	flags.region = jvm->region;
	return check->has_flags && known(jvm->jdk) && jvm->region >= MB &&
	       jvm->max_heap >= jvm->region && !sizing_from(sizing, &flags);
}

/* Humongous regions are counted as old. False if the source does not tell. */
static bool read_occupancy(struct g1_occupancy *now, const struct spaces *spaces, int64_t committed,
			   int64_t region)
{
	if (!known(spaces_young(spaces)) || !known(spaces->free))
		return false;
	*now = (struct g1_occupancy){ divide_up(spaces->eden, region),
				      divide_up(spaces->survivor, region) };
	now->old = committed - spaces->free / region - g1_used(*now);
	return now->old >= 0;
}

static bool is_for_full_eden(const struct collection *gc)
{
	return gc_copies_young(gc) && !strcmp(gc->cause, "G1 Evacuation Pause");
}

/* G1 sets young's target after a pause, and may revise it once old has grown or shrunk. */
static int64_t check_young_size(const struct g1_check *check, const struct sizing *sizing,
				const struct collection *gc, int64_t committed)
{
	bool is_mixed = gc->kind == GC_MIXED;
	struct g1_occupancy now;

	/*
	 * Young also ends where the free regions do, of which the last may be eden's open one. The
	 * heap may have grown in the pause.
	 */
	if (!check->has_last || !is_for_full_eden(gc) || gc->before.free <= sizing->jvm.region ||
	    committed != check->last_committed ||
	    !read_occupancy(&now, &gc->before, committed, sizing->jvm.region))
		return UNKNOWN;

	int64_t young = now.eden + check->last.survivor;
	struct g1_young_range first = g1_young_limits(sizing, committed, check->last, is_mixed);

	now.eden = 0;

	struct g1_young_range revised = g1_young_limits(sizing, committed, now, is_mixed);

	/* Eden's occupancy may leave out a region that is still open. */
	return young + 1 >= min64(first.least, revised.least) &&
	       young <= max64(first.most, revised.most);
}

static void note_need_for_marking(struct g1_check *check, const struct sizing *sizing,
				  const struct collection *gc)
{
	int64_t threshold = g1_fixed_threshold(sizing, check->last_committed, check->cycles);

	if (check->needs_marking > 0)
		return;
	/* A pause for any other cause may start marking at any occupancy. */
	if (!check->has_last || !known(threshold) || (gc_copies_young(gc) && !is_for_full_eden(gc)))
		check->needs_marking = UNKNOWN;
	else if (check->last.old * sizing->jvm.region > threshold)
		check->needs_marking = 1;
}

struct g1_verdict g1_check_take(struct g1_check *check, const struct jvm_identity *jvm,
				const struct collection *gc)
{
	struct g1_verdict verdict = { UNKNOWN, UNKNOWN };
	struct sizing sizing;

	if (!traits_of(jvm)->shares_regions || !read_sizing(&sizing, check, jvm))
		return verdict;
	if (!gc_kind_is_concurrent(gc->kind)) {
		int64_t committed = gc->capacity.heap / jvm->region;

		verdict.young_size = check_young_size(check, &sizing, gc, committed);
		check->has_last = read_occupancy(&check->last, &gc->after, committed, jvm->region);
		check->last_committed = committed;
		note_need_for_marking(check, &sizing, gc);
	} else if (!strcmp(gc->phase, "Cleanup")) {
		verdict.marking = check->needs_marking;
		check->cycles = known_sum(check->cycles, 1);
		check->needs_marking = 0;
	}
	return verdict;
}
