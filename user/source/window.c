// SPDX-License-Identifier: MIT
#include "user/source/window.h"

#include <errno.h>
#include <stdlib.h>

#include "user/base/moment.h"
#include "user/base/units.h"

struct window {
	struct source source;
	struct source *inner;
	struct sink sink;
	/* From a first reading of the file */
	int64_t first_ns;
	int64_t last_ns;
	bool has_clock;
	int64_t runs;
	int64_t skipped_runs; /* that end before the window */
	int64_t from_ns;
	int64_t to_ns;
	bool in_run;
};

/* A log without dates still has uptimes, which serve for times like -10m. */
static int64_t time_of(const struct window *window, const struct observation *observation)
{
	return window->has_clock ? observation->time_ns : observation->uptime_ns;
}

static void measure(void *context, const struct observation *observation)
{
	struct window *window = context;

	if (!window->has_clock && known(observation->time_ns)) {
		window->has_clock = true;
		window->first_ns = window->last_ns = UNKNOWN;
	}
	window->first_ns = known_or(window->first_ns, time_of(window, observation));
	window->last_ns = max64(window->last_ns, time_of(window, observation));
}

static void count_runs(void *context, const struct observation *observation)
{
	struct window *window = context;

	window->skipped_runs +=
		observation->type == OBSERVED_END && time_of(window, observation) < window->from_ns;
}

static void take(void *context, const struct observation *observation)
{
	struct window *window = context;
	enum observation_type type = observation->type;
	int64_t time_ns = time_of(window, observation);
	bool is_late = time_ns > window->to_ns;
	struct observation copy = *observation;

	if (type == OBSERVED_JVM)
		window->in_run = ++window->runs > window->skipped_runs && !is_late;
	if (!window->in_run || (is_late && type != OBSERVED_END))
		return;
	/* The window's own edges stand in for the start and the end. */
	int64_t edge_ns = type == OBSERVED_JVM ? max64(time_ns, window->from_ns)
					       : min64(time_ns, window->to_ns);

	if (known(time_ns) && edge_ns != time_ns &&
	    (type == OBSERVED_JVM || type == OBSERVED_END)) {
		copy.time_ns = window->has_clock ? edge_ns : UNKNOWN;
		copy.uptime_ns = known(copy.uptime_ns)
					 ? max64(copy.uptime_ns + edge_ns - time_ns, 0)
					 : UNKNOWN;
		if (type == OBSERVED_END)
			copy.end = (struct ending){ ENDING_RUNNING, UNKNOWN };
		else
			copy.jvm.from_start = false;
	} else if (time_ns < window->from_ns && type != OBSERVED_JVM && type != OBSERVED_FLAG &&
		   type != OBSERVED_END) {
		copy.is_prelude = true;
		if (type != OBSERVED_GC && type != OBSERVED_LOSS)
			return;
	}
	window->sink.take(window->sink.context, &copy);
}

static int pump(struct source *source, struct fault *fault)
{
	struct source *inner = ((struct window *)source)->inner;

	return inner->pump(inner, fault);
}

static int close_window(struct source *source)
{
	struct source *inner = ((struct window *)source)->inner;
	int status = inner->close(inner);

	free(source);
	return status;
}

static int parse_edge(const struct window *window, const char *text, int64_t *edge_ns,
		      struct fault *fault)
{
	if (!text)
		return 0;
	if (!window->has_clock && *text != '-')
		return fail(fault, EINVAL,
			    "this file has no dates: give a time before its end, such as -10m");
	*edge_ns = moment_parse(text, window->first_ns, window->last_ns);
	return known(*edge_ns)
		       ? 0
		       : fail(fault, EUSAGE,
			      "'%s' is no time: write 03:12, '2024-01-31 03:12:45' or -10m", text);
}

static int find_edges(struct window *window, source_opener *open,
		      const struct source_request *request, struct fault *fault)
{
	int error = source_read_all(open, request, (struct sink){ measure, window }, fault);

	if (!error)
		error = parse_edge(window, request->from, &window->from_ns, fault);
	if (!error)
		error = parse_edge(window, request->to, &window->to_ns, fault);
	if (!error && (window->from_ns > min64(window->to_ns, window->last_ns) ||
		       window->to_ns < window->first_ns))
		return fail(fault, ERANGE,
			    "nothing lies between those times: the file covers %s to %s",
			    label_date(window->first_ns).text, label_date(window->last_ns).text);
	return error || !request->from
		       ? error
		       : source_read_all(open, request, (struct sink){ count_runs, window }, fault);
}

int window_open(struct source **source, source_opener *open, const struct source_request *request,
		struct sink sink, struct fault *fault)
{
	struct window *window = malloc(sizeof(*window));

	if (!window)
		return fail(fault, ENOMEM, "out of memory");
	*window = (struct window){
		.source = { .fd = -1, .pump = pump, .close = close_window },
		.sink = sink,
		.first_ns = UNKNOWN,
		.last_ns = UNKNOWN,
		.from_ns = UNKNOWN,
		.to_ns = INT64_MAX,
	};

	int error = find_edges(window, open, request, fault)
			    ?: open(&window->inner, request, (struct sink){ take, window }, fault);

	if (error)
		free(window);
	else
		*source = &window->source;
	return error;
}
