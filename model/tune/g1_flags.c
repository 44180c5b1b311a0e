// SPDX-License-Identifier: MIT
#include "model/tune/g1_flags.h"

#include "model/policy/g1_policy.h"

/* Young is held back by something else if it stays below this share of its room. */
#define HELD_BACK 0.8
/* G1's first guesses of its costs are too high, and keep young small for about this many pauses. */
#define LEARNING_PAUSES 20
#define LEAST_LEARNT_PAUSES 6

int64_t g1_flags_initial_heap(const struct workload *workload)
{
	const struct g1_workload *g1 = &workload->g1;

	return known_or(workload->flags.initial_heap,
			g1->earlier_ns ? g1->least_heap : g1->first_heap);
}

/* Of the young pauses that came with a full eden, once G1 knew its costs. */
struct young_sizes {
	double count;
	double held_back;
	double least;
	double most;
	double ns;
	double square_ns;
};

static struct young_sizes young_sizes_of(const struct workload *workload,
					 const struct sizing *usual)
{
	double region = (double)usual->jvm.region;
	struct young_sizes sizes = { .least = INFINITY };

	for (int64_t at = workload->g1.earlier_ns ? 1 : LEARNING_PAUSES; at < workload->count;
	     at++) {
		const struct gc_interval *interval = &workload->intervals[at];
		double young = interval->allocated + interval[-1].g1.survivor;
		double most =
			region *
			(double)g1_young_range(usual, (int64_t)(interval->heap / region)).most;
		double room =
			interval->heap * (1 - (double)usual->settings.g1_reserve_percent / 100) -
			interval[-1].used;

		if (interval->kind != GC_INTERVAL_EDEN_FULL || !interval->g1.is_plain ||
		    interval->pause_ns <= 0)
			continue;
		sizes.count++;
		sizes.held_back += young < HELD_BACK * fmin(most, room);
		sizes.least = fmin(sizes.least, young);
		sizes.most = fmax(sizes.most, young);
		sizes.ns += interval->pause_ns;
		sizes.square_ns += (double)interval->pause_ns * interval->pause_ns;
	}
	return sizes;
}

/* A young generation that stays small has a fixed size, or a goal just above its usual pause. */
static void infer_young(const struct workload *workload, const struct sizing *usual,
			struct settings *settings)
{
	struct young_sizes sizes = young_sizes_of(workload, usual);
	int64_t region = usual->jvm.region;
	int64_t least = region * g1_young_range(usual, usual->jvm.max_heap / region).least;

	if (sizes.count < LEAST_LEARNT_PAUSES || sizes.held_back < sizes.count / 2)
		return;

	double mean_ns = sizes.ns / sizes.count;
	double deviation_ns = sqrt(fmax(sizes.square_ns / sizes.count - mean_ns * mean_ns, 0));
	bool is_constant = sizes.most - sizes.least <= (double)region;
	bool is_least = is_constant && fabs(sizes.least - (double)least) <= (double)region;
	/* G1 stays at its least young generation when even that misses the goal. */
	int64_t goal_ms = (int64_t)(is_least ? floor(mean_ns / MILLISECOND)
					     : ceil((mean_ns + deviation_ns) / MILLISECOND));

	if (is_constant && (!is_least || !goal_ms))
		settings->young = round_up((int64_t)sizes.least, region);
	else if (2 * goal_ms < usual->settings.pause_goal_ms ||
		 goal_ms > 2 * usual->settings.pause_goal_ms)
		settings->pause_goal_ms = goal_ms;
}

void g1_flags_read(const struct workload *workload, struct settings *settings)
{
	const struct jvm_identity *jvm = &workload->jvm;
	struct sizing usual;

	*settings = settings_overlay(workload->flags, *settings);
	/* A log without its header shows only what was committed. */
	if (!known(jvm->max_heap))
		settings->max_heap = workload->g1.most_heap;
	settings->initial_heap = min64(g1_flags_initial_heap(workload), settings->max_heap);
	if (sizing_from(&usual, settings))
		return;
	/* Unless a flag set it, the region's size follows the heap's. */
	if (known(jvm->region) && jvm->region != usual.jvm.region) {
		settings->region = jvm->region;
		if (sizing_from(&usual, settings))
			return;
	}
	if (!source_attaches(jvm) && !known(settings->pause_goal_ms) && !known(settings->max_young))
		infer_young(workload, &usual, settings);
}
