// SPDX-License-Identifier: MIT
#include "user/tracer/live_sizes.h"

#include "model/graph/graph_walk.h"
#include "model/graph/reach.h"
#include "user/heap/layout.h"

/* A cohort has one step, and one more for each so many newer ones. */
#define STEPS_TO_WIDEN 4
#define KEPT_STEPS 4096

struct summing {
	struct live_set *set;
	const struct graph *graph;
	int64_t region;	     /* G1's; else 0 */
	struct extent young; /* of the others */
	struct old_past past;
	int64_t *alive; /* in each span */
	size_t span;	/* the first that may hold the next object */
};

static bool is_in_place(const struct summing *summing, const struct old_span *span)
{
	return span->freed > summing->graph->epoch;
}

/* Objects come in the order of their addresses. Returns whether a span has this one. */
static bool add_to_span(struct summing *summing, uint64_t address, int64_t bytes)
{
	for (; summing->span < summing->past.spans.count; summing->span++) {
		const struct old_span *span = &summing->past.spans.items[summing->span];

		if (!is_in_place(summing, span) || span->range.end <= address)
			continue;
		if (span->range.start > address)
			return false;
		summing->alive[summing->span] += bytes;
		return true;
	}
	return false;
}

static void add_object(struct summing *summing, const struct graph_object *object, enum reach reach)
{
	struct live_set *set = summing->set;
	uint64_t address = object->address;
	int64_t bytes = java_classes_size(&summing->graph->classes, object->class, object->length);
	bool is_in_span = add_to_span(summing, address, bytes);
	bool is_old = summing->region
			      ? is_in_span
			      : address < summing->young.bottom || address >= summing->young.end;

	if (reach == REACH_SOFT) {
		set->soft += bytes;
	} else if (is_old) {
		set->old += bytes;
	} else if (summing->region && bytes > summing->region / 2) {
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
	const struct old_span *spans = summing->past.spans.items;

	for (size_t i = 0; i < summing->past.spans.count;) {
		uint64_t region = spans[i].range.start / summing->region;
		int64_t alive = UNKNOWN;

		for (; i < summing->past.spans.count &&
		       spans[i].range.start / summing->region == region;
		     i++)
			if (is_in_place(summing, &spans[i]))
				alive = known_or(alive, 0) + summing->alive[i];
		if (known(alive))
			summing->set->regions[min64(alive * LIVENESS_BINS / summing->region,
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

/* Sets the cohorts' times, and each step's cohort. Returns the number of steps that get none. */
static size_t form_cohorts(const struct summing *summing, struct promoted_cohort **of_step)
{
	struct promoted_cohort *cohorts = summing->set->cohorts;
	size_t left = summing->past.steps.count;
	int count = 0;

	for (int taken = 0, next = 0; left && taken < KEPT_STEPS; left--) {
		const struct old_step *step = &summing->past.steps.items[left - 1];

		if (step->is_full)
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
	return left;
}

static int sum_cohorts(const struct summing *summing, struct old_history *history)
{
	const struct old_past *past = &summing->past;
	struct promoted_cohort **of_step = calloc(past->steps.count, sizeof(void *));

	if (!of_step)
		return -ENOMEM;

	size_t left = form_cohorts(summing, of_step);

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
	if (left)
		old_history_forget(history, past->steps.items[left - 1].to);
	return 0;
}

int live_sizes_sum(struct live_set *set, const struct graph *graph, const struct jvm *jvm,
		   struct old_history *history)
{
	struct summing summing = { set, graph };
	int error = history ? old_history_copy(history, graph->epoch, &summing.past) : 0;

	if (traits_of(&jvm->identity)->shares_regions)
		summing.region = jvm->identity.region;
	else
		summing.young = heap_layout_young_range(jvm);
	summing.alive = calloc(summing.past.spans.count + 1, sizeof(*summing.alive));
	error = error ?: summing.alive ? add_objects(&summing) : -ENOMEM;
	if (!error && summing.region)
		count_regions(&summing);
	if (!error && summing.past.steps.count)
		error = sum_cohorts(&summing, history);
	set->used = graph->reading.used;
	free(summing.alive);
	free(summing.past.spans.items);
	free(summing.past.steps.items);
	return error;
}
