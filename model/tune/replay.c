// SPDX-License-Identifier: MIT
#include <math.h>

#include "model/policy/rules.h"
#include "model/tune/collector_replay.h"

#define MOST_ROUNDS 16
/* A smaller heap than the run's is out of memory with more of it live. */
#define MOST_LIVE_SHARE 0.9

const struct collector_replay *replay_of(const struct workload *workload)
{
	static const struct collector_replay *const replays[COLLECTORS] = {
		[COLLECTOR_SERIAL] = &serial_replay,
		[COLLECTOR_CMS] = &serial_replay,
		[COLLECTOR_PARALLEL] = &parallel_replay,
		[COLLECTOR_G1] = &g1_replay,
	};

	return replays[workload->jvm.collector];
}

static bool is_last(const struct replay *run)
{
	return run->interval == run->workload->intervals + run->workload->count - 1;
}

const struct gc_interval *replay_next_interval(const struct replay *run)
{
	return run->interval + (run->clock >= run->cohort->end && !is_last(run));
}

double replay_young_ns(const struct replay *run, const struct copying *copying)
{
	const struct lifetimes *lifetimes = run->lifetimes;
	struct young_pause pause =
		young_costs_pause(&lifetimes->young_costs,
				  (struct young_work){ copying->eden, copying->from_eden,
						       copying->survived + copying->promoted });

	/* Without age tables, either extreme of the ages may be the one that copies less. */
	if (lifetimes->guess == GUESS_LIKELY || !run->workload->with_ages)
		return pause.likely_ns;
	return lifetimes->guess == GUESS_SHORT ? pause.least_ns : pause.most_ns;
}

void replay_add_pauses(struct replay *run, double count, double ns)
{
	double *figures = run->result.figures;

	figures[FIGURE_PAUSE_NS] += count * ns;
	figures[FIGURE_WORST_NS] = fmax(figures[FIGURE_WORST_NS], ns);
}

static double full_ns(const struct replay *run, double used)
{
	return workload_full_bytes(run->workload, run->cohort->live, used) *
	       run->lifetimes->full_ns;
}

void replay_full(struct replay *run, double count)
{
	run->result.figures[FIGURE_FULL] += count;
	replay_add_pauses(run, count, full_ns(run, run->old));
	run->old = fmin(run->cohort->live, run->old_size);
	run->result.ran_out |= run->cohort->live > (double)run->jvm->max_heap * MOST_LIVE_SHARE &&
			       run->jvm->max_heap < run->workload->jvm.max_heap;
	run->survivor = 0;
	for (int age = 0; age <= AGES; age++)
		run->ages[age].share = 0;
}

double replay_survivor_room(const struct replay *run, double capacity)
{
	const struct workload *workload = run->workload;

	if (workload->overflow_capacity <= 0)
		return capacity;
	return capacity * fmin(workload->overflow_used / workload->overflow_capacity, 1);
}

void replay_set_threshold(struct replay *run, const struct copying *copying, double capacity)
{
	run->threshold = rule_threshold(run->jvm, &copying->table,
					rule_desired_survivor(run->jvm, (int64_t)capacity));
}

struct copying replay_copy(struct replay *run, double eden, double room)
{
	struct history_cursor cursor = { run->lifetimes, run->cohort - run->lifetimes->cohorts };
	struct age_table table = { .known = true };
	double alive[AGES + 1] = { 0 };
	double distance = 0;
	double before = 0;
	double staying = 0;
	double promoted = 0;
	int oldest = MAX_AGE;

	run->ages[0] = (struct survivors){ eden, 1 };
	while (run->ages[oldest].share <= 0)
		oldest--;
	for (int age = 0; age <= oldest; age++) {
		double sum = lifetimes_alive(&cursor, distance += run->ages[age].length);

		alive[age] = (sum - before) * run->ages[age].share;
		*(age < min64(run->threshold, MAX_AGE) ? &staying : &promoted) += alive[age];
		before = sum;
	}

	double fitting = staying > room ? room / staying : 1;

	for (int age = (int)min64(oldest, MAX_AGE - 1); age >= 0; age--) {
		double share = age < run->threshold ? fitting : 0;

		run->ages[age + 1] = run->ages[age];
		run->ages[age + 1].share *= share;
		table.bytes[age + 1] = (int64_t)(alive[age] * share);
	}
	return (struct copying){ eden,
				 staying * fitting,
				 promoted + staying * (1 - fitting),
				 staying * (1 - fitting),
				 table,
				 alive[0] };
}

/* It extrapolates after MOST_ROUNDS. */
void replay_repeat(struct replay *run, const struct copying *copying,
		   int64_t (*promote)(struct replay *run, const struct copying *copying,
				      int64_t most))
{
	struct replayed before = run->result;
	int64_t weight = run->workload->weight;
	int64_t done = 0;

	for (int round = 0; round < MOST_ROUNDS && done < weight; round++)
		done += promote(run, copying, weight - done);
	for (int i = 0; done < weight && i < FIGURES; i++)
		if (i != FIGURE_WORST_NS)
			run->result.figures[i] += (run->result.figures[i] - before.figures[i]) *
						  (double)(weight - done) / (double)done;
}

static void find_forced(struct replay *run)
{
	const struct gc_interval *intervals = run->workload->intervals;

	while (++run->forced < run->workload->count &&
	       intervals[run->forced].kind != GC_INTERVAL_REQUESTED &&
	       !(intervals[run->forced].kind == GC_INTERVAL_GROWTH && run->heap->same_heap))
		;
}

/* Returns whether the workload goes on. */
static bool replay_interval(struct replay *run, const struct replay_steps *steps)
{
	const struct workload *workload = run->workload;
	const struct cohort *cohorts = run->lifetimes->cohorts;
	double eden = steps->eden_size(run);
	bool is_forced = run->forced < workload->count &&
			 cohorts[run->forced].end <= run->clock + eden * 1.001;

	eden = is_forced ? cohorts[run->forced].end - run->clock : eden;
	run->clock += eden;
	if (run->clock - eden / 2 > cohorts[workload->count - 1].end)
		return false;
	while (!is_last(run) && run->cohort[0].end + run->cohort[1].end < 2 * run->clock) {
		run->interval++;
		run->cohort++;
	}
	if (!is_forced || workload->intervals[run->forced].pause_ns > 0)
		steps->collect_young(run, fmax(eden, 1));
	if (is_forced) {
		steps->collect_full(run, (double)workload->weight);
		find_forced(run);
	}
	return true;
}

void replay_all(struct replay *run, const struct replay_steps *steps)
{
	run->old = fmin((double)run->workload->first_old, run->old_size);
	find_forced(run);
	while (!run->result.ran_out && replay_interval(run, steps))
		run->result.ran_out |= run->result.figures[FIGURE_PAUSE_NS] > run->most_pause_ns;
}

struct replayed replay(const struct lifetimes *lifetimes, const struct candidate_heap *heap,
		       double most_pause_ns)
{
	const struct workload *workload = lifetimes->workload;
	double scale = workload->allocated /
		       (lifetimes->cohorts[workload->count - 1].end * (double)workload->weight);
	struct replay run = {
		lifetimes,
		workload,
		heap,
		&heap->sizing.jvm,
		.most_pause_ns = most_pause_ns / scale,
		.forced = -1,
		.threshold = heap->sizing.settings.initial_threshold,
		.interval = workload->intervals,
		.cohort = lifetimes->cohorts,
	};

	replay_of(workload)->run(&run);
	/* One that stops early is taken to have gone on as it began. */
	if (run.result.ran_out)
		scale *= fmax(lifetimes->cohorts[workload->count - 1].end / fmax(run.clock, 1), 1);
	for (int figure = 0; figure < FIGURES; figure++)
		run.result.figures[figure] *= figure == FIGURE_WORST_NS ? 1 : scale;
	run.result.deferred_ns = fmax(run.old - run.cohort->live, 0) /
				 fmax(run.old_size - run.cohort->live, MB) *
				 full_ns(&run, run.old_size);
	return run.result;
}
