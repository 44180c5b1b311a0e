// SPDX-License-Identifier: MIT
#include "model/tune/lifetimes.h"

#include <math.h>
#include <stdlib.h>
#include <string.h>

#include "model/tune/survivor_ages.h"

#define STEP_OF_LOG (M_LN2 / CURVE_STEPS_A_DOUBLING)
/* The likely survival of unseen ages is a power law, with an exponent of at least this. */
#define LEAST_DECAY 0.7
/* A cohort that outlives the curve by this factor holds objects of another kind. */
#define UNUSUAL_SURVIVAL 2
/* Where no full collection was seen. It follows every pointer three times. */
#define FULL_OVER_COPY 1.5
#define LEAST_FULL_NS_A_BYTE 0.7
#define MOST_FULL_NS_A_BYTE 4.5

static const struct assumptions {
	double shorter;	   /* lifetimes are divided by it, as no two runs are quite alike */
	double least_near; /* bounds on e^-near_hazard */
	double near_times;
	double kept_unseen; /* of what old gains, where no live size tells */
	double first_live;  /* of what old held at the start */
	double bound_live;  /* of what a concurrent cycle left */
	double lasting;	    /* of the growth of the live size, what is sure not to die */
	struct trace_reading traces;
	double full_times;
	double slowed_in_trace; /* a factor on pauses */
	double slowed_between;	/* a trace that is given up leaves no record */
} guesses[GUESSES] = {
	[GUESS_LIKELY] = { 1, 0.02, 1, 0.4, 0.8, 0.85, 1, { 0.75, 0 }, 1, 1.4, 1 },
	[GUESS_SHORT] = { 1.08, 0.15, 1.5, 0, 0, 0.3, 0.5, { 0, -1 }, 0.6, 2, 1.4 },
	[GUESS_LONG] = { 0.92, 1e-6, 0.5, 1, 1, 1, 1, { 1, 1 }, 1.7, 1, 1 },
};

static double mean_eden(const struct workload *workload)
{
	return workload->allocated / (double)workload->seen;
}

/* What old must have kept for good, as a share of what survived eden. */
static double lasting_share(const struct lifetimes *lifetimes)
{
	const struct workload *workload = lifetimes->workload;
	double growth = live_sizes_growth(&workload->live_sizes);
	double allocated = 0;
	double survived = 1;

	if (!workload->live_sizes.measured || isnan(growth))
		return 0;
	for (int64_t at = 0; at < workload->count; at++) {
		allocated += workload->intervals[at].allocated;
		survived += workload->intervals[at].from_eden;
		survived += workload->intervals[at].direct;
	}
	return fmin(lifetimes->assumed->lasting * growth * allocated / survived, 1);
}

/* The likely hazard of an unseen step is that of the doubling before it. */
static double unseen_hazard(const struct lifetimes *lifetimes, int step, int first)
{
	const struct survival_curve *curve = &lifetimes->curve;
	int from = (int)max64(step - CURVE_STEPS_A_DOUBLING, first);
	double before = (curve->cumulative[step] - curve->cumulative[from]) / fmax(step - from, 1);

	if (lifetimes->guess == GUESS_LIKELY)
		return fmax(before, LEAST_DECAY * STEP_OF_LOG);
	return lifetimes->guess == GUESS_SHORT ? CURVE_MOST_HAZARD : 0;
}

static void infer_curve(struct lifetimes *lifetimes)
{
	struct survival_curve *curve = &lifetimes->curve;
	enum curve_evidence enough = lifetimes->guess == GUESS_LIKELY ? CURVE_GLIMPSED : CURVE_SEEN;
	int first = (int)survival_curve_position(mean_eden(lifetimes->workload) / 2);
	double most = -log(fmax(lasting_share(lifetimes), 1e-30));
	int last_seen = first - 1;

	survival_curve_fit(curve, lifetimes->workload, lifetimes->assumed->traces);
	for (int step = first; step < CURVE_STEPS; step++)
		if (curve->evidence[step] >= enough)
			last_seen = step;
	for (int step = 0; step < CURVE_STEPS; step++) {
		double so_far = curve->cumulative[step] - curve->cumulative[min64(step, first)];

		if (step > last_seen)
			curve->hazard[step] =
				fmin(unseen_hazard(lifetimes, step, first), fmax(most - so_far, 0));
		curve->cumulative[step + 1] = curve->cumulative[step] + curve->hazard[step];
	}
}

/* Of a cohort at its `age`th collection. Past the run's end, the last interval repeats. */
static double age_of(const struct lifetimes *lifetimes, int64_t at, int64_t age)
{
	const struct workload *workload = lifetimes->workload;
	int64_t last = min64(at + age - 1, workload->count - 1);

	return lifetimes->cohorts[last].end - lifetimes->cohorts[at].end +
	       workload->intervals[at].allocated / 2 +
	       (double)(at + age - 1 - last) * workload->intervals[last].allocated;
}

/* NAN unless an age table shows it. */
static double seen_rate(const struct workload *workload, int64_t at, int age)
{
	return at + age < workload->count ? workload->intervals[at + age].rates[age] : NAN;
}

static double usual_rate(const struct lifetimes *lifetimes, int64_t at, int age)
{
	return survival_curve_share(&lifetimes->curve, age_of(lifetimes, at, age),
				    age_of(lifetimes, at, age + 1));
}

/* Of a cohort's survivors, those that may live on whatever the curve says. */
static double lasting_of(enum guess guess, double alive, double usual)
{
	if (guess == GUESS_SHORT || alive <= UNUSUAL_SURVIVAL * usual)
		return 0;
	return guess == GUESS_LONG ? alive : alive - usual;
}

/* Until a table shows otherwise, a cohort that is unusually large may be unusually lasting too. */
static void infer_cohort(struct lifetimes *lifetimes, int64_t at, double mean_size)
{
	const struct gc_interval *interval = &lifetimes->workload->intervals[at];
	struct cohort *cohort = &lifetimes->cohorts[at];
	double from_eden = interval->from_eden;

	for (int age = 1; age < AGES && age <= at; age++) {
		const float *alive = cohort[-age].alive;

		if (isnan(interval->rates[age]) && alive[age] > 0)
			from_eden -= interval->entered[age] * alive[age + 1] / alive[age];
	}

	double usual = fmax(from_eden, 0);
	double size = mean_size * fmax(interval->allocated / mean_eden(lifetimes->workload), 1);
	double lasting = lifetimes->guess == GUESS_LONG ? lasting_of(GUESS_LIKELY, usual, size) : 0;

	cohort->alive[1] = (float)usual;
	for (int age = 1; age < AGES; age++) {
		double seen = seen_rate(lifetimes->workload, at, age);
		double rate = usual_rate(lifetimes, at, age);
		double alive = isnan(seen) ? lasting + (cohort->alive[age] - lasting) * rate
					   : cohort->alive[age] * seen;

		usual *= rate;
		cohort->alive[age + 1] = (float)alive;
		if (!isnan(seen))
			lasting = lasting_of(lifetimes->guess, alive, usual);
	}
	cohort->lasting = (float)lasting;
	lifetimes->largest_burst = fmax(lifetimes->largest_burst, lasting);
	cohort->hazard =
		(float)survival_curve_cumulative(&lifetimes->curve, age_of(lifetimes, at, AGES));
}

/* No collection shows the ages within eden. The deaths of the next two ages suggest them. */
static void infer_near(struct lifetimes *lifetimes)
{
	double alive[] = { 1, 0, 0 };

	for (int64_t at = 0; at < lifetimes->workload->count; at++)
		for (size_t age = 0; age < COUNT(alive); age++)
			alive[age] += lifetimes->cohorts[at].alive[age + 1];

	double first_deaths = fmax(alive[0] - alive[1], 1);
	double left = fmin((alive[1] - alive[2]) / first_deaths, alive[1] / alive[0]);

	left = fmax(left * lifetimes->assumed->near_times, lifetimes->assumed->least_near);
	left = fmin(left, 0.99);
	lifetimes->near_hazard = -log(left);
	lifetimes->even_share = fmax(1 - first_deaths / (1 - left) / alive[0], 0);
}

static double live_of(const struct lifetimes *lifetimes, const struct live_point *size)
{
	return (double)live_point_ordinary(size) *
	       (size->is_bound ? lifetimes->assumed->bound_live : 1);
}

static double first_ordinary(const struct workload *workload)
{
	return (double)max64(workload->first_old - workload->first_humongous, 0);
}

/* `next` is the first live size after the interval, if any; `gained` is old's since the last. */
static double live_at(const struct lifetimes *lifetimes, const struct gc_interval *interval,
		      int next, double gained)
{
	const struct live_sizes *live = &lifetimes->workload->live_sizes;
	const struct assumptions *assumed = lifetimes->assumed;

	if (!live->count)
		return assumed->first_live * first_ordinary(lifetimes->workload) +
		       assumed->kept_unseen * gained + interval->survived;

	const struct live_point *after = &live->sizes[min64(next, live->count - 1)];
	const struct live_point *before = &live->sizes[max64(next - 1, 0)];
	double from = live_of(lifetimes, before);
	double to = live_of(lifetimes, after);
	double since = interval->clock - before->clock;

	/* A trend bounds what follows it for no longer than it was seen. */
	if (next == live->count) {
		bool is_far = since > before->clock - live->sizes[0].clock;
		double growth =
			is_far && lifetimes->guess == GUESS_LONG ? NAN : live_sizes_growth(live);

		return from + (isnan(growth) ? assumed->kept_unseen * gained
					     : fmin(assumed->lasting * growth * since, gained));
	}
	if (lifetimes->guess == GUESS_LIKELY)
		return from + (to - from) * since / fmax(after->clock - before->clock, 1);
	return lifetimes->guess == GUESS_SHORT ? fmin(from, to) : fmax(from, to);
}

static void infer_live(struct lifetimes *lifetimes)
{
	const struct workload *workload = lifetimes->workload;
	const struct live_sizes *live = &workload->live_sizes;
	double old = first_ordinary(workload); /* the least, since the last live size */
	int next = 0;

	lifetimes->most_live = (double)live->most_measured;
	lifetimes->is_live_measured = live->measured > 0;
	for (int64_t at = 0; at < workload->count; at++) {
		const struct gc_interval *interval = &workload->intervals[at];
		double old_now = interval->used - interval->survived - interval->humongous;

		for (; next < live->count && live->sizes[next].clock <= interval->clock; next++)
			old = old_now;
		old = fmin(old, old_now);

		double bytes = fmin(live_at(lifetimes, interval, next, old_now - old) +
					    interval->humongous,
				    interval->used);

		lifetimes->cohorts[at].live = (float)bytes;
		lifetimes->most_live = fmax(lifetimes->most_live, bytes);
	}
}

static struct young_work work_of(const void *context, int64_t at)
{
	const struct lifetimes *lifetimes = context;
	const struct gc_interval *interval = &lifetimes->workload->intervals[at];

	return (struct young_work){ interval->allocated, lifetimes->cohorts[at].alive[1],
				    interval->copied };
}

static void infer_pauses(struct lifetimes *lifetimes)
{
	const struct workload *workload = lifetimes->workload;
	double count = 0;
	double bytes = 1;
	double ns = 0;

	for (int64_t at = 0; at < workload->count; at++) {
		count += workload->intervals[at].pause_ns > 0;
		bytes += workload->intervals[at].copied;
		ns += workload->intervals[at].pause_ns;
	}
	young_costs_fit(&lifetimes->young_costs, workload, work_of, lifetimes);
	lifetimes->full_ns = workload->full_bytes > 0
				     ? workload->full_ns / workload->full_bytes
				     : fmin(fmax(ns / bytes * FULL_OVER_COPY, LEAST_FULL_NS_A_BYTE),
					    MOST_FULL_NS_A_BYTE) *
					       lifetimes->assumed->full_times;
	lifetimes->cycle_ns = workload->cycles ? workload->cycle_ns / (double)workload->cycles
					       : ns / fmax(count, 1);
}

/* A trace competes with a collection for cores and cache, which a rerun is spared. */
static void discount_tracing(struct workload *workload, const struct assumptions *assumed)
{
	double before = 1;
	double after = 1;

	for (int64_t at = 0; at < workload->count; at++) {
		struct gc_interval *interval = &workload->intervals[at];

		before += interval->pause_ns;
		interval->pause_ns /= (float)(interval->is_in_trace ? assumed->slowed_in_trace
								    : assumed->slowed_between);
		after += interval->pause_ns;
	}
	workload->full_ns *= after / before;
}

/* NULL without memory. */
static struct workload *read_as(const struct workload *workload, enum guess guess)
{
	size_t size = workload->count * sizeof(*workload->intervals);
	struct workload *own = malloc(sizeof(*own) + size);

	if (!own)
		return NULL;
	*own = *workload;
	own->intervals = memcpy(own + 1, workload->intervals, size);
	if (!workload->with_ages && guess != GUESS_LIKELY)
		survivor_ages_respread(own, guess == GUESS_SHORT ? AGES_YOUNGEST : AGES_EVEN);
	if (workload->is_traced)
		discount_tracing(own, &guesses[guess]);
	return own;
}

bool lifetimes_infer(struct lifetimes *lifetimes, const struct workload *workload, enum guess guess)
{
	struct workload *own = read_as(workload, guess);
	double clock = 0;
	double mean_size = 0;

	*lifetimes = (struct lifetimes){ own, own, guess, &guesses[guess],
					 calloc(workload->count, sizeof(struct cohort)) };
	if (!own || !lifetimes->cohorts)
		return false;
	for (int64_t at = 0; at < workload->count; at++) {
		lifetimes->cohorts[at].end = clock += workload->intervals[at].allocated;
		mean_size += workload->intervals[at].from_eden / (double)workload->count;
	}
	infer_curve(lifetimes);
	for (int64_t at = 0; at < workload->count; at++)
		infer_cohort(lifetimes, at, mean_size);
	infer_near(lifetimes);
	infer_live(lifetimes);
	infer_pauses(lifetimes);
	return true;
}

void lifetimes_free(struct lifetimes *lifetimes)
{
	free(lifetimes->own);
	free(lifetimes->cohorts);
	free(lifetimes->costs);
	*lifetimes = (struct lifetimes){ 0 };
}

static double alive_of(const struct lifetimes *lifetimes, int64_t at, int64_t age)
{
	const struct cohort *cohort = &lifetimes->cohorts[at];

	if (age <= AGES)
		return cohort->alive[age];

	double hazard = survival_curve_cumulative(&lifetimes->curve, age_of(lifetimes, at, age));

	return cohort->lasting +
	       (cohort->alive[AGES] - cohort->lasting) * expf(cohort->hazard - (float)hazard);
}

/* The share of a cohort's survivors that are in its youngest `part`. */
static double share_in(const struct lifetimes *lifetimes, int64_t at, int64_t age, double part)
{
	if (age == 1)
		return lifetimes->even_share * part +
		       (1 - lifetimes->even_share) * expm1(-lifetimes->near_hazard * part) /
			       expm1(-lifetimes->near_hazard);

	double now = alive_of(lifetimes, at, age);
	double next = fmin(alive_of(lifetimes, at, age + 1), now);
	double before = fmax(alive_of(lifetimes, at, age - 1), now);
	/* The gentler of the two slopes beside it, which keeps a step in the curve sharp. */
	double fall = fmin(now - next, before - now) / (now + next + 1);

	return part + fall * part * (1 - part);
}

double lifetimes_alive(struct history_cursor *cursor, double distance)
{
	const struct lifetimes *lifetimes = cursor->lifetimes;
	const struct gc_interval *intervals = lifetimes->workload->intervals;
	double shorter = lifetimes->assumed->shorter;
	/* Traces lean to quiet instants. Where they shape the curve, only the largest bounds it. */
	double live = lifetimes->workload->promotions->offered
			      ? lifetimes->most_live
			      : lifetimes->cohorts[cursor->from].live;
	double in_part = 0;

	for (; cursor->age <= cursor->from; cursor->age++) {
		int64_t at = cursor->from - cursor->age;
		double alive = alive_of(lifetimes, at, cursor->age + 1);
		double part = (distance * shorter - cursor->distance) / intervals[at].allocated;

		/* What has left young must fit in the live data. */
		if (cursor->age >= intervals[cursor->from].young_cohorts)
			alive = fmin(alive, live - cursor->alive);
		if (alive < 0)
			break;
		if (part < 1) {
			in_part = alive * share_in(lifetimes, at, cursor->age + 1, part);
			break;
		}
		cursor->distance += intervals[at].allocated;
		cursor->alive += alive;
	}
	return (cursor->alive + in_part) / shorter;
}
