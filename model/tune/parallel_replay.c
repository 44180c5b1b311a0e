// SPDX-License-Identifier: MIT
/* The replay of Parallel. */
#include "model/tune/fixed_generations.h"

static double eden_size(struct replay *run)
{
	const struct sizing *sizing = &run->heap->sizing;

	if (run->heap->same_young)
		return replay_next_interval(run)->allocated;
	return fixed_eden_used(run, (double)sizing_eden(sizing, sizing->max_young));
}

static void collect_young(struct replay *run, double eden)
{
	const struct sizing *sizing = &run->heap->sizing;
	bool keeps = run->heap->same_young && run->interval->survivor > 0;
	double capacity = (double)sizing_survivor(sizing, sizing->max_young);

	if (size_policy_is_on(run->jvm) ||
	    (keeps && !run->workload->with_ages &&
	     run->jvm->max_threshold == run->workload->jvm.max_threshold))
		run->threshold = min64((int64_t)run->interval->threshold, run->jvm->max_threshold);

	struct copying copying = replay_copy(
		run, eden, keeps ? run->interval->room : replay_survivor_room(run, capacity));

	replay_repeat(run, &copying, fixed_promote);
}

static void run_parallel(struct replay *run)
{
	static const struct replay_steps steps = { eden_size, collect_young, replay_full };
	struct fixed_generations state = { sequence_start(&run->heap->sizing) };

	run->state = &state;
	run->old_size = (double)run->heap->sizing.max_old;
	replay_all(run, &steps);
	run->state = NULL;
}

static void read_settings(const struct workload *workload, struct settings *settings)
{
	int64_t young = known_or(workload->flags.max_young, workload->young_size);
	int64_t by_ratio = settings->max_heap / (settings->new_ratio + 1);
	int64_t beside_old = settings->max_heap - workload->old_size;
	bool knows_heap = known(workload->jvm.max_heap);

	if (!size_policy_is_on(&workload->jvm))
		fixed_read_settings(workload, settings);
	else if (known(workload->flags.max_young))
		settings->young = round_down(young, 64 * KB);
	/* Without -Xmn, neither generation can outgrow NewRatio's share. */
	else if (knows_heap && workload->eden_size + workload->survivor_size > by_ratio + MB)
		settings->young = round_down(min64(young, beside_old), 64 * KB);
	else if (knows_heap && beside_old < by_ratio - MB)
		settings->young = round_down(beside_old, 64 * KB);
}

const struct collector_replay parallel_replay = {
	.read_settings = read_settings,
	.compare = fixed_compare,
	.growth = fixed_growth,
	.run = run_parallel,
	.margins = usual_margins,
};
