// SPDX-License-Identifier: MIT
/* The part of a file's observations between --from and --to. */
#include "model/analysis/period.h"
#include "model/array.h"
#include "user/source/source.h"
#include "user/util/moment.h"
#include "user/util/units.h"

struct time_window {
	struct source source;
	struct source *inner;
	struct sink sink;
	/* From a first reading of the file */
	int64_t first_ns;
	int64_t last_ns;
	bool has_clock;
	bool by_uptime; /* an edge is given as one */
	ARRAY(struct instant) run_ends;
	bool out_of_memory;
	size_t run;
	int64_t from_ns;
	int64_t to_ns;
	bool in_run;
	bool is_past_prelude; /* for good, as a log's rounded stamps can go back a little */
};

/* A log without dates still has uptimes, which serve for times like -10m. */
static int64_t time_of(const struct time_window *window, const struct observation *observation)
{
	return window->has_clock ? observation->time_ns : observation->uptime_ns;
}

static void measure(void *context, const struct observation *observation)
{
	struct time_window *window = context;

	if (observation->type == OBSERVED_END) {
		struct instant *end = ARRAY_APPEND(&window->run_ends);

		window->out_of_memory |= !end;
		if (end)
			*end = instant_of(observation);
	}
	if (!window->has_clock && !window->by_uptime && known(observation->time_ns)) {
		window->has_clock = true;
		window->first_ns = window->last_ns = UNKNOWN;
	}
	if (!known(window->first_ns) || (!window->has_clock && known(observation->uptime_ns) &&
					 observation->uptime_ns < window->first_ns))
		window->first_ns = time_of(window, observation);
	window->last_ns = max64(window->last_ns, time_of(window, observation));
}

/* A file that grows may have gained runs since the first reading. */
static bool ends_before_window(const struct time_window *window, size_t run)
{
	const struct instant *ends = window->run_ends.items;

	return run < window->run_ends.count &&
	       (window->has_clock ? ends[run].time_ns : ends[run].uptime_ns) < window->from_ns;
}

static void take(void *context, const struct observation *observation)
{
	struct time_window *window = context;
	enum observation_type type = observation->type;
	int64_t time_ns = time_of(window, observation);
	bool is_late = time_ns > window->to_ns;
	struct observation copy = *observation;

	if (type == OBSERVED_JVM) {
		window->in_run = !is_late && !ends_before_window(window, window->run);
		window->is_past_prelude = false;
		window->run++;
	}
	if (!window->in_run || (is_late && type != OBSERVED_END))
		return;
	/* A run's start and end are clamped to the window. */
	int64_t edge_ns = type == OBSERVED_JVM ? max64(time_ns, window->from_ns)
					       : min64(time_ns, window->to_ns);

	if (known(time_ns) && edge_ns != time_ns &&
	    (type == OBSERVED_JVM || type == OBSERVED_END)) {
		copy.time_ns = known(copy.time_ns) ? copy.time_ns + (edge_ns - time_ns) : UNKNOWN;
		copy.uptime_ns = known(copy.uptime_ns)
					 ? max64(copy.uptime_ns + edge_ns - time_ns, 0)
					 : UNKNOWN;
		if (type == OBSERVED_END)
			copy.end = (struct ending){ ENDING_RUNNING, UNKNOWN };
		else
			copy.jvm.from_start = false;
	} else if (time_ns < window->from_ns && type != OBSERVED_JVM && type != OBSERVED_FLAG &&
		   type != OBSERVED_END) {
		copy.is_prelude = !window->is_past_prelude;
		if (type != OBSERVED_GC && type != OBSERVED_LOSS)
			return;
	}
	window->is_past_prelude |= type == OBSERVED_GC && !copy.is_prelude;
	window->sink.take(window->sink.context, &copy);
}

static int pump(struct source *source, struct fault *fault)
{
	struct source *inner = ((struct time_window *)source)->inner;

	return inner->pump(inner, fault);
}

static int close_window(struct source *source)
{
	struct time_window *window = (struct time_window *)source;
	int status = window->inner ? window->inner->close(window->inner) : 0;

	free(window->run_ends.items);
	free(window);
	return status;
}

static int parse_edge(const struct time_window *window, const char *text, int64_t *edge_ns,
		      struct fault *fault)
{
	if (!text)
		return 0;
	*edge_ns = known_or(moment_uptime(text),
			    moment_parse(text, window->first_ns, window->last_ns));
	if (!known(*edge_ns))
		return fail(
			fault, EUSAGE,
			"'%s' is not a time: write 03:12, '2024-01-31 03:12:45', -10m or an uptime "
			"such as 20s",
			text);
	if (window->has_clock || *text == '-' || known(moment_uptime(text)))
		return 0;
	return window->by_uptime
		       ? fail(fault, EUSAGE, "give --from and --to both as uptimes, or neither")
		       : fail(fault, EINVAL,
			      "this file has no dates: give an uptime such as 20s, or a time "
			      "before its end such as -10m");
}

static struct label label_edge(const struct time_window *window, int64_t ns)
{
	return window->has_clock ? label_date(ns) : label_duration(ns);
}

static int find_edges(struct time_window *window, source_opener *open,
		      const struct source_request *request, struct fault *fault)
{
	int error = source_read_all(open, request, (struct sink){ measure, window }, fault);

	if (error)
		return error;
	if (window->out_of_memory)
		return fail(fault, ENOMEM, "out of memory");
	if (!known(window->last_ns))
		return fail(fault, EINVAL, "this file has neither dates nor uptimes to select by");
	error = parse_edge(window, request->from, &window->from_ns, fault)
			?: parse_edge(window, request->to, &window->to_ns, fault);
	if (!error && (window->from_ns > min64(window->to_ns, window->last_ns) ||
		       window->to_ns < window->first_ns))
		return fail(fault, ERANGE,
			    "nothing lies between those times: the file covers %s to %s",
			    label_edge(window, window->first_ns).text,
			    label_edge(window, window->last_ns).text);
	return error;
}

int time_window_open(struct source **source, source_opener *open,
		     const struct source_request *request, struct sink sink, struct fault *fault)
{
	struct time_window *window = malloc(sizeof(*window));

	if (!window)
		return fail(fault, ENOMEM, "out of memory");
	*window = (struct time_window){
		.source = { .fd = -1, .pump = pump, .close = close_window },
		.sink = sink,
		.by_uptime =
			known(moment_uptime(request->from)) || known(moment_uptime(request->to)),
		.first_ns = UNKNOWN,
		.last_ns = UNKNOWN,
		.from_ns = UNKNOWN,
		.to_ns = INT64_MAX,
	};

	int error = find_edges(window, open, request, fault)
			    ?: open(&window->inner, request, (struct sink){ take, window }, fault);

	return source_opened(source, &window->source, error);
}
