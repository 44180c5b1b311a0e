// SPDX-License-Identifier: MIT
#include "model/tune/young_costs.h"

#include <math.h>

/* What it takes to scan the roots of even a small program. */
#define LEAST_FIXED_NS (150.0 * MICROSECOND)
#define MOST_FIXED_SHARE 0.9
#define POOR_FIT_SHARE 0.4
/* Where next to nothing was copied, the pauses are not the copying's. */
#define MOST_COPY_NS 30
/* Between these sizes eden outgrows a server's last-level cache, and each copy gets slower. */
#define CACHED_EDEN (8.0 * MB)
#define UNCACHED_EDEN (64.0 * MB)

/* A run at one size cannot tell these apart, so each is varied in turn. */
static const struct shape {
	double fixed_times;
	double recopy;	 /* the survivor space is dense, so a byte from it costs less */
	double locality; /* the power of eden's size by which a copy's cost grows */
} shapes[YOUNG_COST_MODELS] = {
	{ 1, 0.6, 0.4 }, { 0.3, 0.6, 0.4 }, { 2, 0.6, 0.4 }, { 1, 0.3, 0.4 },
	{ 1, 1, 0.4 },	 { 1, 0.6, 0 },	    { 1, 0.6, 0.6 },
};

static float log_uncached(double eden)
{
	return logf((float)(fmin(fmax(eden, CACHED_EDEN), UNCACHED_EDEN) / CACHED_EDEN));
}

static double weighted_bytes(const struct shape *shape, struct young_work work, float uncached)
{
	return (work.from_eden + shape->recopy * fmax(work.copied - work.from_eden, 0)) *
	       expf((float)shape->locality * uncached);
}

/* Over the run's young pauses. */
struct sums {
	double count;
	double ns;
	double ns_squared;
	double bytes[YOUNG_COST_MODELS];
	double bytes_squared; /* these two by the first model */
	double product;
};

static void add_pause(struct sums *sums, struct young_work work, double ns)
{
	float uncached = log_uncached(work.eden);
	double bytes = weighted_bytes(shapes, work, uncached);

	sums->count++;
	sums->ns += ns;
	sums->ns_squared += ns * ns;
	sums->bytes_squared += bytes * bytes;
	sums->product += bytes * ns;
	for (int model = 0; model < YOUNG_COST_MODELS; model++)
		sums->bytes[model] += weighted_bytes(&shapes[model], work, uncached);
}

/* The intercept of a least squares fit. Noise inflates it, so a poor fit gets a lower cap. */
static double fixed_share(const struct sums *sums)
{
	double bytes = sums->bytes[0];
	double covariance = fmax(sums->product - bytes * sums->ns / sums->count, 0);
	double slope = covariance / fmax(sums->bytes_squared - bytes * bytes / sums->count, 1);
	double explained = fmin(
		slope * covariance / fmax(sums->ns_squared - sums->ns * sums->ns / sums->count, 1),
		1);
	double most = POOR_FIT_SHARE + (MOST_FIXED_SHARE - POOR_FIT_SHARE) * pow(explained, 4);

	return fmax(fmin(fmax(1 - slope * bytes / sums->ns, 0.05), most),
		    fmin(LEAST_FIXED_NS * sums->count / sums->ns, 0.45));
}

void young_costs_fit(struct young_costs *costs, const struct workload *workload,
		     struct young_work (*work_of)(const void *context, int64_t at),
		     const void *context)
{
	struct sums sums = { 0 };

	*costs = (struct young_costs){ 0 };
	for (int64_t at = 0; at < workload->count; at++)
		if (workload->intervals[at].pause_ns > 0)
			add_pause(&sums, work_of(context, at), workload->intervals[at].pause_ns);
	for (int model = 0; sums.ns > 0 && model < YOUNG_COST_MODELS; model++) {
		double share =
			fmin(fixed_share(&sums) * shapes[model].fixed_times, MOST_FIXED_SHARE);
		double bytes = fmax(sums.bytes[model], 1);
		double copy_ns = fmin((1 - share) * sums.ns / bytes, MOST_COPY_NS);

		costs->models[model] =
			(struct young_cost){ (sums.ns - copy_ns * bytes) / sums.count, copy_ns };
	}
}

struct young_pause young_costs_pause(const struct young_costs *costs, struct young_work work)
{
	struct young_pause pause = { .least_ns = INFINITY };
	float uncached = log_uncached(work.eden);

	for (int model = 0; model < YOUNG_COST_MODELS; model++) {
		const struct young_cost *cost = &costs->models[model];
		double ns = cost->fixed_ns +
			    cost->copy_ns * weighted_bytes(&shapes[model], work, uncached);

		pause.likely_ns = model ? pause.likely_ns : ns;
		pause.least_ns = fmin(pause.least_ns, ns);
		pause.most_ns = fmax(pause.most_ns, ns);
	}
	return pause;
}
