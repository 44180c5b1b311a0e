// SPDX-License-Identifier: MIT
#include "user/store/recorder.h"

#include <fcntl.h>
#include <pthread.h>
#include <string.h>
#include <unistd.h>

#include "model/array.h"
#include "user/store/recording_writer.h"
#include "user/util/output_file.h"
#include "user/util/system.h"

/* The forecast needs this many collections, so they are kept even past --max-age. */
#define WARM_UP_COLLECTIONS 200
/* A dump is written at once, and again this much later with what followed. */
#define POST_TRIGGER_NS (10 * SECOND)
#define MOST_DUMP_BYTES (4 * MB)

/* The daemon's threads share one folder. Two must not pick the same free name, or both prune. */
static pthread_mutex_t dumps_lock = PTHREAD_MUTEX_INITIALIZER;

struct open_dump {
	bool is_open;
	struct observation trigger;
	int64_t first_collection;
	int64_t at_collection;
	char name[DUMP_NAME_BYTES];
};

struct recorder {
	struct recorder_options options;
	struct recording_writer writer;
	struct fault fault;
	int error;
	struct observation jvm;
	ARRAY(struct setting) flags;
	ARRAY(struct block_start) blocks; /* this JVM's, after the one with its flags */
	bool has_ended;
	bool is_whole; /* no block has been dropped */
	struct block_start now;
	struct open_dump dumps[TRIGGERS];
};

static bool is_bounded(const struct recorder *recorder)
{
	return recorder->options.max_bytes || recorder->options.max_age_ns;
}

static void note_error(struct recorder *recorder, int error, const char *name)
{
	if (error && !recorder->error)
		recorder->error = fail(&recorder->fault, -error,
				       "cannot write %s: %s; what is written so far can be read",
				       name, strerror(-error));
}

static void note_block(struct recorder *recorder)
{
	size_t count = recorder->blocks.count;

	if ((!count || recorder->blocks.items[count - 1].offset != recorder->writer.block.offset) &&
	    ARRAY_RESERVE(&recorder->blocks, count + 1))
		recorder->blocks.items[recorder->blocks.count++] = recorder->writer.block;
}

/* The first of the blocks that fit in so many bytes; at least the last one. */
static size_t first_within(const struct recorder *recorder, int64_t bytes)
{
	size_t first = 0;

	while (first + 1 < recorder->blocks.count &&
	       recorder->writer.size - recorder->blocks.items[first].offset > bytes)
		first++;
	return first;
}

static struct block_start start_of(const struct recorder *recorder, size_t block)
{
	return recorder->blocks.count ? recorder->blocks.items[block] : recorder->now;
}

/* A new file of the JVM, its flags, perhaps a trigger, and the blocks from `first` on. */
static int write_tail(struct recorder *recorder, size_t first, const struct observation *trigger,
		      int folder, const char *name)
{
	struct block_start start = start_of(recorder, first);
	struct observation head = recorder->jvm;
	struct recording_writer *copy = malloc(sizeof(*copy));
	int fd = copy ? output_file_draft(folder, name) : -ENOMEM;

	if (fd < 0) {
		free(copy);
		return fd;
	}
	if (first || !recorder->is_whole) {
		head.time_ns = start.time_ns;
		head.uptime_ns = start.uptime_ns;
		head.jvm.from_start = false;
	}
	recording_writer_open(copy, fd);
	copy->collections = start.collections;
	recording_writer_take(copy, &head);
	head.type = OBSERVED_FLAG;
	for (size_t i = 0; i < recorder->flags.count; i++) {
		head.flag = recorder->flags.items[i];
		recording_writer_take(copy, &head);
	}
	if (trigger)
		recording_writer_take(copy, trigger);
	recording_writer_copy(copy, recorder->writer.fd,
			      recorder->blocks.count ? start.offset : recorder->writer.size,
			      recorder->writer.size);

	if (trigger && !recorder->has_ended) {
		head = (struct observation){ OBSERVED_END,
					     max64(recorder->now.time_ns, trigger->time_ns),
					     max64(recorder->now.uptime_ns, trigger->uptime_ns),
					     .end = { ENDING_RUNNING, UNKNOWN } };
		copy->collections = recorder->writer.collections;
		recording_writer_take(copy, &head);
	}

	int error = output_file_publish(folder, name, recording_writer_flush(copy));

	recording_writer_close(copy);
	free(copy);
	if (error)
		close(fd);
	return error ?: fd;
}

static void forget_blocks(struct recorder *recorder, size_t first)
{
	recorder->blocks.count -= first;
	memmove(recorder->blocks.items, recorder->blocks.items + first,
		recorder->blocks.count * sizeof(struct block_start));
	recorder->is_whole &= !first;
}

static void trim(struct recorder *recorder, size_t first)
{
	const struct recorder_options *options = &recorder->options;
	struct recording_writer *writer = &recorder->writer;
	int fd = recording_writer_flush(writer)
			 ?: write_tail(recorder, first, NULL, options->folder, options->name);

	if (fd < 0) {
		note_error(recorder, fd, options->name);
		return;
	}

	off_t size = lseek(fd, 0, SEEK_CUR);

	forget_blocks(recorder, first);
	for (size_t i = 0; i < recorder->blocks.count; i++)
		recorder->blocks.items[i].offset += size - writer->size;
	writer->block.offset += size - writer->size;
	close(writer->fd);
	writer->fd = fd;
	writer->size = size;
}

/* The file is rewritten with its newer half, so each byte is copied about once. */
static void keep_within_bounds(struct recorder *recorder)
{
	const struct recorder_options *options = &recorder->options;
	const struct recording_writer *writer = &recorder->writer;
	const struct block_start *blocks = recorder->blocks.items;
	int64_t room = (int64_t)writer->most_block_bytes + 2 * RECORD_BYTES;
	size_t first = 0;

	if (options->max_age_ns &&
	    recorder->now.uptime_ns - blocks[0].uptime_ns > options->max_age_ns * 5 / 4) {
		while (first + 1 < recorder->blocks.count &&
		       recorder->now.uptime_ns - blocks[first + 1].uptime_ns >=
			       options->max_age_ns &&
		       (writer->collections - blocks[first + 1].collections >=
				WARM_UP_COLLECTIONS ||
			blocks[first + 1].collections == blocks[first].collections))
			first++;
	}
	if (options->max_bytes && writer->size + room > options->max_bytes)
		trim(recorder,
		     max64((int64_t)first,
			   (int64_t)first_within(recorder, (options->max_bytes - room) / 2)));
	else if (first)
		trim(recorder, first);
}

static void write_dump(struct recorder *recorder, struct open_dump *dump)
{
	const struct dump_policy *policy = &recorder->options.dumps;
	size_t first = first_within(recorder, MOST_DUMP_BYTES);
	int64_t start = start_of(recorder, first).collections;

	/* With frequent collections, the blocks around the trigger may be gone by now. */
	if (dump->is_open && recorder->blocks.count && start > dump->first_collection &&
	    start + WARM_UP_COLLECTIONS > dump->at_collection)
		return;
	dump->first_collection = start;
	recording_writer_flush(&recorder->writer);
	pthread_mutex_lock(&dumps_lock);
	if (!dump->is_open)
		dump_files_name(dump->name, policy, &recorder->jvm.jvm, &dump->trigger);

	int fd = write_tail(recorder, first, &dump->trigger, policy->folder, dump->name);

	note_error(recorder, fd < 0 ? fd : 0, dump->name);
	close_fd(&fd);
	dump_files_prune(policy, &recorder->jvm.jvm);
	pthread_mutex_unlock(&dumps_lock);
}

void recorder_dump(struct recorder *recorder, enum trigger trigger)
{
	struct open_dump *dump = &recorder->dumps[trigger];

	if (dump->is_open || !recorder->writer.blocks)
		return;
	dump->trigger = (struct observation){ OBSERVED_TRIGGER, recorder->now.time_ns,
					      recorder->now.uptime_ns, .trigger = trigger };
	if (trigger == TRIGGER_SIGNAL || !known(dump->trigger.time_ns)) {
		dump->trigger.time_ns = clock_ns(CLOCK_REALTIME);
		if (known(recorder->now.time_ns))
			dump->trigger.uptime_ns +=
				known_excess(dump->trigger.time_ns, recorder->now.time_ns);
	}
	dump->at_collection = recorder->writer.collections;
	write_dump(recorder, dump);
	dump->is_open = trigger != TRIGGER_SIGNAL && trigger != TRIGGER_DEATH;
}

static void finish_dumps(struct recorder *recorder, bool all)
{
	for (struct open_dump *dump = recorder->dumps; dump < recorder->dumps + TRIGGERS; dump++) {
		if (dump->is_open &&
		    (all || recorder->now.uptime_ns > dump->trigger.uptime_ns + POST_TRIGGER_NS)) {
			write_dump(recorder, dump);
			dump->is_open = false;
		}
	}
}

static void look_for_triggers(struct recorder *recorder, const struct observation *observation)
{
	enum observation_type type = observation->type;
	int64_t stopped_ns = type == OBSERVED_GC	  ? observation->gc.pause_ns
			     : type == OBSERVED_SAFEPOINT ? observation->safepoint.stopped_ns
							  : 0;

	finish_dumps(recorder, type == OBSERVED_END);
	if (type == OBSERVED_GC &&
	    (observation->gc.outcome == OUTCOME_FAILED || observation->gc.concurrent_mode_failure))
		recorder_dump(recorder, TRIGGER_FAILURE);
	if (stopped_ns >= recorder->options.long_pause_ns)
		recorder_dump(recorder, TRIGGER_LONG_PAUSE);
	if (type == OBSERVED_OUT_OF_MEMORY)
		recorder_dump(recorder, TRIGGER_OUT_OF_MEMORY);
	if (type == OBSERVED_END && ending_is_death(&observation->end))
		recorder_dump(recorder, TRIGGER_DEATH);
}

static void keep_preamble(struct recorder *recorder, const struct observation *observation)
{
	if (observation->type == OBSERVED_JVM) {
		recorder->jvm = *observation;
		recorder->flags.count = recorder->blocks.count = 0;
		recorder->is_whole = true;
	} else if (recorder->flags.count < MOST_RECORDED_FLAGS &&
		   ARRAY_RESERVE(&recorder->flags, recorder->flags.count + 1)) {
		recorder->flags.items[recorder->flags.count++] = observation->flag;
	}
}

void recorder_take(struct recorder *recorder, const struct observation *observation)
{
	bool is_preamble = observation->type == OBSERVED_JVM || observation->type == OBSERVED_FLAG;

	if (observation->is_prelude || recorder->writer.error)
		return;
	/* The JVM and its flags are a block of their own. */
	if (is_preamble ? observation->type == OBSERVED_JVM : !recorder->blocks.count)
		recording_writer_end_block(&recorder->writer);
	recording_writer_take(&recorder->writer, observation);
	recorder->now = (struct block_start){ 0, observation->time_ns, observation->uptime_ns,
					      recorder->writer.collections };
	recorder->has_ended = observation->type == OBSERVED_END;
	if (is_preamble) {
		keep_preamble(recorder, observation);
		return;
	}
	/* Without bounds, only as much is remembered as a dump could hold. */
	if (!is_bounded(recorder) && recorder->blocks.count &&
	    recorder->writer.size - recorder->blocks.items[0].offset > 2 * MOST_DUMP_BYTES)
		forget_blocks(recorder, first_within(recorder, MOST_DUMP_BYTES));
	note_block(recorder);
	if (is_bounded(recorder) && recorder->blocks.count) {
		look_for_triggers(recorder, observation);
		keep_within_bounds(recorder);
	}
}

void recorder_resize(struct recorder *recorder, int64_t max_bytes)
{
	recorder->options.max_bytes = max_bytes;
	recorder->writer.most_block_bytes = min64(max_bytes / 8, BLOCK_RAW_BYTES);
	if (recorder->blocks.count && !recorder->writer.error)
		keep_within_bounds(recorder);
}

int recorder_tick(struct recorder *recorder, struct fault *fault)
{
	note_error(recorder, recording_writer_flush(&recorder->writer), recorder->options.name);
	if (recorder->error)
		*fault = recorder->fault;
	return recorder->error;
}

int recorder_close(struct recorder *recorder, struct fault *fault)
{
	int error = recorder_tick(recorder, fault);

	close_fd(&recorder->writer.fd);
	recording_writer_close(&recorder->writer);
	free(recorder->flags.items);
	free(recorder->blocks.items);
	free(recorder);
	return error;
}

int recorder_open(struct recorder **opened, int fd, const struct recorder_options *options,
		  struct fault *fault)
{
	struct recorder *recorder = calloc(1, sizeof(*recorder));

	if (!recorder)
		return fail(fault, ENOMEM, "out of memory");
	recorder->options = *options;
	recording_writer_open(&recorder->writer, fcntl(fd, F_DUPFD_CLOEXEC, 0));
	if (options->max_bytes)
		recorder_resize(recorder, options->max_bytes);
	if (options->max_age_ns)
		recorder->writer.most_block_ns =
			min64(options->max_age_ns / 4, recorder->writer.most_block_ns);
	if (recorder->writer.error)
		return recorder_close(recorder, fault);
	*opened = recorder;
	return 0;
}
