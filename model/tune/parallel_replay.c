// SPDX-License-Identifier: MIT
/* The replay of Parallel, whose policy sizes the spaces from the pauses that the replay predicts.
 */
#include <math.h>

#include "model/policy/parallel_policy.h"
#include "model/policy/parallel_prefix.h"
#include "model/tune/fixed_generations.h"
#include "model/tune/parallel_flags.h"

struct parallel {
	struct fixed_generations generations;
	struct parallel_policy policy;
	struct parallel_compactions compactions;
	bool is_as_recorded; /* the run shows what the policy does */
	double ns_a_byte;    /* of allocation, between pauses */
	double now_ns;
	struct old_extent compacted; /* what the last full collection left in old */
	double compacted_clock;
};

static double eden_size(struct replay *run)
{
	const struct parallel *parallel = run->state;
	double capacity = (double)parallel->policy.young.eden;

	if (parallel->is_as_recorded)
		return replay_next_interval(run)->allocated;
	/* An adaptive run shows eden's next capacity, and so not how full it was. */
	return size_policy_is_on(&run->workload->jvm) ? capacity : fixed_eden_used(run, capacity);
}

/* Old has two parts: what was compacted last time, and what has been promoted since. */
static int64_t dead_prefix(struct replay *run, double old, bool is_maximal)
{
	struct parallel *parallel = run->state;
	struct history_cursor cursor = { run->lifetimes, run->cohort - run->lifetimes->cohorts };
	int64_t live = (int64_t)run->cohort->live;
	int64_t newer = min64(
		(int64_t)lifetimes_alive(&cursor, run->clock - parallel->compacted_clock), live);
	int64_t promoted = max64((int64_t)old - parallel->compacted.size, 0);
	struct old_extent extents[] = {
		{ parallel->compacted.size, min64(live - newer, parallel->compacted.live) },
		{ promoted, min64(newer, promoted) },
	};
	struct parallel_marking marking = { extents, COUNT(extents), (int64_t)run->old_size,
					    live - extents[0].live - extents[1].live, is_maximal };

	return parallel_dead_prefix(&parallel->compactions, &run->heap->sizing, &marking);
}

/* Old held `old` bytes before it. */
static void end_full(struct replay *run, double old, double pause_ns, bool is_requested)
{
	struct parallel *parallel = run->state;
	int64_t live = (int64_t)run->old;

	run->old = fmin(run->old + (double)dead_prefix(run, old, is_requested), run->old_size);
	parallel->compacted = (struct old_extent){ (int64_t)run->old, live };
	parallel->compacted_clock = run->clock;

	struct parallel_collection gc = {
		.end_ns = parallel->now_ns += pause_ns,
		.pause_ns = fmax(pause_ns, 1),
		.is_requested = is_requested,
		.old = (int64_t)run->old,
		.padded_promotion = (int64_t)parallel->generations.sequence.average.padded,
	};

	parallel_after_full(&parallel->policy, &gc);
}

static void end_young(struct replay *run, const struct copying *copying, double pause_ns,
		      bool has_failed)
{
	struct parallel *parallel = run->state;
	int64_t capacity = survivor_capacity(parallel->policy.young.to);
	struct parallel_collection gc = {
		.end_ns = parallel->now_ns += pause_ns,
		.pause_ns = fmax(pause_ns, 1),
		.from = copying->overflowed > 0 ? capacity
						: min64((int64_t)copying->survived, capacity),
		.has_failed = has_failed,
		.has_overflowed = copying->overflowed > 0,
		.promoted = (int64_t)copying->promoted,
	};

	parallel_after_young(&parallel->policy, &gc);
}

/* Old grows during a young collection, to hold what it must. */
static void make_room(struct replay *run, double bytes)
{
	struct parallel *parallel = run->state;

	if (parallel->is_as_recorded)
		return;
	parallel_expand_old(&parallel->policy, (int64_t)ceil(bytes));
	run->old_size = (double)parallel->policy.old_capacity;
}

/* The policy learns of the collections that fixed_promote() adds to the figures. */
static int64_t promote(struct replay *run, const struct copying *copying, int64_t most)
{
	struct parallel *parallel = run->state;
	const double *figures = run->result.figures;
	struct replayed before = run->result;
	double old = run->old;

	make_room(run, fmax(old + copying->promoted, run->cohort->live));

	int64_t count = fixed_promote(run, copying, most);
	double youngs = figures[FIGURE_YOUNG] - before.figures[FIGURE_YOUNG];
	double young_ns = youngs * replay_young_ns(run, copying);

	parallel->now_ns += (double)count * copying->eden * parallel->ns_a_byte;
	if (youngs > 0)
		end_young(run, copying, young_ns,
			  figures[FIGURE_FAILURES] > before.figures[FIGURE_FAILURES]);
	if (figures[FIGURE_FULL] > before.figures[FIGURE_FULL])
		end_full(run, old + figures[FIGURE_PROMOTED] - before.figures[FIGURE_PROMOTED],
			 figures[FIGURE_PAUSE_NS] - before.figures[FIGURE_PAUSE_NS] - young_ns,
			 false);
	return count;
}

static void collect_young(struct replay *run, double eden)
{
	const struct parallel *parallel = run->state;
	double room =
		replay_survivor_room(run, (double)survivor_capacity(parallel->policy.young.to));

	run->threshold = parallel->policy.threshold;
	if (parallel->is_as_recorded && run->interval->survivor > 0)
		room = run->interval->room;
	if (parallel->is_as_recorded && size_policy_is_on(run->jvm))
		run->threshold = min64((int64_t)run->interval->threshold, run->jvm->max_threshold);

	struct copying copying = replay_copy(run, eden, room);

	replay_repeat(run, &copying, promote);
}

static void collect_full(struct replay *run, double count)
{
	const struct parallel *parallel = run->state;
	bool is_requested = run->workload->intervals[run->forced].kind == GC_INTERVAL_REQUESTED;
	double before_ns = run->result.figures[FIGURE_PAUSE_NS];
	double old = run->old;

	/* An old generation that the policy sizes brings about its own full collections. */
	if (!is_requested && !parallel->is_as_recorded && size_policy_is_on(run->jvm))
		return;
	make_room(run, run->cohort->live);
	replay_full(run, count);
	end_full(run, old, run->result.figures[FIGURE_PAUSE_NS] - before_ns, is_requested);
}

static bool is_as_recorded(const struct replay *run)
{
	if (!size_policy_is_on(run->jvm))
		return run->heap->same_young;
	return run->heap->same_heap && run->jvm->max_threshold == run->workload->jvm.max_threshold;
}

/* Zero for a run without times, which is taken to miss its throughput goal. */
static double pace_of(const struct totals *totals)
{
	if (totals->allocated <= 0 || totals->pause_ns <= 0)
		return 0;
	return (double)max64(totals->allocated_ns - totals->pause_ns, 0) /
	       (double)totals->allocated;
}

static void replay_pass(struct replay *run)
{
	static const struct replay_steps steps = { eden_size, collect_young, collect_full };
	struct parallel *parallel = run->state;
	int64_t old = min64(run->workload->first_old, run->heap->sizing.max_old);

	parallel->compacted = (struct old_extent){ old, old };
	parallel->compacted_clock = 0;
	run->old_size = (double)run->heap->sizing.max_old;
	replay_all(run, &steps);
	run->old_size = (double)run->heap->sizing.max_old;
}

static void run_parallel(struct replay *run)
{
	const struct sizing *sizing = &run->heap->sizing;
	struct parallel parallel = { { sequence_start(sizing) },
				     parallel_policy_start(sizing),
				     .is_as_recorded = is_as_recorded(run),
				     .ns_a_byte = pace_of(&run->workload->totals) };

	run->state = &parallel;
	/* A JVM that was attached to had adapted already, so the policy gets a pass to do so too.
	 */
	if (size_policy_is_on(run->jvm) && !parallel.is_as_recorded &&
	    !run->workload->jvm.from_start) {
		struct replay warm_up = *run;

		replay_pass(&warm_up);
	}
	replay_pass(run);
	run->state = NULL;
}

const struct collector_replay parallel_replay = {
	.read_settings = parallel_read_settings,
	.compare = fixed_compare,
	.growth = fixed_growth,
	.run = run_parallel,
	.margins = usual_margins,
};
