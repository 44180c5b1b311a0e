// SPDX-License-Identifier: MIT
#include <errno.h>
#include <fcntl.h>
#include <signal.h>

#include "user/cmd/follow.h"
#include "user/cmd/record.h"
#include "user/util/output_file.h"
#include "user/util/system.h"

#define BUSIEST_THREADS 5
#define SAMPLE_INTERVAL_NS (10 * SECOND)
#define LONG_PAUSE_NS SECOND
#define DUMPS_EACH 10

struct source_request record_request(const struct options *options)
{
	struct source_request request = follow_request(options);

	request.poll_ns = 0;
	request.sample_ns = options->interval_ns ?: SAMPLE_INTERVAL_NS;
	request.samples_adapt = !options->interval_ns;
	request.most_threads = BUSIEST_THREADS;
	request.with_flags = true;
	request.promoted = options->promoted;
	request.alloc = !options->alloc	  ? ALLOC_NOTHING
			: options->stacks ? ALLOC_STACKS
					  : ALLOC_SAMPLED;
	request.profile_hertz = options->stacks ? PROFILE_HERTZ : 0;
	request.alloc_ns = request.sample_ns;
	return request;
}

struct recorder_plan record_plan(const struct options *options)
{
	return (struct recorder_plan){
		.folder = -1,
		.max_bytes = options->max_size,
		.max_age_ns = options->max_age_ns,
		.long_pause_ns = options->long_pause_ns ?: LONG_PAUSE_NS,
		.dumps = { -1, options->max_dumps ?: DUMPS_EACH },
	};
}

struct recording {
	struct output_file *file;
	const struct recorder_plan *plan;
	struct recorder *recorder; /* from the first observation */
	int error;
	struct fault fault;
	int64_t count;
	bool done;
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

static int follow_into(const struct options *options, pid_t pid, FILE *out,
		       const struct recorder_plan *plan, struct fault *fault)
{
	struct recording state = { options->file, plan, .count = options->count };
	struct follower follower = { source_open,
				     { take, &state },
				     out,
				     &state.done,
				     record_request(options),
				     RECORDER_TICK_NS,
				     tick,
				     dump };

	follower.request.pid = pid;

	int status = follow(&follower, options, fault);

	if (state.recorder)
		state.error = recorder_close(state.recorder, &state.fault);
	if (status < 0 || !state.error)
		return status;
	*fault = state.fault;
	return state.error;
}

static int run(const struct options *options, FILE *out, struct fault *fault)
{
	struct recorder_plan plan = record_plan(options);
	pid_t pid;
	int error = options_source(options, &pid, fault);

	if (error)
		return error;
	if (!options->output)
		return fail(fault, EUSAGE, "name the recording with -o FILE");
	if (plan.max_bytes && plan.max_bytes < LEAST_RECORDING_BYTES)
		return fail(fault, EUSAGE, "--max-size must be at least %s",
			    BYTES(LEAST_RECORDING_BYTES));
	if ((plan.max_bytes || plan.max_age_ns) && !options->file->is_regular)
		return fail(fault, EINVAL, "a flight recorder needs a file, which %s is not",
			    options->output);
	plan.name = options->file->name;
	plan.folder = options->file->folder;
	plan.dumps.folder =
		options->dir ? output_file_folder(AT_FDCWD, options->dir, fault) : plan.folder;
	/* A file that outgrows its limit should fail as a full disk does. */
	signal(SIGXFSZ, SIG_IGN);
	error = options->dir && plan.dumps.folder < 0
			? plan.dumps.folder
			: follow_into(options, pid, out, &plan, fault);
	if (options->dir)
		close_fd(&plan.dumps.folder);
	return error;
}

const struct command record_command = {
	.name = "record",
	.purpose = "write a recording, or run as a flight recorder",
	.operands = "-o FILE SOURCE",
	.details = SOURCE_HELP
	"With --max-size or --max-age, FILE holds only the recent past, and a dump is set aside\n"
	"around each failure, long pause, OutOfMemoryError or death. SIGUSR1 asks for one.\n\n"
	"Examples:\n"
	"  sudo jgctop record -o shop.jgc --duration 1h 4242\n"
	"  sudo jgctop record -o shop.jgc --max-size 20M -- java -jar shop.jar\n",
	.options = TAKES(OUTPUT) | TAKES(FORCE) | TAKES(ALLOC) | TAKES(STACKS) | TAKES(PROMOTED) |
		   TAKES(MAX_SIZE) | TAKES(MAX_AGE) | TAKES(MAX_DUMPS) | TAKES(LONG_PAUSE) |
		   TAKES(DIR) | TAKES(INTERVAL) | TAKES(DURATION) | TAKES(COUNT) | TAKES(SOURCE) |
		   TAKES(ATTACH) | TAKES_SOURCE,
	.run = run,
};
