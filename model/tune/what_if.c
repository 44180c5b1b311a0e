// SPDX-License-Identifier: MIT
#include "model/tune/what_if.h"

#include <math.h>

#include "model/policy/rules.h"
#include "model/tune/collector_replay.h"

#define ENOUGH_INTERVALS 50
/* An old generation this many times larger is taken to end failures that the replay lacks. */
#define ROOMY 1.5
/* A factor on the pause time. A replay that is further from its own run says nothing of others. */
#define MOST_REPLAY_ERROR 4
/* Of the difference that new flags are to make to promotion. */
#define CHANGE_ERROR 0.15

/* A log may not name its flags, but its sizes tell most of them. */
static struct settings recorded_settings(const struct workload *workload)
{
	const struct jvm_identity *jvm = &workload->jvm;
	struct settings settings;

	settings_init(&settings);
	settings.use_serial = jvm->collector == COLLECTOR_SERIAL;
	settings.use_cms = jvm->collector == COLLECTOR_CMS;
	settings.use_parallel = jvm->collector == COLLECTOR_PARALLEL;
	settings.use_g1 = jvm->collector == COLLECTOR_G1;
	settings.jdk = known_or(jvm->jdk, settings.use_cms ? 8 : NEWEST_JDK);
	settings.cpus = SERVER_CPUS;
	settings.max_heap = jvm->max_heap;
	for (int64_t at = 0; !known(jvm->max_heap) && at < workload->count; at++)
		settings.max_heap = max64(settings.max_heap, (int64_t)workload->intervals[at].heap +
								     workload->survivor_size);
	settings.max_threshold = jvm->max_threshold;
	settings.target_survivor_percent = jvm->target_survivor_percent;
	settings.adaptive = jvm->adaptive;
	settings.survivor_ratio = jvm->survivor_ratio;
	if (!has_regions(workload))
		settings.new_ratio = known_or(workload->flags.new_ratio, 2);
	replay_of(workload)->read_settings(workload, &settings);
	return settings;
}

static double growth_of(const struct tuner *tuner, const struct candidate_heap *heap)
{
	return replay_of(tuner->workload)->growth(tuner->workload, &tuner->recorded, heap);
}

bool tuner_adapts_marking(const struct tuner *tuner)
{
	return release_has(tuner->settings.jdk, G1_ADAPTS_PERCENT) &&
	       tuner->workload->flags.g1_adaptive_percent;
}

bool tuner_fixes_young(const struct tuner *tuner)
{
	const struct settings *run = &tuner->settings;

	return known(run->young) || known(run->max_young) || known(run->new_ratio);
}

const char *tuner_heap(const struct tuner *tuner, const struct settings *changes,
		       struct candidate_heap *heap)
{
	const struct sizing *then = &tuner->recorded.sizing;
	struct sizing *now = &heap->sizing;
	struct settings settings = settings_overlay(tuner->settings, *changes);

	if (known(changes->new_ratio) || known(changes->max_young))
		settings.young = changes->young;
	if (changes->young == DEFAULT_YOUNG)
		settings.young = settings.initial_young = settings.max_young = settings.new_ratio =
			UNKNOWN;
	if (!has_regions(tuner->workload) &&
	    !(size_policy_is_on(&tuner->workload->jvm) && settings.adaptive))
		settings.initial_heap = UNKNOWN;
	else if (!known(changes->initial_heap))
		settings.initial_heap = min64(settings.initial_heap, settings.max_heap);
	if (settings.use_serial + settings.use_cms + settings.use_parallel + settings.use_g1 != 1)
		return "a run cannot predict the pauses of another collector";

	const char *problem = sizing_from(now, &settings);

	if (problem)
		return problem;
	if (changes->initial_heap > now->jvm.max_heap)
		return "-Xms must not be larger than -Xmx";
	now->jvm.full_after_young = then->jvm.full_after_young;
	heap->same_heap =
		now->jvm.max_heap == then->jvm.max_heap &&
		(changes->initial_heap < now->jvm.max_heap ||
		 tuner->workload->intervals->heap + 2.0 * (double)tuner->workload->survivor_size >=
			 (double)now->jvm.max_heap);
	replay_of(tuner->workload)->compare(&tuner->settings, &tuner->recorded, heap);
	heap->same_heap &= heap->same_young;
	heap->adapts_marking = known(changes->g1_percent) && changes->g1_adaptive_percent &&
			       tuner_adapts_marking(tuner);
	if (growth_of(tuner, heap) > MOST_GROWTH || growth_of(tuner, heap) < 1.0 / MOST_SHRINKING)
		return "that young generation is too far from the run's: record one in between";
	return NULL;
}

static int64_t failures_of(const struct workload *workload)
{
	return totals_if_seen(workload->totals.failures, &workload->jvm, EVENT_FAILURE);
}

void what_if_observed(struct what_if *what_if, const struct tuner *tuner)
{
	const struct totals *totals = &tuner->workload->totals;
	const int64_t figures[FIGURES] = {
		totals->collections[GC_YOUNG] + totals->collections[GC_MIXED],
		totals->collections[GC_FULL],
		failures_of(tuner->workload),
		totals->promoted,
		totals->pause_ns,
		histogram_percentile(&totals->pauses, 100),
	};

	*what_if = (struct what_if){ tuner->recorded };
	for (int i = 0; i < FIGURES; i++)
		what_if->figures[i] = (struct range){ figures[i], figures[i], figures[i] };
}

static unsigned doubts_of(const struct tuner *tuner, const struct candidate_heap *heap,
			  double doublings)
{
	const struct workload *workload = tuner->workload;
	const struct jvm_identity *jvm = &heap->sizing.jvm;
	bool adapts = has_regions(workload) || size_policy_is_on(jvm);

	return (workload->seen < ENOUGH_INTERVALS ? DOUBT_FEW_COLLECTIONS : 0) |
	       (workload->with_ages < workload->seen / 2 || traits_of(jvm)->has_size_policy
			? DOUBT_NO_AGES
			: 0) |
	       (doublings > 2 ? DOUBT_FAR : 0) | (adapts && !heap->same_heap ? DOUBT_ADAPTIVE : 0) |
	       (known(failures_of(workload)) ? 0 : DOUBT_FAILURES_UNSEEN) |
	       (heap->adapts_marking ? DOUBT_MARKING : 0) |
	       (workload->live_sizes.measured ? 0 : DOUBT_LIVE_UNSEEN) |
	       (workload->is_traced ? DOUBT_TRACING : 0) |
	       (workload->totals.lost_collections ? DOUBT_GAPS : 0) |
	       (tuner->unexplained[FIGURE_FAILURES] > 0 &&
				heap->sizing.max_old <
					ROOMY * (double)tuner->recorded.sizing.max_old
			? DOUBT_UNEXPLAINED
			: 0);
}

const struct margin usual_margins[FIGURES] = {
	[FIGURE_YOUNG] = { 0.02, 0.02, 0, 0.5, 0 },
	[FIGURE_FULL] = { 0.1, 0.15, 0.2, 0.5, 1 },
	[FIGURE_FAILURES] = { 0.2, 0.3, 0.2, 0.5, 2 },
	[FIGURE_PROMOTED] = { 0.1, 0.1, 0.4, 0.5, 0 },
	[FIGURE_PAUSE_NS] = { 0.25, 0.03, 0.25, 0.3, 0 },
	[FIGURE_WORST_NS] = { 0.6, 0.3, 0.15, 0.3, 0 },
};

static struct range range_of(const struct what_if *what_if, enum figure figure,
			     const struct margin *margin, double doublings, double unexplained)
{
	double likely = what_if->guesses[GUESS_LIKELY].figures[figure];
	double low = likely;
	double high = likely;
	double factor = 1 + margin->rerun * (what_if->doubts & DOUBT_FEW_COLLECTIONS ? 1.5 : 1) +
			margin->doubling * doublings +
			(what_if->doubts & DOUBT_NO_AGES ? margin->no_ages : 0) +
			(what_if->doubts & (DOUBT_ADAPTIVE | DOUBT_MARKING) ? margin->adaptive : 0);

	for (enum guess guess = 0; guess < GUESSES; guess++) {
		low = fmin(low, what_if->guesses[guess].figures[figure]);
		high = fmax(high, what_if->guesses[guess].figures[figure]);
	}
	high += what_if->doubts & DOUBT_UNEXPLAINED ? unexplained : 0;
	return (struct range){ llround(likely),
			       (int64_t)fmax(low / factor - margin->count * sqrt(low), 0),
			       (int64_t)ceil(high * factor + margin->count * sqrt(high)) };
}

static void replay_guesses(struct what_if *what_if, const struct tuner *tuner,
			   const struct candidate_heap *heap, double most_pause_ns)
{
	*what_if = (struct what_if){ *heap };
	for (enum guess guess = 0; guess < GUESSES && !what_if->runs_out; guess++) {
		what_if->guesses[guess] = replay(&tuner->lifetimes[guess], heap, most_pause_ns);
		what_if->may_run_out |= what_if->guesses[guess].ran_out;
		what_if->runs_out = what_if->guesses[GUESS_LIKELY].ran_out;
	}
}

/* Whether promotion turns on what became of objects that the age tables no longer saw. */
static bool needs_traces(const struct what_if *what_if, const struct workload *workload)
{
	return !what_if->runs_out && !workload->is_traced &&
	       what_if->guesses[GUESS_LONG].figures[FIGURE_PROMOTED] >
		       2 * what_if->guesses[GUESS_SHORT].figures[FIGURE_PROMOTED] +
			       (double)workload->survivor_size;
}

/*
 * A replay may miss or repeat a burst. Without ages, any of the survivors may be due at the end.
 * Dead objects in old keep young ones alive, so a change in promotion changes survival itself.
 */
static void widen_promotion(struct what_if *what_if, const struct tuner *tuner)
{
	struct range *promoted = &what_if->figures[FIGURE_PROMOTED];
	double change = what_if->guesses[GUESS_LIKELY].figures[FIGURE_PROMOTED] -
			tuner->unchanged.guesses[GUESS_LIKELY].figures[FIGURE_PROMOTED];
	int64_t bytes = llround(CHANGE_ERROR * fabs(change) +
				(what_if->doubts & DOUBT_NO_AGES
					 ? (double)tuner->workload->survivor_size
					 : tuner->lifetimes[GUESS_LONG].largest_burst));

	promoted->low = known_excess(promoted->low, bytes);
	promoted->high += bytes;
}

static void set_ranges(struct what_if *what_if, const struct tuner *tuner)
{
	double young = what_if->guesses[GUESS_LIKELY].figures[FIGURE_YOUNG];
	double young_then = tuner->unchanged.guesses[GUESS_LIKELY].figures[FIGURE_YOUNG];
	double doublings = fabs(log2(fmax(young_then, 1) / fmax(young, 1)));

	what_if->doubts = doubts_of(tuner, &what_if->heap, doublings);
	if (what_if->may_run_out && !what_if->runs_out)
		what_if->doubts |= DOUBT_MAY_RUN_OUT;
	if (needs_traces(what_if, tuner->workload))
		what_if->doubts |= DOUBT_UNTRACED;
	for (enum figure figure = 0; figure < FIGURES; figure++)
		what_if->figures[figure] =
			what_if->runs_out ||
					((figure == FIGURE_PAUSE_NS || figure == FIGURE_WORST_NS) &&
					 tuner->workload->totals.pause_ns < 0)
				? (struct range){ UNKNOWN, UNKNOWN, UNKNOWN }
				: range_of(what_if, figure,
					   &replay_of(tuner->workload)->margins[figure], doublings,
					   tuner->unexplained[figure]);

	if (!what_if->runs_out)
		widen_promotion(what_if, tuner);
}

void what_if_make(struct what_if *what_if, const struct tuner *tuner,
		  const struct candidate_heap *heap, double most_pause_ns)
{
	replay_guesses(what_if, tuner, heap, most_pause_ns);
	set_ranges(what_if, tuner);
}

const char *tuner_open(struct tuner *tuner, const struct workload *workload)
{
	*tuner = (struct tuner){ .workload = workload,
				 .recorded = { .same_young = true, .same_heap = true } };
	if (!traits_of(&workload->jvm)->copies_young)
		return "only Serial, CMS, Parallel and G1 are modelled";
	if (workload->count < LEAST_INTERVALS || workload->totals.promoted < 0)
		return "it takes at least 10 young collections, with the sizes of the generations";
	tuner->settings = recorded_settings(workload);
	if (sizing_from(&tuner->recorded.sizing, &tuner->settings))
		return "the sizes of its heap do not add up";
	tuner->recorded.sizing.jvm.full_after_young = workload->jvm.full_after_young;
	for (enum guess guess = 0; guess < GUESSES; guess++) {
		struct lifetimes *lifetimes = &tuner->lifetimes[guess];
		const struct collector_replay *collector = replay_of(workload);

		if (!lifetimes_infer(lifetimes, workload, guess) ||
		    (collector->learn && !(lifetimes->costs = collector->learn(lifetimes))))
			return "out of memory";
	}

	struct what_if observed;

	what_if_observed(&observed, tuner);
	replay_guesses(&tuner->unchanged, tuner, &tuner->recorded, INFINITY);
	for (enum figure figure = 0; figure < FIGURES; figure++)
		tuner->unexplained[figure] =
			floor(fmax((double)observed.figures[figure].likely -
					   tuner->unchanged.guesses[GUESS_LIKELY].figures[figure],
				   0));
	tuner->unexplained[FIGURE_YOUNG] = 0;
	set_ranges(&tuner->unchanged, tuner);

	double ratio = tuner->unchanged.guesses[GUESS_LIKELY].figures[FIGURE_PAUSE_NS] /
		       (double)workload->totals.pause_ns;

	if (workload->totals.pause_ns > 0 &&
	    (ratio > MOST_REPLAY_ERROR || ratio < 1.0 / MOST_REPLAY_ERROR))
		return "the model does not reproduce it: replayed with its own flags, its pause "
		       "time is off by more than a factor of 4";
	return NULL;
}

void tuner_close(struct tuner *tuner)
{
	for (enum guess guess = 0; guess < GUESSES; guess++)
		lifetimes_free(&tuner->lifetimes[guess]);
}
