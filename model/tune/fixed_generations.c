// SPDX-License-Identifier: MIT
#include "model/tune/fixed_generations.h"

#include <math.h>

void fixed_read_settings(const struct workload *workload, struct settings *settings)
{
	const struct settings *flags = &workload->flags;
	int64_t young = known_or(flags->max_young, workload->young_size);
	int64_t rounding =
		workload->young_size / (settings->survivor_ratio + 2) - workload->survivor_size;
	int64_t by_ratio = settings->max_heap / (settings->new_ratio + 1);
	bool has_grown_out = workload->intervals[workload->count - 1].heap +
				     2.0 * (double)workload->survivor_size >=
			     0.9 * (double)settings->max_heap;

	if (workload->survivor_size > 0 && (rounding < 0 || rounding >= 64 * KB))
		settings->survivor_ratio = known_or(flags->survivor_ratio,
						    max64(llround((double)workload->eden_size /
								  (double)workload->survivor_size),
							  1));
	if (known(flags->max_young) ||
	    (young > 0 && has_grown_out && max64(young - by_ratio, by_ratio - young) > MB))
		settings->young = round_down(young, 64 * KB);
}

void fixed_compare(const struct settings *settings, const struct candidate_heap *recorded,
		   struct candidate_heap *heap)
{
	const struct sizing *then = &recorded->sizing;
	const struct sizing *now = &heap->sizing;

	heap->same_young = now->max_young == then->max_young &&
			   now->survivor_divisor == then->survivor_divisor &&
			   now->jvm.adaptive == then->jvm.adaptive &&
			   (heap->same_heap || known(settings->young));
}

double fixed_growth(const struct workload *workload, const struct candidate_heap *recorded,
		    const struct candidate_heap *heap)
{
	double mean_eden = workload->allocated / (double)workload->seen;

	(void)recorded;
	if (heap->same_young)
		return 1;
	return (double)sizing_eden(&heap->sizing, heap->sizing.max_young) / mean_eden;
}

double fixed_eden_used(const struct replay *run, double capacity)
{
	const struct workload *workload = run->workload;

	return capacity *
	       (workload->eden_used > 0 ? workload->eden_used / workload->eden_capacity : 1);
}

struct sequence_spaces fixed_spaces(const struct replay *run, double eden)
{
	return (struct sequence_spaces){ (int64_t)(eden + run->survivor), 0, (int64_t)run->old,
					 (int64_t)run->old_size };
}

int64_t fixed_promote(struct replay *run, const struct copying *copying, int64_t most)
{
	struct fixed_generations *state = run->state;
	double *figures = run->result.figures;
	double direct = run->interval->direct * copying->eden / run->interval->allocated;
	double room = run->old_size - run->old;
	double sure =
		(room - state->sequence.average.padded) / (copying->promoted + direct + 1) / 4;
	double count = state->is_cycling ? 1 : floor(fmin(fmax(sure, 1), (double)most));
	struct collection gc;

	gc.kind = GC_YOUNG;
	gc.cause[0] = 0;
	gc.outcome = copying->promoted > fmax(room, 0) ? OUTCOME_FAILED : OUTCOME_OK;
	if (!sequence_is_safe(&state->sequence, fixed_spaces(run, copying->eden)))
		gc.outcome = OUTCOME_REFUSED;
	gc.promoted =
		gc.outcome == OUTCOME_REFUSED ? 0 : (int64_t)fmin(copying->promoted, fmax(room, 0));
	count = gc.outcome == OUTCOME_OK ? count : 1;
	gc.before.old = (int64_t)run->old;
	run->old += count * ((double)gc.promoted + direct);
	run->survivor = copying->survived;
	gc.after.old = (int64_t)run->old;
	gc.capacity.old = gc.old_capacity_before = (int64_t)run->old_size;
	if (gc.outcome != OUTCOME_REFUSED || rule_begins_before_test(run->jvm))
		figures[FIGURE_YOUNG] += count;
	if (gc.outcome != OUTCOME_REFUSED)
		replay_add_pauses(run, count, replay_young_ns(run, copying));
	figures[FIGURE_PROMOTED] += count * (double)gc.promoted;
	figures[FIGURE_FAILURES] += gc.outcome == OUTCOME_FAILED;
	if (sequence_take(&state->sequence, &gc)) {
		replay_full(run, 1);
		state->is_cycling = false;
		gc.kind = GC_FULL;
		gc.after.old = (int64_t)run->old;
		sequence_take(&state->sequence, &gc);
	}
	return (int64_t)count;
}
