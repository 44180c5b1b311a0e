// SPDX-License-Identifier: MIT
#include "user/tracer/live_sizes.h"

#include "model/graph/graph_walk.h"
#include "model/graph/reach.h"

/* A cohort has one step, and one more for each so many newer ones. */
#define STEPS_TO_WIDEN 4

struct summing {
	struct live_set *set;
	const struct graph *graph;
	struct heap_division division;
	const struct old_past *past;
	int64_t *alive; /* in each span */
	size_t span;	/* the first that may hold the next object */
};

static void add_object(struct summing *summing, const struct graph_object *object, enum reach reach)
{
	struct live_set *set = summing->set;
	uint64_t address = object->address;
	int64_t bytes = java_classes_size(&summing->graph->classes, object->class, object->length);
	bool is_in_span =
		old_past_seek(summing->past, &summing->span, summing->graph->epoch, address);
	bool is_old = summing->division.region ? is_in_span
					       : address < summing->division.young.bottom ||
							 address >= summing->division.young.end;

	if (is_in_span)
		summing->alive[summing->span] += bytes;
	if (reach == REACH_SOFT) {
		set->soft += bytes;
	} else if (is_old) {
		set->old += bytes;
	} else if (summing->division.region && bytes > summing->division.region / 2) {
		set->humongous += bytes;
		set->humongous_objects++;
		set->largest_humongous = max64(set->largest_humongous, bytes);
	} else {
		set->young += bytes;
	}
}

static int add_objects(struct summing *summing)
{
	const struct graph *graph = summing->graph;
	struct reach_marks marks;
	uint8_t *nibbles;

	if (!WORKSPACE_ALLOCATE(graph->workspace, nibbles, reach_bytes(graph)))
		return -ENOMEM;
	reach_init(&marks, graph, nibbles);

	int error = reach_mark_all(&marks);

	reach_free(&marks);
	for (uint32_t node = 0; !error && node < graph->node_count; node++) {
		struct graph_cursor cursor;

		error = graph_walk_report(graph, "summing sizes", node);
		if (reach_of(nibbles, node) > REACH_SOFT)
			continue;
		graph_open(graph, node, &cursor);
		add_object(summing, &cursor.object, reach_of(nibbles, node));
	}
	WORKSPACE_RELEASE(graph->workspace, nibbles, reach_bytes(graph));
	return error;
}

/* Regions are aligned to their size. */
static void count_regions(const struct summing *summing)
{
	const struct old_span *spans = summing->past->spans.items;

	for (size_t i = 0; i < summing->past->spans.count;) {
		uint64_t region = spans[i].range.start / summing->division.region;
		int64_t alive = UNKNOWN;

		for (; i < summing->past->spans.count &&
		       spans[i].range.start / summing->division.region == region;
		     i++)
			if (spans[i].freed > summing->graph->epoch)
				alive = known_or(alive, 0) + summing->alive[i];
		if (known(alive))
			summing->set
				->regions[min64(alive * LIVENESS_BINS / summing->division.region,
						LIVENESS_BINS - 1)]++;
	}
}

static int compare_epoch(const void *epoch, const void *step)
{
	int64_t sought = *(const int64_t *)epoch;
	int64_t to = ((const struct old_step *)step)->to;

	return (sought > to) - (sought < to);
}

static const struct old_step *step_ending_in(const struct old_past *past, int64_t epoch)
{
	return bsearch(&epoch, past->steps.items, past->steps.count, sizeof(struct old_step),
		       compare_epoch);
}

/* Sets the cohorts' times, and each step's cohort. */
static void form_cohorts(const struct summing *summing, struct promoted_cohort **of_step)
{
	struct promoted_cohort *cohorts = summing->set->cohorts;
	size_t left = summing->past->steps.count;
	int count = 0;

	for (int taken = 0, next = 0; left; left--) {
		const struct old_step *step = &summing->past->steps.items[left - 1];

		if (step->voids_past)
			break;
		if (step->is_moving)
			continue;
		if (taken == next && count < PROMOTED_COHORTS) {
			cohorts[count++].to_ns = step->to_ns;
			next += 1 + taken / STEPS_TO_WIDEN;
		}
		taken++;
		cohorts[count - 1].from_ns = step->from_ns;
		of_step[left - 1] = &cohorts[count - 1];
	}
}

static int sum_cohorts(const struct summing *summing)
{
	const struct old_past *past = summing->past;
	struct promoted_cohort **of_step = calloc(past->steps.count, sizeof(void *));

	if (!of_step)
		return -ENOMEM;
	form_cohorts(summing, of_step);
	for (size_t i = 0; i < past->spans.count; i++) {
		const struct old_span *span = &past->spans.items[i];
		const struct old_step *step = step_ending_in(past, span->filled);
		struct promoted_cohort *cohort = step ? of_step[step - past->steps.items] : NULL;
		int64_t bytes = (int64_t)(span->range.end - span->range.start);

		if (!cohort || span->tenure != TENURE_EARLIER)
			continue;
		cohort->promoted += bytes;
		cohort->alive += min64(summing->alive[i], bytes);
		/* A pause that frees a region and copies nothing into old has found it all dead. */
		if (step_ending_in(past, span->freed))
			cohort->evacuated += bytes;
	}
	free(of_step);
	return 0;
}

int live_sizes_sum(struct live_set *set, const struct graph *graph, struct heap_division division,
		   const struct old_past *past)
{
	struct summing summing = { set, graph, division, past,
				   calloc(past->spans.count + 1, sizeof(int64_t)) };
	int error = summing.alive ? add_objects(&summing) : -ENOMEM;

	if (!error && division.region)
		count_regions(&summing);
	if (!error && past->steps.count)
		error = sum_cohorts(&summing);
	set->used = graph->reading.used;
	free(summing.alive);
	return error;
}
