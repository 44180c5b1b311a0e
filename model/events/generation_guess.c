// SPDX-License-Identifier: MIT
#include "model/events/generation_guess.h"

#include <string.h>

static enum generation of_cycle(const struct generation_guess *guess, const struct observation *end)
{
	int64_t began_ns = known_excess(end->uptime_ns, end->gc.duration_ns);

	if (!known(end->gc.after.old))
		return GENERATION_UNKNOWN;
	if (!known(end->gc.after.eden))
		return GENERATION_BOTH;
	if (!guess->has_minor_cycles || !known(began_ns))
		return GENERATION_UNKNOWN;
	/* No minor cycle runs while a major one begins to mark old. */
	if (guess->old_start_ns >= began_ns)
		return GENERATION_BOTH;
	return guess->since_ns <= began_ns ? GENERATION_YOUNG : GENERATION_UNKNOWN;
}

void generation_guess_take(struct generation_guess *guess, struct observation *observation)
{
	const struct jvm_identity *jvm = &observation->jvm;
	struct collection *gc = &observation->gc;

	if (observation->type == OBSERVED_JVM)
		*guess = (struct generation_guess){
			.has_probes = traits_of(jvm)->compacts_concurrently &&
				      (jvm->origin == ORIGIN_USDT || jvm->origin == ORIGIN_UPROBE),
			.has_minor_cycles = traits_of(jvm)->has_minor_cycles,
			.old_start_ns = UNKNOWN,
		};
	if (observation->type == OBSERVED_JVM || observation->type == OBSERVED_LOSS)
		guess->since_ns = observation->uptime_ns;
	if (observation->type != OBSERVED_GC || gc->generation || !guess->has_probes)
		return;
	if (strstr(gc->operation, "YoungAndOld"))
		guess->old_start_ns = observation->uptime_ns;
	if (gc->kind == GC_CYCLE)
		gc->generation = of_cycle(guess, observation);
	else if (guess->has_minor_cycles && strstr(gc->operation, "Old"))
		gc->generation = GENERATION_BOTH;
}
