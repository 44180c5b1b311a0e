// SPDX-License-Identifier: MIT
/* The replay of G1. */
#include <math.h>

#include "model/policy/rules.h"
#include "model/tune/collector_replay.h"

#define G1_MOST_YOUNG 0.6
#define G1_RESERVE 0.1
/* Half of G1's usual goal. Below it, room and not time is what bounds young. */
#define G1_EASY_PAUSE_NS (100 * MILLISECOND)
/* A concurrent cycle lasts about this many young collections. */
#define CYCLE_COLLECTIONS 2

struct g1 {
	int cycle_left;
	double cycle_garbage;
};

static double heap_size(const struct replay *run)
{
	return run->heap->same_heap ? run->interval->heap : (double)run->jvm->max_heap;
}

static double g1_room(double heap, double used)
{
	return fmax(fmin(heap * G1_MOST_YOUNG, heap * (1 - G1_RESERVE) - used), heap / 20);
}

static double eden_size(struct replay *run)
{
	static const double still_humongous[GUESSES] = { 1, 2, 0 };
	const struct gc_interval *interval = replay_next_interval(run);

	if (!run->heap->same_young)
		return (double)sizing_eden(&run->heap->sizing, run->heap->sizing.max_young);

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

static void collect_full(struct replay *run, double count)
{
	struct g1 *g1 = run->state;

	replay_full(run, count);
	g1->cycle_left = 0;
}

/* A cycle frees what was dead when it began. */
static void run_cycle(struct replay *run)
{
	struct g1 *g1 = run->state;
	int64_t heap = (int64_t)heap_size(run);

	if (g1->cycle_left) {
		if (!--g1->cycle_left && rule_g1_mixes((int64_t)g1->cycle_garbage, heap))
			run->old -= g1->cycle_garbage;
	} else if (rule_g1_marks((int64_t)run->old, heap, run->heap->sizing.settings.g1_percent)) {
		g1->cycle_left = CYCLE_COLLECTIONS;
		g1->cycle_garbage =
			fmin(fmax(run->old + run->survivor - run->cohort->live, 0), run->old);
		replay_add_pauses(run, 2, run->lifetimes->cycle_ns / 2);
	}
}

static int64_t promote(struct replay *run, const struct copying *copying, int64_t most)
{
	const struct g1 *g1 = run->state;
	double *figures = run->result.figures;
	double room = fmax(run->old_size - run->old - copying->eden - copying->survived, 0);
	double sure = g1->cycle_left ? 1 : room / (copying->promoted + 1) / 4;
	double count = floor(fmin(fmax(sure, 1), (double)most));
	double promoted = count * fmin(copying->promoted, room);

	run->old += promoted;
	run->survivor = copying->survived;
	figures[FIGURE_YOUNG] += count;
	figures[FIGURE_PROMOTED] += promoted;
	replay_add_pauses(run, count, replay_young_ns(run, copying));
	if (copying->promoted > room) {
		figures[FIGURE_FAILURES]++;
		collect_full(run, 1);
	}
	run_cycle(run);
	return (int64_t)count;
}

static void collect_young(struct replay *run, double eden)
{
	const struct jvm_identity *then = &run->workload->jvm;
	int64_t region = run->jvm->region;
	bool keeps = run->heap->same_heap && run->interval->survivor > 0;
	double capacity =
		keeps ? run->interval->survivor
		      : (double)(region * divide_up((int64_t)(eden + run->survivor) / region,
						    run->heap->sizing.settings.survivor_ratio));

	if (keeps && !run->workload->with_ages && run->jvm->max_threshold == then->max_threshold &&
	    run->jvm->target_survivor_percent == then->target_survivor_percent)
		run->threshold = min64((int64_t)run->interval->threshold, run->jvm->max_threshold);

	struct copying copying = replay_copy(
		run, eden, keeps ? run->interval->room : replay_survivor_room(run, capacity));

	replay_set_threshold(run, &copying, capacity);
	replay_repeat(run, &copying, promote);
}

static void run_g1(struct replay *run)
{
	static const struct replay_steps steps = { eden_size, collect_young, collect_full };
	struct g1 g1 = { 0 };

	run->state = &g1;
	run->old_size = (double)run->jvm->max_heap;
	replay_all(run, &steps);
	run->state = NULL;
}

static void read_settings(const struct workload *workload, struct settings *settings)
{
	settings->region = workload->jvm.region;
	settings->g1_percent =
		known_or(workload->flags.g1_percent, workload_cycle_percent(workload));
	settings->young = workload->flags.max_young;
}

static void compare(const struct settings *settings, const struct candidate_heap *recorded,
		    struct candidate_heap *heap)
{
	(void)recorded;
	heap->same_young = !known(settings->young) || heap->same_heap;
}

static double growth(const struct workload *workload, const struct candidate_heap *recorded,
		     const struct candidate_heap *heap)
{
	const struct sizing *sizing = &heap->sizing;

	if (heap->same_young)
		return (double)sizing->jvm.max_heap / (double)recorded->sizing.jvm.max_heap;
	return (double)sizing_eden(sizing, sizing->max_young) * (double)workload->seen /
	       workload->allocated;
}

const struct collector_replay g1_replay = {
	.read_settings = read_settings,
	.compare = compare,
	.growth = growth,
	.run = run_g1,
	.margins = usual_margins,
};
