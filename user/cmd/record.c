// SPDX-License-Identifier: MIT
/* jgctop record: writes a recording, or runs as a flight recorder. */
#include "user/cmd/record.h"

#include <fcntl.h>
#include <limits.h>
#include <signal.h>

#include "user/util/system.h"
#include "user/util/text.h"

#define BUSIEST_THREADS 5
#define SAMPLE_INTERVAL_NS (10 * SECOND)
#define LONG_PAUSE_NS SECOND
#define DUMPS_EACH 10

void record_apply_defaults(struct record_options *options)
{
	struct source_request *request = &options->common.source;
	struct recorder_options *plan = &options->plan;

	request->sample_ns = request->alloc_ns = options->common.interval_ns ?: SAMPLE_INTERVAL_NS;
	request->samples_adapt = !options->common.interval_ns;
	request->most_threads = BUSIEST_THREADS;
	request->with_flags = true;
	request->lookahead = request->lookahead ?: LOOKAHEAD_AUTO;
	if (options->alloc)
		request->alloc = options->stacks ? ALLOC_STACKS : ALLOC_SAMPLED;
	request->profile_hertz = options->stacks ? PROFILE_HERTZ : 0;
	plan->folder = plan->dumps.folder = -1;
	plan->long_pause_ns = plan->long_pause_ns ?: LONG_PAUSE_NS;
	plan->dumps.most_each = plan->dumps.most_each ?: DUMPS_EACH;
}

struct recording {
	struct output_file *file;
	const struct recorder_options *plan;
	struct recorder *recorder; /* from the first observation */
	int error;
	struct fault fault;
	int64_t count;
	bool done;
	bool has_live_set;
	char why_partial[sizeof(((struct live_set *)0)->why)]; /* of the last trace */
};

static void take(void *context, const struct observation *observation)
{
	struct recording *state = context;

	if (!state->recorder && !state->error)
		state->error = recorder_open(&state->recorder, output_file_begin(state->file),
					     state->plan, &state->fault);
	state->done |= state->error;
	if (state->recorder && (!state->done || observation->type == OBSERVED_END))
		recorder_take(state->recorder, observation);
	if (observation->type == OBSERVED_GC && !observation->is_prelude)
		state->done |= !--state->count;
	if (observation->type == OBSERVED_LIVE_SET) {
		state->has_live_set |= !observation->live_set.is_partial;
		text_inert(state->why_partial, sizeof(state->why_partial),
			   observation->live_set.why, INT_MAX);
	}
}

static int tick(void *context, struct fault *fault)
{
	struct recording *state = context;

	return state->recorder ? recorder_tick(state->recorder, fault) : 0;
}

static void dump(void *context)
{
	struct recording *state = context;

	if (state->recorder)
		recorder_dump(state->recorder, TRIGGER_SIGNAL);
}

static int record(struct common_options *options, const struct recorder_options *plan,
		  struct fault *fault)
{
	struct recording state = { &options->file, plan, .count = options->count };
	struct driver driver = {
		{ take, &state }, &state.done, .tick_ns = RECORDER_TICK_NS, tick, dump
	};
	int status = run_source(&driver, options, fault);

	if (state.recorder)
		state.error = recorder_close(state.recorder, &state.fault);
	if (status >= 0 && options->source.needs_live_set && !state.has_live_set)
		fprintf(stderr, "The recording has no live size: %s.\n",
			*state.why_partial ? state.why_partial
					   : "only a running JVM can be traced");
	if (status < 0 || !state.error)
		return status;
	*fault = state.fault;
	return state.error;
}

static int run(void *parsed, struct fault *fault)
{
	struct common_options *options = parsed;
	struct recorder_options *plan = &((struct record_options *)parsed)->plan;
	int error = options_source(options, fault);

	record_apply_defaults(parsed);
	if (error)
		return error;
	if (!options->output)
		return fail(fault, EUSAGE, "name the recording with -o FILE");
	if (plan->max_bytes && plan->max_bytes < LEAST_RECORDING_BYTES)
		return fail(fault, EUSAGE, "--max-size must be at least %s",
			    BYTES(LEAST_RECORDING_BYTES));
	if ((plan->max_bytes || plan->max_age_ns) && !options->file.is_regular)
		return fail(fault, EINVAL, "a flight recorder needs a file, which %s is not",
			    options->output);
	plan->name = options->file.name;
	plan->folder = options->file.folder;
	plan->dumps.folder =
		options->dir ? output_file_folder(AT_FDCWD, options->dir, fault) : plan->folder;
	/* A file that outgrows its limit should fail as a full disk does. */
	signal(SIGXFSZ, SIG_IGN);
	error = options->dir && plan->dumps.folder < 0 ? plan->dumps.folder
						       : record(options, plan, fault);
	if (options->dir)
		close_fd(&plan->dumps.folder);
	return error;
}

const struct command record_command = {
	.name = "record",
	.purpose = "write a recording, or run as a flight recorder",
	.operands = "-o FILE SOURCE",
	.details = SOURCE_HELP
	"With --max-size or --max-age, FILE holds only the recent past, and a dump is written\n"
	"around each failure, long pause, OutOfMemoryError or death. SIGUSR1 asks for one.\n"
	"--tune traces the heap now and then, on one thread that averages a quarter of a core\n"
	"at most, or half for its first 2 s of CPU time. The JVM is not stopped.\n\n"
	"Examples:\n"
	"  sudo jgctop record -o shop.jgc --duration 1h 4242\n"
	"  sudo jgctop record -o shop.jgc --tune --duration 10m 4242\n"
	"  sudo jgctop record -o shop.jgc --max-size 20M -- java -jar shop.jar\n",
	OPTION_TABLE(struct record_options, OPTIONS_PROFILES,
		     OPTION("tune", ARG_NONE, COMMON(source.needs_live_set), NULL,
			    "also trace the live size and the deaths in old gen, for tune"),
		     OPTIONS_RETENTION, OPTION_DIR, OPTIONS_FROM_TO_POD, OPTION_INTERVAL,
		     OPTION_DURATION, OPTION_COUNT("collections"), OPTIONS_OUTPUT, OPTION_LOOKAHEAD,
		     OPTION_SOURCE, OPTION_ATTACH),
	.run = run,
};
