// SPDX-License-Identifier: MIT
#include "model/tune/g1_heap.h"

#define MOST_OBJECTS_AN_INTERVAL 32
/* Survivor regions also hold the unused ends of copy buffers. */
#define BUFFER_WASTE 1.04

/* Free regions lie apart: for each further one that an object needs, up to this many are unused. */
static const double scattering[GUESSES] = {
	[GUESS_LIKELY] = 5,
	[GUESS_SHORT] = 2,
	[GUESS_LONG] = 8,
};

/* Between two pauses of the run, it changes evenly. */
static double live_humongous(const struct g1_heap *heap, const struct replay *run)
{
	const struct g1_point *nearest = g1_heap_point(heap, run);
	double past = run->clock - nearest->at[G1_EDEN_BYTES];
	int64_t other = nearest - heap->costs->points + (past > 0 ? 1 : -1);

	if (other < 0 || other == heap->costs->count)
		return nearest->live_humongous;

	const struct g1_point *next = &heap->costs->points[other];

	return nearest->live_humongous +
	       (next->live_humongous - nearest->live_humongous) * past /
		       (next->at[G1_EDEN_BYTES] - nearest->at[G1_EDEN_BYTES]);
}

static double recorded_region(const struct replay *run)
{
	return (double)max64(run->workload->jvm.region, MB);
}

/* What an object took of the run's heap. */
static double recorded_bytes(const struct replay *run, double bytes)
{
	return ceil(bytes / recorded_region(run)) * recorded_region(run);
}

static int64_t regions_of(const struct g1_heap *heap, const struct replay *run, int size)
{
	double bytes = heap->costs->sizes[size];
	bool may_be_larger = run->lifetimes->guess == GUESS_LONG && !heap->costs->is_sized[size];

	return bytes > heap->region / 2 || may_be_larger ? g1_heap_regions(heap, bytes) : 0;
}

static void compare_regions(struct g1_heap *heap, const struct replay *run)
{
	double then = 0;
	double now = 0;
	double ordinary = 0;

	for (int size = 0; size < heap->costs->size_count; size++) {
		double bytes = heap->costs->sizes[size];
		int64_t regions = regions_of(heap, run, size);

		then += recorded_bytes(run, bytes);
		now += (double)regions * heap->region;
		ordinary += regions ? 0 : bytes;
	}
	/* Nothing tells the sizes of objects that were allocated before the run. */
	heap->humongous_ratio = run->workload->g1.step_count ? now / then : 1;
	heap->ordinary_share = run->workload->g1.step_count ? ordinary / then : 0;
}

/* Of so many humongous bytes in the run, those that are humongous here, in these regions. */
static double still_humongous(const struct g1_heap *heap, double bytes)
{
	double standing = fmin(heap->costs->standing_humongous, bytes);

	return standing + (bytes - standing) * heap->humongous_ratio;
}

static double now_ordinary(const struct g1_heap *heap, double bytes)
{
	return fmax(bytes - heap->costs->standing_humongous, 0) * heap->ordinary_share;
}

void g1_heap_rewind(struct g1_heap *heap, struct replay *run)
{
	const struct workload *workload = run->workload;
	double humongous = (double)workload->g1.first_humongous;
	double shrinking = fmin(run->old_size / fmax((double)workload->g1.first_heap, 1), 1);

	compare_regions(heap, run);
	heap->humongous = still_humongous(heap, humongous);
	heap->new_humongous = heap->object_bytes = heap->former_in_eden = 0;
	heap->objects = 0;
	run->old = fmax((double)workload->first_old - humongous, 0) + now_ordinary(heap, humongous);

	/* A smaller heap would have gathered less garbage. */
	double live = fmin(g1_heap_live_old(heap, run), run->old);

	run->old = live + (run->old - live) * shrinking * shrinking;
}

struct g1_occupancy g1_heap_occupancy(const struct g1_heap *heap, const struct replay *run,
				      double eden)
{
	return (struct g1_occupancy){
		g1_heap_regions(heap, eden + heap->former_in_eden - 1),
		min64(g1_heap_regions(heap, run->survivor * BUFFER_WASTE), heap->most_survivors),
		g1_heap_regions(heap, run->old + heap->costs->slack_regions * heap->region),
		g1_heap_regions(heap, heap->humongous),
	};
}

double g1_heap_live_old(const struct g1_heap *heap, const struct replay *run)
{
	double live = run->cohort->live - run->interval->g1.humongous;

	return fmax(fmin(live, g1_heap_point(heap, run)->most_live) - run->survivor, 0) +
	       now_ordinary(heap, live_humongous(heap, run));
}

static double spread_bytes(const void *context, int64_t regions)
{
	const struct region_spread *spread = context;
	double count = (double)regions;

	return count * (spread->first + spread->step * count / 2);
}

struct g1_candidates g1_heap_candidates(const struct region_spread *spread)
{
	return (struct g1_candidates){ spread->count, { spread_bytes, spread } };
}

void g1_heap_begin_marking(struct g1_heap *heap, struct replay *run)
{
	double live = fmin(g1_heap_live_old(heap, run), run->old);

	/* The unused end of a region counts as garbage. */
	run->old = heap->marked = (double)g1_heap_regions(heap, run->old) * heap->region;
	heap->garbage = heap->marked - live;
	heap->marking_left_ns = heap->costs->marking_ns + heap->costs->marked_byte_ns * live;
}

/* The regions that hold this garbage go from empty to full, as far as the live data allows. */
static struct region_spread spread_garbage(const struct g1_heap *heap, double garbage, double live)
{
	int64_t high = g1_heap_regions(heap, garbage + fmin(live, garbage) - 1);
	double regions = (double)max64(high, 1);
	struct region_spread spread = { .step = 2 * (heap->region - garbage / regions) / regions };

	while (spread.count < high) {
		int64_t middle = (spread.count + high) / 2;

		if (g1_is_candidate(&heap->policy, (int64_t)(spread.step * ((double)middle + 0.5))))
			spread.count = middle + 1;
		else
			high = middle;
	}
	return spread;
}

void g1_heap_end_marking(struct g1_heap *heap, struct replay *run, double eden)
{
	double live = heap->marked - heap->garbage;
	double empty =
		floor(heap->garbage * heap->costs->empty_share / heap->region) * heap->region;

	run->old = fmax(run->old - empty, 0);
	heap->retained.count = 0;
	heap->candidates = spread_garbage(heap, heap->garbage - empty, live);
	g1_heap_reclaim(heap, run);
	replay_add_pauses(run, 1, heap->costs->marking_pause_ns);
	g1_take_marking(&heap->policy, g1_heap_occupancy(heap, run, eden),
			g1_heap_candidates(&heap->candidates));
}

struct humongous_object g1_heap_next_object(const struct g1_heap *heap, const struct replay *run)
{
	const struct g1_costs *costs = heap->costs;
	int size = (int)(heap->objects % costs->size_count);
	double each = recorded_bytes(run, costs->sizes[size]);
	double usual =
		costs->points[costs->count - 1].at[G1_HUMONGOUS_BYTES] / (double)costs->count;
	double count = fmax(floor(usual / each / MOST_OBJECTS_AN_INTERVAL), 1);

	return (struct humongous_object){ g1_convert(costs, heap->object_bytes + count * each / 2,
						     G1_HUMONGOUS_BYTES, G1_EDEN_BYTES),
					  costs->sizes[size], count, regions_of(heap, run, size) };
}

bool g1_heap_fits(const struct g1_heap *heap, const struct replay *run,
		  const struct humongous_object *object, struct g1_occupancy now)
{
	double regions = (double)object->regions;
	/* Most objects find a gap soon, and a few do not. The draws are evenly spread. */
	double draw = fmod((double)heap->objects * M_SQRT2, 1);
	/* The gaps that are too short lie between old and humongous regions. */
	double gaps = fmin((regions - 1) * scattering[run->lifetimes->guess] * draw * draw * draw,
			   (double)(now.old + now.humongous) / 2);

	return (double)g1_available(&heap->policy, now) >= object->count * regions + gaps;
}

void g1_heap_allocate(struct g1_heap *heap, const struct replay *run,
		      const struct humongous_object *object)
{
	double bytes = object->count * (double)object->regions * heap->region;

	heap->objects++;
	heap->object_bytes += object->count * recorded_bytes(run, object->bytes);
	heap->humongous += bytes;
	heap->new_humongous += bytes;
	heap->former_in_eden += object->regions ? 0 : object->count * object->bytes;
}

void g1_heap_reclaim(struct g1_heap *heap, const struct replay *run)
{
	heap->humongous = still_humongous(heap, live_humongous(heap, run));
	heap->new_humongous = 0;
}

void g1_heap_reclaim_early(struct g1_heap *heap, const struct replay *run)
{
	double kept = heap->humongous - heap->new_humongous * heap->costs->early_share;

	g1_heap_reclaim(heap, run);
	if (!heap->costs->reclaims_early)
		heap->humongous = kept;
}

double g1_heap_former_alive(const struct g1_heap *heap, const struct replay *run)
{
	return fmin(heap->former_in_eden, now_ordinary(heap, live_humongous(heap, run)));
}
