/* SPDX-License-Identifier: MIT */
/* What old can take in the next young collection, from the state of the spaces before it. */
#pragma once

#include "model/events/lookahead.h"

/* PLAB waste can make what survives take up this much more. */
#define MOST_COPY_GROWTH 1.1F

/* What is left for the copy once eden is full. G1 fills eden from the same free regions. */
static inline int64_t room_when_full(const struct jvm_identity *jvm,
				     const struct young_state *state)
{
	int64_t rest = known_excess(state->eden_limit, state->used.eden);

	return known_excess(state->used.free, traits_of(jvm)->shares_regions ? rest : 0);
}

/* Whether that much live data is sure to fit. */
static inline bool room_takes(float room, float live)
{
	return room >= live * MOST_COPY_GROWTH;
}

/* Whether the next collection would succeed even if all of young survived. */
static inline bool room_takes_all_of_young(const struct jvm_identity *jvm,
					   const struct young_state *state)
{
	int64_t young = known_sum(max64(state->eden_limit, state->used.eden), state->used.survivor);

	return known(young) && room_takes((float)room_when_full(jvm, state), (float)young);
}
