// SPDX-License-Identifier: MIT
/* The replay of Serial and of CMS, which have the same young generation. */
#include <math.h>

#include "model/tune/fixed_generations.h"

/* A concurrent cycle lasts about this many young collections. */
#define CYCLE_COLLECTIONS 2

struct serial {
	struct fixed_generations generations;
	int cycle_left;
	double cycle_garbage;
};

static double eden_size(struct replay *run)
{
	const struct sizing *sizing = &run->heap->sizing;

	if (run->heap->same_young)
		return replay_next_interval(run)->allocated;
	return fixed_eden_used(run, (double)sizing_eden(sizing, sizing->max_young));
}

/* A cycle frees what was dead when it began. */
static int64_t promote(struct replay *run, const struct copying *copying, int64_t most)
{
	struct serial *serial = run->state;
	struct fixed_generations *state = &serial->generations;
	int64_t count = fixed_promote(run, copying, most);

	if (state->is_cycling && !--serial->cycle_left) {
		run->old -= serial->cycle_garbage;
		state->sequence.has_cycled = true;
		state->is_cycling = false;
	} else if (!state->is_cycling &&
		   sequence_cms_cycle(&state->sequence, fixed_spaces(run, copying->eden))) {
		state->is_cycling = true;
		serial->cycle_left = CYCLE_COLLECTIONS;
		serial->cycle_garbage =
			fmin(fmax(run->old + run->survivor - run->cohort->live, 0), run->old);
		replay_add_pauses(run, 2, run->lifetimes->cycle_ns / 2);
	}
	return count;
}

static void collect_young(struct replay *run, double eden)
{
	const struct sizing *sizing = &run->heap->sizing;
	const struct jvm_identity *then = &run->workload->jvm;
	bool keeps = run->heap->same_young && run->interval->survivor > 0;
	double capacity = keeps ? run->interval->survivor
				: (double)sizing_survivor(sizing, sizing->max_young);

	if (keeps && !run->workload->with_ages && run->jvm->max_threshold == then->max_threshold &&
	    run->jvm->target_survivor_percent == then->target_survivor_percent)
		run->threshold = min64((int64_t)run->interval->threshold, run->jvm->max_threshold);

	struct copying copying = replay_copy(
		run, eden, keeps ? run->interval->room : replay_survivor_room(run, capacity));

	replay_set_threshold(run, &copying, capacity);
	replay_repeat(run, &copying, promote);
}

static void collect_full(struct replay *run, double count)
{
	struct serial *serial = run->state;

	replay_full(run, count);
	serial->generations.is_cycling = false;
}

static void run_serial(struct replay *run)
{
	static const struct replay_steps steps = { eden_size, collect_young, collect_full };
	struct serial serial = { { sequence_start(&run->heap->sizing) } };

	run->state = &serial;
	run->old_size = (double)run->heap->sizing.max_old;
	replay_all(run, &steps);
	run->state = NULL;
}

static void read_settings(const struct workload *workload, struct settings *settings)
{
	settings->cms_occupancy_only = workload->flags.cms_occupancy_only;
	settings->cms_percent =
		known_or(workload->flags.cms_percent, workload_cycle_percent(workload));
	fixed_read_settings(workload, settings);
}

const struct collector_replay serial_replay = {
	.read_settings = read_settings,
	.compare = fixed_compare,
	.growth = fixed_growth,
	.run = run_serial,
	.margins = usual_margins,
};
