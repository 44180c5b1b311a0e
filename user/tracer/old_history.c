// SPDX-License-Identifier: MIT
#include "user/tracer/old_history.h"

#include <pthread.h>

#include "model/analysis/amount.h"
#include "user/heap/g1_regions.h"
#include "user/heap/layout.h"
#include "user/tracer/pause_moves.h"
#include "user/util/system.h"

struct old_history {
	struct pause_moves pauses;
	pthread_mutex_t lock;
	bool has_regions;
	struct g1_regions regions;
	uint64_t old_space;
	uint64_t top; /* of a contiguous old gen */
	struct heap_epoch epoch;
	int64_t collections; /* the JVM's count, in that epoch */
	int64_t cycle_pauses;
	int64_t polled_ns; /* a time in it */
	ARRAY(struct old_span) spans;
	ARRAY(struct old_step) steps;
	int64_t young_steps;
	int64_t young_bytes; /* that those promoted */
	bool lacks_memory;
};

int old_history_open(struct old_history **opened, const struct jvm *jvm, struct fault *fault)
{
	const struct collector_traits *traits = traits_of(&jvm->identity);

	if (!traits->copies_young || traits->has_free_lists)
		return fail(fault, ENOTSUP,
			    "JVM %s runs %s, and promotion by holder needs G1, Serial or Parallel: "
			    "`jgctop heap --duration` shows which holders grow",
			    jvm->name, traits->name);

	struct old_history *history = calloc(1, sizeof(*history));

	if (!history)
		return fail(fault, ENOMEM, "out of memory");
	pause_moves_init(&history->pauses, jvm);
	pthread_mutex_init(&history->lock, NULL);
	history->has_regions = traits->shares_regions;
	history->old_space = heap_layout_spaces(jvm).old;
	history->epoch.moves = UNKNOWN;
	old_history_poll(history);
	*opened = history;
	return 0;
}

void old_history_close(struct old_history *history)
{
	if (!history)
		return;
	g1_regions_free(&history->regions);
	free(history->spans.items);
	free(history->steps.items);
	pthread_mutex_destroy(&history->lock);
	free(history);
}

static bool is_in_freed_region(const struct old_history *history, const struct old_span *span)
{
	const struct g1_regions *regions = &history->regions;
	size_t index = (span->range.start - regions->bottom) / history->pauses.jvm->identity.region;

	return index >= regions->count || regions->latest[index] < regions->tops[index];
}

/* Returns whether it freed any. */
static bool free_spans(struct old_history *history, int64_t epoch, bool is_full)
{
	bool has_freed = false;

	for (size_t i = 0; (is_full || history->has_regions) && i < history->spans.count; i++) {
		struct old_span *span = &history->spans.items[i];

		if (span->freed == SPAN_NOT_FREED &&
		    (is_full || is_in_freed_region(history, span))) {
			span->freed = epoch;
			has_freed = true;
		}
	}
	if (is_full) {
		g1_regions_forget(&history->regions);
		history->top = 0;
	}
	return has_freed;
}

static int64_t add_span(struct old_history *history, struct address_range range, enum tenure tenure,
			int64_t epoch)
{
	struct old_span *last =
		history->spans.count ? &history->spans.items[history->spans.count - 1] : NULL;

	if (range.end <= range.start)
		return 0;
	if (last && !history->has_regions && last->filled == epoch && last->tenure == tenure)
		last->range.end = range.end;
	else if (!ARRAY_PUSH(&history->spans,
			     (struct old_span){ range, tenure, epoch, SPAN_NOT_FREED }))
		history->lacks_memory = true;
	return known_or(plausible(range.end - range.start), 0);
}

/* Returns their size. */
static int64_t add_gains(struct old_history *history, struct extent old, enum tenure tenure,
			 int64_t epoch)
{
	struct g1_regions *regions = &history->regions;
	struct address_range gain = { history->top ?: old.bottom, old.top };
	int64_t bytes = 0;

	history->top = old.top;
	if (!history->has_regions)
		return add_span(history, gain, tenure, epoch);
	g1_regions_accept(regions, history->pauses.jvm);
	for (size_t i = 0; i < regions->filled_count; i++)
		bytes += add_span(history, regions->filled[i], tenure, epoch);
	return bytes;
}

/* A mixed or full collection counts as promoting as much as the young ones do on average. */
static void add_step(struct old_history *history, struct old_step step)
{
	if (step.is_moving) {
		step.promoted =
			min64(step.promoted, history->young_bytes / max64(history->young_steps, 1));
	} else {
		history->young_steps++;
		history->young_bytes += step.promoted;
	}
	history->lacks_memory |= !ARRAY_PUSH(&history->steps, step);
}

static bool poll_locked(struct old_history *history)
{
	const struct jvm *jvm = history->pauses.jvm;
	const struct heap_moves *moves = &history->pauses.moves;
	struct heap_epoch epoch = moves->epoch(moves, jvm->memory);
	bool is_first = !known(history->epoch.moves);
	bool has_collected = !is_first && epoch.moves != history->epoch.moves;
	struct extent old = { 0 };

	/* Between pauses, only a contiguous old gen grows. */
	if (epoch.is_moving || (history->has_regions && !is_first && !has_collected))
		return false;

	int64_t collections = heap_layout_collections(jvm);
	int64_t cycle_pauses = pause_moves_cycle_pauses(&history->pauses);
	int64_t now_ns = clock_ns(CLOCK_MONOTONIC);
	bool is_full = epoch.old_moves != history->epoch.old_moves;

	if (!history->has_regions)
		old = heap_layout_extent(jvm, history->old_space);
	if (!(history->has_regions ? g1_regions_read(&history->regions, jvm) : old.bottom != 0) ||
	    !heap_moves_hold(moves, jvm->memory, &epoch))
		return false;

	/* What tells a mixed collection from a young one is that it frees old regions. */
	bool is_moving = has_collected && free_spans(history, epoch.moves, is_full);
	enum tenure tenure = !has_collected ? TENURE_UNWATCHED
			     : is_moving    ? TENURE_MOVED
					    : TENURE_EARLIER;
	int64_t gained = add_gains(history, old, tenure, epoch.moves);
	int64_t passed = max64(collections - history->collections, 1);
	/* A region that is freed and filled again between two polls looks unchanged. */
	bool may_hide_reuse = history->has_regions &&
			      (cycle_pauses != history->cycle_pauses || (is_moving && passed > 1));

	if (has_collected && gained)
		add_step(history, (struct old_step){ history->epoch.moves, epoch.moves, gained,
						     passed, is_moving, is_full || may_hide_reuse,
						     history->polled_ns, now_ns });
	history->collections = collections;
	history->cycle_pauses = cycle_pauses;
	history->polled_ns = now_ns;
	history->epoch = epoch;
	return has_collected && gained;
}

bool old_history_poll(struct old_history *history)
{
	pthread_mutex_lock(&history->lock);

	bool has_gained = poll_locked(history);

	pthread_mutex_unlock(&history->lock);
	return has_gained;
}

/* -EAGAIN: the ranges of that epoch were not seen. */
static int check_epoch(const struct old_history *history, int64_t epoch)
{
	for (size_t i = 0; i < history->steps.count; i++) {
		const struct old_step *step = &history->steps.items[i];

		if (step->is_moving && step->from < epoch && epoch < step->to)
			return -EAGAIN;
	}
	return history->lacks_memory ? -ENOMEM : epoch > history->epoch.moves ? -EAGAIN : 0;
}

/* Sets `latest` to the epoch of the window's last young step. */
static int sum_steps(const struct old_history *history, int64_t previous, int64_t epoch,
		     struct promotion_window *window, int64_t *latest)
{
	*window = (struct promotion_window){ 0 };
	for (size_t i = 0; i < history->steps.count; i++) {
		const struct old_step *step = &history->steps.items[i];

		if (step->to <= previous || step->to > epoch)
			continue;
		window->bytes += step->promoted;
		window->moving_collections += step->is_moving;
		if (!step->is_moving) {
			*latest = step->to;
			window->latest_collections = step->collections;
		}
	}
	return check_epoch(history, epoch);
}

static enum tenure tenure_of(const struct old_span *span, int64_t previous, int64_t latest)
{
	if (span->tenure == TENURE_UNWATCHED || span->filled <= previous)
		return span->tenure;
	if (span->tenure == TENURE_MOVED)
		return TENURE_MOVED_LATELY;
	return span->filled == latest ? TENURE_LATEST : TENURE_RECENT;
}

/* Copies the spans that were in use in that epoch, and returns their count. */
static size_t list_spans(const struct old_history *history, int64_t previous, int64_t epoch,
			 int64_t latest, struct old_span *list)
{
	size_t count = 0;

	for (size_t i = 0; i < history->spans.count; i++) {
		const struct old_span *span = &history->spans.items[i];

		if (span->filled <= epoch && epoch < span->freed)
			list[count++] =
				(struct old_span){ span->range, tenure_of(span, previous, latest) };
	}
	return count;
}

static int compare_spans(const void *a, const void *b)
{
	return largest_first((int64_t)((const struct old_span *)b)->range.start,
			     (int64_t)((const struct old_span *)a)->range.start);
}

static void mark_nodes(const struct graph *graph, const struct old_span *spans, size_t count,
		       uint8_t *tenures)
{
	size_t at = 0;

	for (uint32_t node = 0; node < graph->node_count && at < count; node++) {
		struct graph_cursor cursor;

		graph_open(graph, node, &cursor);
		while (at < count && spans[at].range.end <= cursor.object.address)
			at++;
		if (at < count && spans[at].range.start <= cursor.object.address)
			tenures[node] = spans[at].tenure;
	}
}

int old_history_mark(struct old_history *history, const struct graph *graph, int64_t previous,
		     uint8_t *tenures, struct promotion_window *window)
{
	int64_t latest = UNKNOWN;

	pthread_mutex_lock(&history->lock);

	struct old_span *spans = calloc(history->spans.count + 1, sizeof(*spans));
	int error = spans ? sum_steps(history, previous, graph->epoch, window, &latest) : -ENOMEM;
	size_t count = error ? 0 : list_spans(history, previous, graph->epoch, latest, spans);

	pthread_mutex_unlock(&history->lock);
	for (size_t i = 0; i < count; i++)
		if (spans[i].tenure == TENURE_LATEST)
			window->latest_bytes +=
				(int64_t)(spans[i].range.end - spans[i].range.start);
	if (count)
		qsort(spans, count, sizeof(*spans), compare_spans);
	mark_nodes(graph, spans, count, tenures);
	free(spans);
	return error;
}

int old_history_copy(struct old_history *history, int64_t epoch, struct old_past *past)
{
	bool has_memory = true;

	pthread_mutex_lock(&history->lock);

	int error = check_epoch(history, epoch);

	for (size_t i = 0; i < history->spans.count; i++)
		if (history->spans.items[i].filled <= epoch)
			has_memory &= ARRAY_PUSH(&past->spans, history->spans.items[i]);
	for (size_t i = 0; i < history->steps.count; i++)
		if (history->steps.items[i].to <= epoch)
			has_memory &= ARRAY_PUSH(&past->steps, history->steps.items[i]);
	pthread_mutex_unlock(&history->lock);
	if (past->spans.count)
		qsort(past->spans.items, past->spans.count, sizeof(struct old_span), compare_spans);
	return has_memory ? error : -ENOMEM;
}

void old_history_forget(struct old_history *history, int64_t epoch)
{
	size_t spans = 0;
	size_t steps = 0;

	pthread_mutex_lock(&history->lock);
	for (size_t i = 0; i < history->spans.count; i++)
		if (history->spans.items[i].freed > epoch)
			history->spans.items[spans++] = history->spans.items[i];
	for (size_t i = 0; i < history->steps.count; i++)
		if (history->steps.items[i].to > epoch)
			history->steps.items[steps++] = history->steps.items[i];
	history->spans.count = spans;
	history->steps.count = steps;
	pthread_mutex_unlock(&history->lock);
}

void old_history_trim(struct old_history *history)
{
	pthread_mutex_lock(&history->lock);

	size_t count = history->steps.count;
	int64_t epoch =
		count > FOLLOWED_STEPS ? history->steps.items[count - FOLLOWED_STEPS - 1].to : 0;

	pthread_mutex_unlock(&history->lock);
	old_history_forget(history, epoch);
}

int64_t old_history_promoted(struct old_history *history)
{
	int64_t bytes = 0;

	pthread_mutex_lock(&history->lock);
	for (size_t i = 0; i < history->steps.count; i++)
		bytes += history->steps.items[i].promoted;
	pthread_mutex_unlock(&history->lock);
	return bytes;
}
