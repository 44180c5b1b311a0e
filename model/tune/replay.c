// SPDX-License-Identifier: MIT
#include "model/tune/replay.h"

#include <math.h>

#include "model/policy/sequence.h"

#define G1_MOST_YOUNG 0.6
#define G1_RESERVE 0.1
/* Half of G1's usual goal. Below it, room and not time is what bounds young. */
#define G1_EASY_PAUSE_NS (100 * MILLISECOND)
/* A concurrent cycle lasts about this many young collections. */
#define CYCLE_COLLECTIONS 2
#define MOST_ROUNDS 16

/* What is in the survivor space, of the bytes that were allocated between two collections. */
struct survivors {
	double length;
	double share; /* that has not overflowed */
};

struct replay {
	const struct lifetimes *lifetimes;
	const struct workload *workload;
	const struct candidate_heap *heap;
	const struct jvm_identity *jvm;
	bool has_regions;
	struct replayed result;
	double clock;
	const struct gc_interval *interval; /* the recorded one whose end is nearest */
	const struct cohort *cohort;	    /* of that interval */
	int64_t forced; /* the next interval that ends in a full collection in this heap too */
	struct survivors ages[AGES + 1];
	double survivor;
	int64_t threshold;
	double old;
	double old_size;
	struct sequence sequence;
	int cycle_left;
	double cycle_garbage;
};

static bool is_last(const struct replay *run)
{
	return run->interval == run->workload->intervals + run->workload->count - 1;
}

static double heap_size(const struct replay *run)
{
	return run->heap->same_heap ? run->interval->heap : (double)run->jvm->max_heap;
}

static double g1_room(double heap, double used)
{
	return fmax(fmin(heap * G1_MOST_YOUNG, heap * (1 - G1_RESERVE) - used), heap / 20);
}

static double g1_eden(const struct replay *run, const struct gc_interval *interval)
{
	static const double still_humongous[GUESSES] = { 1, 2, 0 };
	double then = g1_room(interval->heap, interval->used);
	double now =
		run->heap->same_heap ? then : g1_room(heap_size(run), run->old + run->survivor);
	double eden = interval->pause_ns < G1_EASY_PAUSE_NS ? interval->allocated * now / then
							    : fmin(interval->allocated, now);
	double regions = (double)run->workload->jvm.region / (double)run->jvm->region;

	/* The sizes of humongous objects are not known, so neither is which of them still are. */
	if (interval->kind == GC_INTERVAL_HUMONGOUS && regions > 0 && regions < 1)
		eden = fmax(eden,
			    fmin(now, eden / pow(regions, still_humongous[run->lifetimes->guess])));
	return run->heap->same_heap && regions >= 1 ? eden : fmax(eden, (double)run->jvm->region);
}

/* How much can be allocated before the next collection. */
static double eden_size(const struct replay *run)
{
	const struct workload *workload = run->workload;
	bool is_past = run->clock >= run->cohort->end;
	const struct gc_interval *next = run->interval + (is_past && !is_last(run));
	int64_t eden = sizing_eden(&run->heap->sizing, run->heap->sizing.max_young);

	if (run->heap->same_young)
		return run->has_regions ? g1_eden(run, next) : next->allocated;
	return (double)eden *
	       (workload->eden_used > 0 ? workload->eden_used / workload->eden_capacity : 1);
}

static bool keeps_survivor(const struct replay *run)
{
	return run->heap->same_young && (run->heap->same_heap || !run->has_regions) &&
	       run->interval->survivor > 0;
}

/* Parallel adapts it to measured times. Without age tables, the run's own is the better guess. */
static bool keeps_threshold(const struct replay *run)
{
	const struct jvm_identity *then = &run->workload->jvm;

	return size_policy_is_on(run->jvm) ||
	       (!run->workload->with_ages && keeps_survivor(run) &&
		run->jvm->max_threshold == then->max_threshold &&
		run->jvm->target_survivor_percent == then->target_survivor_percent);
}

static double survivor_size(const struct replay *run, double eden)
{
	const struct sizing *sizing = &run->heap->sizing;
	int64_t region = run->jvm->region;

	if (keeps_survivor(run))
		return run->interval->survivor;
	if (!run->has_regions)
		return (double)sizing_survivor(sizing, sizing->max_young);
	return (double)(region * divide_up((int64_t)(eden + run->survivor) / region,
					   sizing->settings.survivor_ratio));
}

static void add_pauses(struct replay *run, double count, double ns)
{
	double *figures = run->result.figures;

	figures[FIGURE_PAUSE_NS] += count * ns;
	figures[FIGURE_WORST_NS] = fmax(figures[FIGURE_WORST_NS], ns);
}

static void collect_full(struct replay *run, double count)
{
	run->result.figures[FIGURE_FULL] += count;
	add_pauses(run, count, run->cohort->live * run->lifetimes->full_ns);
	run->old = fmin(run->cohort->live, run->old_size);
	run->result.ran_out |= run->cohort->live > (double)run->jvm->max_heap * (1 - G1_RESERVE) &&
			       run->jvm->max_heap < run->workload->jvm.max_heap;
	run->survivor = 0;
	run->cycle_left = 0;
	for (int age = 0; age <= AGES; age++)
		run->ages[age].share = 0;
}

static struct sequence_spaces state_of(const struct replay *run, double eden)
{
	return (struct sequence_spaces){ (int64_t)(eden + run->survivor), 0, (int64_t)run->old,
					 (int64_t)run->old_size };
}

static bool begins_cycle(const struct replay *run, double eden)
{
	if (!run->has_regions)
		return sequence_cms_cycle(&run->sequence, state_of(run, eden));
	return rule_g1_marks((int64_t)run->old, (int64_t)heap_size(run),
			     run->heap->sizing.settings.g1_percent);
}

/* A cycle frees what was dead when it began. */
static void run_cycle(struct replay *run, double eden)
{
	if (run->cycle_left && !--run->cycle_left) {
		if (!run->has_regions ||
		    rule_g1_mixes((int64_t)run->cycle_garbage, (int64_t)heap_size(run)))
			run->old -= run->cycle_garbage;
		run->sequence.has_cycled = true;
	} else if (!run->cycle_left && begins_cycle(run, eden)) {
		run->cycle_left = CYCLE_COLLECTIONS;
		run->cycle_garbage = fmax(run->old + run->survivor - run->cohort->live, 0);
		run->cycle_garbage = fmin(run->cycle_garbage, run->old);
		add_pauses(run, 2, run->lifetimes->cycle_ns / 2);
	}
}

struct copying {
	double eden;
	double survived;
	double promoted;
};

static struct copying copy(struct replay *run, double eden)
{
	const struct workload *workload = run->workload;
	struct history_cursor cursor = { run->lifetimes, run->cohort - run->lifetimes->cohorts };
	struct age_table table = { .known = true };
	double alive[AGES + 1] = { 0 };
	double capacity = survivor_size(run, eden);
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

	double room =
		capacity * (workload->overflow_capacity > 0
				    ? fmin(workload->overflow_used / workload->overflow_capacity, 1)
				    : 1);
	if (keeps_survivor(run))
		room = run->interval->room;

	double fitting = staying > room ? room / staying : 1;

	for (int age = (int)min64(oldest, MAX_AGE - 1); age >= 0; age--) {
		double share = age < run->threshold ? fitting : 0;

		run->ages[age + 1] = run->ages[age];
		run->ages[age + 1].share *= share;
		table.bytes[age + 1] = (int64_t)(alive[age] * share);
	}
	if (!traits_of(run->jvm)->has_size_policy)
		run->threshold = rule_threshold(run->jvm, &table,
						rule_desired_survivor(run->jvm, (int64_t)capacity));
	return (struct copying){ eden, staying * fitting, promoted + staying * (1 - fitting) };
}

/* Promotes for one young collection, or for up to `most` alike while old is sure to have room. */
static int64_t promote(struct replay *run, struct copying copying, int64_t most)
{
	const struct lifetimes *lifetimes = run->lifetimes;
	double *figures = run->result.figures;
	double direct = run->interval->direct * copying.eden / run->interval->allocated;
	double room =
		run->old_size - run->old - (run->has_regions ? copying.eden + copying.survived : 0);
	double sure = run->cycle_left ? 1
				      : (room - run->sequence.average.padded) /
						(copying.promoted + direct + 1) / 4;
	double count = floor(fmin(fmax(sure, 1), (double)most));
	struct collection gc;

	gc.kind = GC_YOUNG;
	gc.cause[0] = 0;
	gc.outcome = copying.promoted > fmax(room, 0) ? OUTCOME_FAILED : OUTCOME_OK;
	if (!sequence_is_safe(&run->sequence, state_of(run, copying.eden)))
		gc.outcome = OUTCOME_REFUSED;
	gc.promoted =
		gc.outcome == OUTCOME_REFUSED ? 0 : (int64_t)fmin(copying.promoted, fmax(room, 0));
	count = gc.outcome == OUTCOME_OK ? count : 1;
	gc.before.old = (int64_t)run->old;
	run->old += count * ((double)gc.promoted + direct);
	run->survivor = copying.survived;
	gc.after.old = (int64_t)run->old;
	gc.capacity.old = gc.old_capacity_before = (int64_t)run->old_size;
	if (gc.outcome != OUTCOME_REFUSED || rule_begins_before_test(run->jvm))
		figures[FIGURE_YOUNG] += count;
	if (gc.outcome != OUTCOME_REFUSED)
		add_pauses(run, count,
			   run->cohort->pause_factor *
				   (lifetimes->pause_ns +
				    lifetimes->copy_ns * (copying.survived + copying.promoted)));
	figures[FIGURE_PROMOTED] += count * (double)gc.promoted;
	figures[FIGURE_FAILURES] += gc.outcome == OUTCOME_FAILED;
	if (sequence_take(&run->sequence, &gc)) {
		collect_full(run, 1);
		gc.kind = GC_FULL;
		gc.after.old = (int64_t)run->old;
		sequence_take(&run->sequence, &gc);
	}
	run_cycle(run, copying.eden);
	return (int64_t)count;
}

/* Repeats for a downsampled workload's weight, and extrapolates after MOST_ROUNDS. */
static void promote_weighted(struct replay *run, struct copying copying)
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
static bool replay_interval(struct replay *run)
{
	const struct workload *workload = run->workload;
	const struct cohort *cohorts = run->lifetimes->cohorts;
	double eden = eden_size(run);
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
	if (keeps_threshold(run))
		run->threshold = min64((int64_t)run->interval->threshold, run->jvm->max_threshold);
	if (!is_forced || workload->intervals[run->forced].pause_ns > 0)
		promote_weighted(run, copy(run, fmax(eden, 1)));
	if (is_forced) {
		collect_full(run, (double)workload->weight);
		find_forced(run);
	}
	return true;
}

struct replayed replay(const struct lifetimes *lifetimes, const struct candidate_heap *heap,
		       double most_pause_ns)
{
	const struct workload *workload = lifetimes->workload;
	const struct jvm_identity *jvm = &heap->sizing.jvm;
	double old_size = (double)(has_regions(workload) ? jvm->max_heap : heap->sizing.max_old);
	struct replay run = {
		lifetimes,
		workload,
		heap,
		jvm,
		has_regions(workload),
		.forced = -1,
		.threshold = heap->sizing.settings.initial_threshold,
		.interval = workload->intervals,
		.cohort = lifetimes->cohorts,
		.old = fmin((double)workload->first_old, old_size),
		.old_size = old_size,
		.sequence = sequence_start(&heap->sizing),
	};
	double scale = workload->allocated /
		       (lifetimes->cohorts[workload->count - 1].end * (double)workload->weight);

	find_forced(&run);
	while (!run.result.ran_out && replay_interval(&run))
		run.result.ran_out |= run.result.figures[FIGURE_PAUSE_NS] * scale > most_pause_ns;
	for (int figure = 0; figure < FIGURES; figure++)
		run.result.figures[figure] *= figure == FIGURE_WORST_NS ? 1 : scale;
	run.result.deferred_ns = fmax(run.old - run.cohort->live, 0) /
				 fmax(run.old_size - run.cohort->live, MB) * run.cohort->live *
				 lifetimes->full_ns;
	return run.result;
}
