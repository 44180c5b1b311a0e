// SPDX-License-Identifier: MIT
#include "model/tune/room.h"

#include <math.h>

/* Old keeps this much more than the live data, whose peaks may fall between its collections. */
#define LIVE_MARGIN 1.25
#define LEAST_LIVE_MARGIN (3.0 * MB)
#define ROOMIER 1.3
/* What G1's old regions can take of the heap while young still has room. */
#define G1_OLD_SHARE (2.0 / 3)

/* Whether the run had failures, most of which a replay with its own flags does not have. */
static bool misses_failures(const struct tuner *tuner)
{
	return 2 * tuner->unexplained[FIGURE_FAILURES] > (double)tuner->workload->totals.failures;
}

double room_in_old(const struct sizing *sizing)
{
	return traits_of(&sizing->jvm)->shares_regions ? G1_OLD_SHARE * (double)sizing->jvm.max_heap
						       : (double)sizing->max_old;
}

bool room_outgrows_failures(const struct tuner *tuner, const struct candidate_heap *heap)
{
	return !misses_failures(tuner) ||
	       room_in_old(&heap->sizing) >= ROOMIER * room_in_old(&tuner->recorded.sizing);
}

bool room_holds_live_data(const struct tuner *tuner, const struct candidate_heap *heap,
			  enum guess guess)
{
	double margin = LIVE_MARGIN * (traits_of(&tuner->workload->jvm)->has_free_lists ? 1.2 : 1);
	double live = tuner->lifetimes[guess].most_live;

	return room_in_old(&heap->sizing) >= fmax(margin * live, live + LEAST_LIVE_MARGIN);
}

bool room_meets_needs(const struct tuner *tuner, const struct needs *needs,
		      const struct sizing *now)
{
	const struct sizing *then = &tuner->recorded.sizing;
	bool sizes_young = !has_regions(tuner->workload);
	int64_t survivor =
		max64(sizing_survivor(then, then->max_young), tuner->workload->survivor_size);

	if ((needs->old_bytes || needs->larger_heap) &&
	    (room_in_old(now) <= room_in_old(then) || room_in_old(now) < (double)needs->old_bytes ||
	     now->settings.cms_percent > then->settings.cms_percent ||
	     now->settings.g1_percent > then->settings.g1_percent))
		return false;
	if (needs->larger_young || needs->larger_survivors) {
		if (!sizes_young || now->max_young < then->max_young ||
		    now->jvm.max_threshold < then->jvm.max_threshold)
			return false;
	} else if (needs->old_bytes && sizes_young && now->max_young > then->max_young) {
		return false;
	}
	return (!needs->larger_young || now->max_young > then->max_young) &&
	       (!needs->larger_survivors || (sizing_survivor(now, now->max_young) > survivor &&
					     now->survivor_divisor <= then->survivor_divisor)) &&
	       (!needs->larger_heap || now->jvm.max_heap > then->jvm.max_heap);
}

bool room_is_kept(const struct tuner *tuner, const struct candidate_heap *heap)
{
	const struct sizing *then = &tuner->recorded.sizing;
	bool is_measured = tuner->lifetimes[GUESS_LIKELY].is_live_measured;

	if (room_in_old(&heap->sizing) >= room_in_old(then))
		return true;
	/* Nothing says that live data which was never measured has stopped growing. */
	if (!is_measured && heap->sizing.jvm.max_heap >= then->jvm.max_heap &&
	    room_in_old(&heap->sizing) < room_in_old(then) / 3)
		return false;
	return room_holds_live_data(tuner, heap, is_measured ? GUESS_LIKELY : GUESS_LONG);
}
