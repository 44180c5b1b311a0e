// SPDX-License-Identifier: MIT
#include "tests/unit/unit.h"

#include <fcntl.h>
#include <pthread.h>
#include <stdlib.h>
#include <string.h>
#include <sys/mman.h>
#include <sys/stat.h>
#include <unistd.h>

#include "tests/unit/scratch.h"
#include "user/store/recorder.h"
#include "user/store/recording_reader.h"
#include "user/store/recording_writer.h"
#include "user/util/moment.h"
#include "user/util/text.h"

#define COLLECTIONS 100
#define NOON (1706702400 * SECOND)

struct seen {
	int64_t collections;
	int64_t lost;
	int64_t gaps;
	int64_t first_ns;
	int64_t last_ns;
	int64_t unseen_events;
	struct observation last;
};

static struct observation collection(int64_t number)
{
	struct observation observation = { OBSERVED_GC, NOON + number * 100 * MILLISECOND,
					   number * 100 * MILLISECOND };
	uint64_t seed = number;

	collection_init(&observation.gc, GC_YOUNG);
	observation.gc.pause_ns = (int64_t)(next_random(&seed) % MILLISECOND);
	observation.gc.promoted = number;
	return observation;
}

static struct observation the_jvm(void)
{
	struct observation observation = { OBSERVED_JVM, NOON, 0 };

	jvm_identity_init(&observation.jvm);
	TEXT_COPY(observation.jvm.main, "Shop");
	return observation;
}

static void see(void *context, const struct observation *observation)
{
	struct seen *seen = context;

	if (observation->type == OBSERVED_JVM) {
		assert_string_equal(observation->jvm.main, "Shop");
		seen->unseen_events = observation->jvm.unseen_events;
	}
	if (observation->type == OBSERVED_LOSS) {
		seen->gaps += strstr(observation->loss.why, "of the recording") != NULL;
		add_known(&seen->lost, observation->loss.collections);
	}
	if (observation->type == OBSERVED_GC) {
		assert_int_equal(observation->gc.pause_ns,
				 collection(observation->gc.promoted).gc.pause_ns);
		seen->first_ns = seen->collections++ ? seen->first_ns : observation->uptime_ns;
		seen->last_ns = observation->uptime_ns;
	}
	seen->last = *observation;
}

static struct seen read_all(int fd)
{
	struct seen seen = { 0 };
	struct recording_reader *reader;
	struct fault fault;

	if (!recording_reader_open(&reader, fd, "test", (struct sink){ see, &seen }, &fault)) {
		while (recording_reader_pump(reader))
			;
		recording_reader_close(reader);
	}
	return seen;
}

/* Gives where each collection was safely in the file. */
static int write_some(off_t ends[COLLECTIONS])
{
	static struct recording_writer writer;
	struct observation observation = the_jvm();

	recording_writer_open(&writer, memfd_create("recording", 0));
	recording_writer_take(&writer, &observation);
	for (int i = 0; i < COLLECTIONS; i++) {
		observation = collection(i);
		recording_writer_take(&writer, &observation);
		recording_writer_flush(&writer);
		ends[i] = writer.size;
	}
	recording_writer_close(&writer);
	return writer.fd;
}

TEST(any_values_of_any_record_come_back)
{
	static struct codec writing;
	static struct codec reading;
	uint64_t seed = 1;

	codec_reset(&writing);
	codec_reset(&reading);
	for (int round = 0; round < 3000; round++) {
		int id = (int)(next_random(&seed) % SCHEMAS);
		struct observation sent = *codec_last(&writing, id);
		uint8_t record[RECORD_BYTES];
		const uint8_t *at = record;

		for (const struct slot *slot = schemas[id].slots;
		     slot < schemas[id].slots + schemas[id].count; slot++) {
			char *field = (char *)&sent + slot->offset;

			if (slot_is_int64(slot->type) && next_random(&seed) % 2)
				*(int64_t *)field = (int64_t)(next_random(&seed) << 14 >>
							      next_random(&seed) % 60) -
						    1;
			if (slot->type == SLOT_ENUM)
				*(uint32_t *)field = next_random(&seed) % slot->limit;
			if (slot->type == SLOT_TEXT)
				memset(field, (int)(next_random(&seed) % 3 * 'A'), slot->limit - 1);
		}

		size_t size = codec_encode(&writing, id, &sent, record);

		assert_int_equal(codec_decode(&reading, &at, record + size), id);
		for (const struct slot *slot = schemas[id].slots;
		     slot < schemas[id].slots + schemas[id].count; slot++) {
			const char *got = (const char *)&reading.last[id] + slot->offset;

			if (slot->type == SLOT_TEXT)
				assert_string_equal(got, (char *)&sent + slot->offset);
			else
				assert_memory_equal(got, (char *)&sent + slot->offset,
						    slot_is_int64(slot->type) ? 8 : 1);
		}
	}
}

TEST(records_and_fields_of_a_later_release_are_skipped)
{
	/* An unknown record; then a stall of eight fields, the third 7 more than unknown. */
	const uint8_t records[] = { 99, 3, 1, 2, 3, 3, 5, 8, 0xc4, 14, 2, 2 };
	const uint8_t *at = records;
	static struct codec codec;

	codec_reset(&codec);
	assert_int_equal(codec_decode(&codec, &at, records + sizeof(records)), SCHEMAS);
	assert_int_equal(codec_decode(&codec, &at, records + sizeof(records)), 3);
	assert_int_equal(codec.last[3].stall.stalled_ns, 6);
	assert_ptr_equal(at, records + sizeof(records));
}

TEST(unseen_events_that_were_not_recorded_follow_from_the_source)
{
	const int64_t failures = EVENT_BIT(EVENT_FAILURE);
	const int64_t errors = EVENT_BIT(EVENT_OUT_OF_MEMORY);
	const int64_t stops = EVENT_BIT(EVENT_SAFEPOINT);
	const struct {
		enum origin origin;
		enum collector collector;
		const char *blind_to;
		int64_t unseen;
	} cases[] = {
		{ ORIGIN_USDT, COLLECTOR_G1, "", 0 },
		{ ORIGIN_USDT, COLLECTOR_G1, "(libjvm.so is stripped)", failures | errors },
		{ ORIGIN_USDT, COLLECTOR_SERIAL, "(libjvm.so is stripped)", errors },
		{ ORIGIN_COUNTERS, COLLECTOR_SERIAL, "the sizes of failures", errors | stops },
		{ ORIGIN_COUNTERS, COLLECTOR_SERIAL, "failures", failures | errors | stops },
		{ ORIGIN_COUNTERS, COLLECTOR_SHENANDOAH, "collections or other stops",
		  EVENT_BIT(EVENT_COLLECTION) | EVENT_BIT(EVENT_STALL) | errors | stops },
	};
	static struct recording_writer writer;

	for (size_t i = 0; i < COUNT(cases); i++) {
		struct observation jvm = the_jvm();

		jvm.jvm.origin = cases[i].origin;
		jvm.jvm.collector = cases[i].collector;
		jvm.jvm.unseen_events = UNKNOWN;
		TEXT_COPY(jvm.jvm.blind_to, cases[i].blind_to);
		recording_writer_open(&writer, memfd_create("recording", 0));
		recording_writer_take(&writer, &jvm);
		recording_writer_flush(&writer);
		recording_writer_close(&writer);
		assert_int_equal(read_all(writer.fd).unseen_events, cases[i].unseen);
		close(writer.fd);
	}
}

TEST(a_file_cut_at_any_byte_yields_all_before_the_cut)
{
	off_t ends[COLLECTIONS];
	int fd = write_some(ends);
	int whole = COLLECTIONS;

	for (off_t size = ends[COLLECTIONS - 1]; size >= 0; size--) {
		assert_int_equal(ftruncate(fd, size), 0);
		whole -= whole && ends[whole - 1] > size;

		struct seen seen = read_all(fd);

		assert_int_equal(seen.collections, whole);
		if (whole) {
			assert_int_equal(seen.gaps, ends[whole - 1] != size);
			assert_int_equal(seen.last.end.kind, ENDING_CUT_OFF);
		}
	}
	close(fd);
}

TEST(a_damaged_byte_costs_at_most_its_block_and_is_named)
{
	off_t ends[COLLECTIONS];
	int fd = write_some(ends);

	for (off_t at = FORMAT_MAGIC_BYTES; at < ends[COLLECTIONS - 1]; at++) {
		uint8_t byte = 0;

		assert_int_equal(pread(fd, &byte, 1, at), 1);
		assert_int_equal(pwrite(fd, &(uint8_t){ byte ^ 0x10 }, 1, at), 1);

		struct seen seen = read_all(fd);

		assert_int_equal(seen.gaps, 1);
		assert_in_range(seen.collections, COLLECTIONS - 16, COLLECTIONS - 1);
		if (at > ends[0] && at < ends[COLLECTIONS - 17])
			assert_int_equal(seen.collections + seen.lost, COLLECTIONS);
		assert_int_equal(pwrite(fd, &byte, 1, at), 1);
	}
	close(fd);
}

static struct recorder *start(const char *folder, struct recorder_options options, int64_t shift_ns)
{
	struct observation jvm = the_jvm();
	struct recorder *recorder = NULL;
	struct fault fault;

	mkdir(scratch_path(folder), 0700);
	options.folder = options.dumps.folder = open(scratch_path(folder), O_RDONLY);
	options.name = "flight";
	options.long_pause_ns = SECOND;

	int fd = openat(options.folder, options.name, O_RDWR | O_CREAT | O_TRUNC, 0600);

	assert_int_equal(recorder_open(&recorder, fd, &options, &fault), 0);
	close(fd);
	jvm.time_ns += shift_ns;
	recorder_take(recorder, &jvm);
	return recorder;
}

static struct seen record_bounded(const char *folder, struct recorder_options options,
				  int64_t collections)
{
	struct recorder *recorder = start(folder, options, 0);
	char name[32] = "";
	struct fault fault;
	struct stat status;

	TEXT_ADD(name, "%s/flight", folder);
	for (int64_t i = 0; i < collections; i++) {
		struct observation observation = collection(i);

		recorder_take(recorder, &observation);
		if (i % 8 == 0)
			assert_int_equal(recorder_tick(recorder, &fault), 0);
		assert_int_equal(stat(scratch_path(name), &status), 0);
		assert_true(!options.max_bytes || status.st_size <= options.max_bytes);
	}
	assert_int_equal(recorder_close(recorder, &fault), 0);

	int fd = open(scratch_path(name), O_RDONLY);
	struct seen seen = read_all(fd);

	close(fd);
	assert_int_equal(seen.gaps, 0);
	assert_int_equal(seen.last_ns, collection(collections - 1).uptime_ns);
	assert_int_equal(seen.last_ns - seen.first_ns, (seen.collections - 1) * 100 * MILLISECOND);
	return seen;
}

TEST(a_flight_recorder_keeps_the_recent_past_within_its_bounds)
{
	assert_in_range(
		record_bounded("size", (struct recorder_options){ .max_bytes = 32 * KB }, 20000)
			.collections,
		300, 3000);
	assert_in_range(
		record_bounded("age", (struct recorder_options){ .max_age_ns = 60 * SECOND }, 5000)
			.collections,
		600, 770);
	/* The model needs more than a second holds. */
	assert_in_range(
		record_bounded("short", (struct recorder_options){ .max_age_ns = SECOND }, 1000)
			.collections,
		200, 220);
}

static void list_dump(void *context, const struct dump *dump)
{
	text_add(context, 256, "%d ", (int)((dump->trigger.time_ns - NOON) / SECOND));
	assert_int_equal(dump->end.kind, ENDING_OOM_KILLED);
}

TEST(a_crash_loop_never_evicts_its_first_dump)
{
	char listed[256] = "";
	struct fault fault;

	for (int64_t minute = 0; minute < 200; minute++) {
		struct recorder *recorder = start(
			"loop", (struct recorder_options){ .max_bytes = MB, .dumps.most_each = 3 },
			minute * 60 * SECOND);

		recorder_take(recorder,
			      &(struct observation){ OBSERVED_END, NOON + minute * 60 * SECOND,
						     .end = { ENDING_OOM_KILLED, 9 } });
		assert_int_equal(recorder_close(recorder, &fault), 0);
	}
	assert_int_equal(dump_files_each(scratch_path("loop"), list_dump, listed, &fault), 0);
	assert_string_equal(listed, "0 11880 11940 ");
}

static pthread_barrier_t together;

static void *die(void *recorder)
{
	pthread_barrier_wait(&together);
	recorder_take(recorder,
		      &(struct observation){ OBSERVED_END, NOON, .end = { ENDING_OOM_KILLED, 9 } });
	return NULL;
}

static void count_dump(void *context, const struct dump *dump)
{
	int *counts = context;

	counts[strstr(dump->path, "+first") != NULL]++;
}

TEST(jvms_that_die_in_the_same_millisecond_each_leave_a_dump)
{
	struct recorder *recorders[8];
	pthread_t threads[COUNT(recorders)];
	int counts[2] = { 0 };
	const int rounds = 25;
	struct fault fault;

	pthread_barrier_init(&together, NULL, COUNT(threads));
	for (int round = 0; round < rounds; round++) {
		for (size_t i = 0; i < COUNT(threads); i++) {
			recorders[i] = start("together",
					     (struct recorder_options){ .max_bytes = MB,
									.dumps.most_each = 999 },
					     0);
			assert_int_equal(pthread_create(&threads[i], NULL, die, recorders[i]), 0);
		}
		for (size_t i = 0; i < COUNT(threads); i++) {
			pthread_join(threads[i], NULL);
			assert_int_equal(recorder_close(recorders[i], &fault), 0);
		}
	}
	assert_int_equal(dump_files_each(scratch_path("together"), count_dump, counts, &fault), 0);
	assert_int_equal(counts[0], rounds * COUNT(threads) - 1);
	assert_int_equal(counts[1], 1);
}

TEST(times_are_understood_as_people_type_them)
{
	static const struct {
		const char *text;
		int64_t seconds;
	} cases[] = {
		{ "-10m", -600 },
		{ "12:59", -60 },
		{ "12:59:30", -30 },
		{ "23:00", -14 * 3600 },
		{ "13:01", 60 },
		{ "2024-01-31 13:00", 0 },
		{ "2024-01-31", -13 * 3600 },
		{ "2024-01-31T12:00:05.000000Z", 5 },
		{ "2024-01-31T14:00:00+02:00", 0 },
	};

	setenv("TZ", "CET-1", 1);
	for (size_t i = 0; i < COUNT(cases); i++)
		assert_int_equal(moment_parse(cases[i].text, NOON - SECOND * 15 * 3600, NOON),
				 NOON + cases[i].seconds * SECOND);
	assert_int_equal(moment_parse("25:00", 0, NOON), UNKNOWN);
	assert_int_equal(moment_parse("12:00 sharp", 0, NOON), UNKNOWN);
	assert_int_equal(moment_parse("", 0, NOON), UNKNOWN);
}
