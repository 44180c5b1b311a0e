// SPDX-License-Identifier: MIT
#include "user/cmd/chronicle.h"

#include "user/output/gc_lines.h"

struct chronicle {
	struct analysis analysis;
	struct gc_lines lines;
	int64_t count;
	bool done;
};

static void take(void *context, const struct observation *observation)
{
	struct chronicle *state = context;

	if (state->done && observation->type != OBSERVED_END)
		return;
	analysis_take(&state->analysis, observation);
	gc_lines_take(&state->lines, observation, &state->analysis);
	if (observation->type == OBSERVED_GC && known(state->count) && !observation->is_prelude)
		state->done = !--state->count;
}

int chronicle(source_opener *open, pid_t pid, const struct options *options, FILE *out,
	      struct fault *fault)
{
	struct chronicle state = {
		.lines = {
			.page = page_for(out),
			.json = options->json,
			.summary_only = options->summary,
			.explain = options->explain,
			.min_pause_ns = options->min_pause_ns,
		},
		.count = options->count,
	};

	struct follower follower = {
		open, { take, &state }, out, &state.done, follow_request(options)
	};

	follower.request.pid = pid;
	return follow(&follower, options, fault);
}
