// SPDX-License-Identifier: MIT
#include "user/collect/eden_pace.h"

/* Eden grows by whole TLABs or regions, so a rate is measured over at least this part of it. */
#define RATE_WINDOW_PARTS 24

void eden_pace_init(struct eden_pace *pace)
{
	*pace = (struct eden_pace){ .state = { UNKNOWN, unknown_spaces, UNKNOWN, UNKNOWN },
				    .usual_fill_ns = UNKNOWN };
}

static void begin_interval(struct eden_pace *pace, const struct young_state *state, int64_t now_ns)
{
	int64_t collections = max64(state->number - pace->state.number, 1);
	int64_t allocated =
		known_sum(known_product(collections, pace->state.eden_limit), state->used.eden);

	/* Polls that are further apart than collections give no other measure of it. */
	if (pace->point_count == 1)
		pace->rate = known_or(per_second(known_excess(allocated, pace->points[0].eden),
						 now_ns - pace->points[0].at_ns),
				      pace->rate);
	if (known(pace->state.number))
		pace->usual_fill_ns =
			follow_peak(pace->usual_fill_ns, (now_ns - pace->began_ns) / collections);
	pace->peak_rate -= pace->peak_rate / 64;
	pace->began_ns = now_ns;
	pace->point_count = 0;
}

static void measure_rate(struct eden_pace *pace, int64_t now_ns)
{
	struct fill_point *points = pace->points;
	int64_t eden = pace->state.used.eden;
	int64_t window = pace->state.eden_limit / RATE_WINDOW_PARTS;
	int from = 1;

	if (pace->point_count && eden <= points[0].eden) {
		/* Not even one step of a window's size has come in this time. */
		if (now_ns > points[0].at_ns)
			pace->rate =
				min64(pace->rate, per_second(2 * window, now_ns - points[0].at_ns));
		return;
	}
	pace->point_count = (int)min64(pace->point_count + 1, FILL_POINTS);
	for (int i = pace->point_count - 1; i > 0; i--)
		points[i] = points[i - 1];
	points[0] = (struct fill_point){ now_ns, eden };
	while (from < pace->point_count && eden - points[from].eden < window)
		from++;
	if (from == pace->point_count && from < FILL_POINTS)
		return;
	from = (int)min64(from, FILL_POINTS - 1);
	pace->rate = known_or(per_second(eden - points[from].eden, now_ns - points[from].at_ns),
			      pace->rate);
	pace->peak_rate = max64(pace->peak_rate, pace->rate);
}

/* G1 also counts its remark and cleanup pauses, which leave young gen as it was. */
static bool has_emptied_eden(const struct eden_pace *pace, const struct jvm_identity *jvm,
			     const struct young_state *state)
{
	const struct spaces *was = &pace->state.used;

	return state->number != pace->state.number &&
	       !(traits_of(jvm)->shares_regions && was->eden > 0 && state->used.eden >= was->eden &&
		 state->used.survivor == was->survivor && state->number - pace->state.number <= 2);
}

bool eden_pace_take(struct eden_pace *pace, const struct jvm_identity *jvm,
		    const struct young_state *state, int64_t now_ns)
{
	if (!state && pace->is_collecting)
		pace->began_ns += now_ns - pace->polled_ns;
	pace->polled_ns = now_ns;
	pace->is_collecting = !state;
	if (!state)
		return false;

	bool begins = has_emptied_eden(pace, jvm, state);

	if (begins)
		begin_interval(pace, state, now_ns);
	pace->state = *state;
	measure_rate(pace, now_ns);
	return begins;
}
