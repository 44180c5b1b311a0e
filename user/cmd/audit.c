// SPDX-License-Identifier: MIT
#include "user/cmd/audit.h"

#include "user/cmd/profiling.h"
#include "user/collect/promotion_histogram.h"
#include "user/output/class_tables.h"
#include "user/output/gc_lines.h"

#define MOST_ROWS 20

struct audit {
	const struct options *options;
	bool of_promotion;
	struct shares_view view;
	struct gc_lines lines;
	struct analysis analysis;
	struct class_totals classes;
	struct call_tree sites;
	/* A collection's reading may come after later collections, and has its time. */
	struct {
		int64_t uptime_ns;
		int64_t seq;
	} collections[2 * PROMOTION_HISTOGRAM_MOST_WAITING];
	size_t collection_count;
	int64_t readings;
	bool is_file;
	bool found_none;
	bool done;
};

static void finish(struct audit *state, const struct observation *end)
{
	const struct options *options = state->options;
	unsigned int kinds = options->by == BY_STACK ? 0
			     : options->by
				     ? 1U << (options->by == BY_CLASS ? SHARE_CLASS : SHARE_THREAD)
			     : options->json ? 1U << SHARE_CLASS
					     : 1U << SHARE_CLASS | 1U << SHARE_THREAD;

	if (state->is_file &&
	    (!state->readings || (options->by == BY_STACK && !state->sites.nodes))) {
		state->found_none = true;
		return;
	}
	if (options->by == BY_STACK)
		profiling_print(options, state->view.page.out, &state->sites, PROFILE_ALLOCATION,
				&state->analysis.jvm, end);
	if (state->of_promotion)
		class_tables_print_promotion(&state->view, &state->classes, end,
					     &state->analysis.jvm);
	else if (profiling_form(options) <= FORM_JSON)
		class_tables_print_allocation(&state->view, &state->classes, end, kinds);
	class_totals_free(&state->classes);
}

static void note_collection(struct audit *state, const struct observation *observation)
{
	size_t slot = state->collection_count++ % COUNT(state->collections);

	state->collections[slot].uptime_ns = observation->uptime_ns;
	state->collections[slot].seq = state->analysis.gc_result.seq;
}

static int64_t seq_of(const struct audit *state, const struct observation *reading)
{
	for (size_t i = 0; i < COUNT(state->collections) && i < state->collection_count; i++)
		if (state->collections[i].uptime_ns == reading->uptime_ns)
			return state->collections[i].seq;
	return UNKNOWN;
}

static void take(void *context, const struct observation *observation)
{
	struct audit *state = context;
	enum observation_type type = observation->type;
	bool is_reading = type == OBSERVED_READING;
	bool is_promotion =
		is_reading ? reading_is_of_promotion(&observation->reading)
			   : type == OBSERVED_SHARE && observation->share.kind == SHARE_PROMOTED;

	if (state->done && is_promotion)
		return;
	analysis_take(&state->analysis, observation);
	class_totals_take(&state->classes, observation);
	if (type == OBSERVED_GC && gc_copies_young(&observation->gc))
		note_collection(state, observation);
	if (type == OBSERVED_CALL && observation->call.profile == PROFILE_ALLOCATION)
		call_tree_take(&state->sites, &observation->call);
	if ((type == OBSERVED_JVM &&
	     (state->of_promotion || profiling_form(state->options) <= FORM_JSON)) ||
	    (type == OBSERVED_LOSS && state->of_promotion))
		gc_lines_take(&state->lines, observation, &state->analysis);
	if (is_reading && is_promotion && state->of_promotion && !state->options->summary)
		class_tables_print_reading(&state->view, &state->classes, observation,
					   seq_of(state, observation));
	if (is_reading && is_promotion == state->of_promotion)
		state->done |= ++state->readings == state->options->count;
	if (type == OBSERVED_END)
		finish(state, observation);
}

int audit(const struct options *options, pid_t pid, bool of_promotion, FILE *out,
	  struct fault *fault)
{
	struct audit state = {
		.options = options,
		.of_promotion = of_promotion,
		.is_file = !pid && !options->launch,
		.view = { page_for(out), options->json, options->all ? SIZE_MAX : MOST_ROWS },
		.lines = { .page = page_for(out), .json = options->json },
	};
	struct follower follower = {
		source_open, { take, &state }, out, &state.done, follow_request(options)
	};

	profile_prepare(&state.sites, profiling_form(options), PROFILE_ALLOCATION);
	follower.request.pid = pid;
	follower.request.poll_ns = 0;
	follower.request.alloc_ns = options->interval_ns;
	follower.request.promoted = of_promotion;
	follower.request.alloc = of_promotion || options->by == BY_THREAD ? ALLOC_THREADS
				 : options->by == BY_STACK		  ? ALLOC_STACKS
				 : options->sample			  ? ALLOC_SAMPLED
									  : ALLOC_BEST;
	int status = follow(&follower, options, fault);

	class_totals_free(&state.classes);
	call_tree_free(&state.sites);
	if (!status && state.found_none)
		return fail(fault, ENODATA, "%s holds none of that: record with --%s",
			    options->operands[0],
			    of_promotion	      ? "promoted"
			    : options->by == BY_STACK ? "alloc --stacks"
						      : "alloc");
	return status;
}
