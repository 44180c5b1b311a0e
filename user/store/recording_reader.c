// SPDX-License-Identifier: MIT
#include "user/store/recording_reader.h"

#include <endian.h>
#include <fcntl.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <unistd.h>
#include <zlib.h>
#include <zstd.h>

#include "model/events/visibility.h"
#include "user/store/codec.h"
#include "user/store/format.h"

#define BUFFER_BYTES (128 * KB)
#define CHUNKS_PER_PUMP 16

struct recording_reader {
	int fd;
	struct sink sink;
	ZSTD_DCtx *zstd;
	struct codec codec;
	off_t at;
	off_t gap_start; /* UNKNOWN outside a gap */
	bool in_block;
	uint32_t crc;
	int version; /* of the latest intact block */
	int64_t collections;
	bool searching; /* for the first JVM's record; nothing is sent */
	bool has_jvm;
	bool in_run;
	bool at_end;
	bool is_live;
	struct observation jvm;
	struct observation stamp; /* the latest time */
	off_t buffer_start;
	size_t buffer_bytes;
	uint8_t buffer[BUFFER_BYTES];
	uint8_t raw[2 * CHUNK_MOST_BYTES];
};

bool recording_reader_recognizes(int fd)
{
	char start[FORMAT_MAGIC_BYTES + BLOCK_MARKER_BYTES] = "";
	ssize_t length = pread(fd, start, sizeof(start), 0);

	return length > 0 &&
	       (!memcmp(start, FORMAT_MAGIC, min64(length, FORMAT_MAGIC_BYTES)) ||
		!memcmp(start + FORMAT_MAGIC_BYTES, BLOCK_MARKER, BLOCK_MARKER_BYTES));
}

bool recording_reader_is_being_written(int fd)
{
	struct flock lock = { .l_type = F_RDLCK };

	return !fcntl(fd, F_OFD_GETLK, &lock) && lock.l_type != F_UNLCK;
}

const struct observation *recording_reader_jvm(const struct recording_reader *reader)
{
	return &reader->jvm;
}

/* The bytes from here on: a whole chunk's worth, unless the file ends. */
static size_t peek(struct recording_reader *reader, const uint8_t **bytes)
{
	size_t offset = reader->at - reader->buffer_start;

	if (offset > reader->buffer_bytes ||
	    (reader->buffer_bytes - offset < CHUNK_MOST_FRAMED_BYTES &&
	     reader->buffer_bytes == BUFFER_BYTES) ||
	    !reader->buffer_bytes) {
		reader->buffer_start = reader->at;
		reader->buffer_bytes =
			max64(pread(reader->fd, reader->buffer, BUFFER_BYTES, reader->at), 0);
		offset = 0;
	}
	*bytes = reader->buffer + offset;
	return reader->buffer_bytes - offset;
}

static uint64_t get_fixed(const uint8_t *from, size_t size)
{
	uint64_t number = 0;

	memcpy(&number, from, size);
	return le64toh(number);
}

static void end_run(struct recording_reader *reader, enum ending_kind kind)
{
	struct observation end = { OBSERVED_END, reader->stamp.time_ns, reader->stamp.uptime_ns,
				   .end = { kind, UNKNOWN } };

	if (reader->in_run)
		reader->sink.take(reader->sink.context, &end);
}

static void send(struct recording_reader *reader, const struct observation *observation)
{
	if (observation->type == OBSERVED_JVM) {
		end_run(reader, ENDING_CUT_OFF);
	} else if (!reader->in_run) {
		struct observation other = reader->jvm;

		other.jvm.from_start = false;
		other.time_ns = observation->time_ns;
		other.uptime_ns = observation->uptime_ns;
		reader->sink.take(reader->sink.context, &other);
	}
	reader->in_run = observation->type != OBSERVED_END;
	reader->stamp.time_ns = observation->time_ns;
	reader->stamp.uptime_ns = observation->uptime_ns;
	reader->sink.take(reader->sink.context, observation);
}

static void close_gap(struct recording_reader *reader, off_t end, int64_t collections,
		      const char *what)
{
	struct observation loss = reader->stamp;

	if (!known(reader->gap_start) || reader->searching)
		return;
	loss.type = OBSERVED_LOSS;
	loss.loss = (struct loss){ max64(collections, 1), collections, UNKNOWN };
	snprintf(loss.loss.why, sizeof(loss.loss.why), "bytes %lld to %lld of the recording are %s",
		 (long long)reader->gap_start, (long long)end - 1, what);
	reader->gap_start = UNKNOWN;
	/* What follows the end of a run is no part of it. */
	if (reader->in_run || !reader->at_end)
		send(reader, &loss);
}

static bool take_records(struct recording_reader *reader, const uint8_t *at, const uint8_t *end)
{
	while (at < end) {
		int id = codec_decode(&reader->codec, &at, end);

		if (id < 0)
			return false;
		if (id == SCHEMAS)
			continue;

		const struct observation *observation = &reader->codec.last[id];
		struct observation completed;

		/* In a copy, since the next record is decoded against this one. */
		if (observation->type == OBSERVED_JVM && !known(observation->jvm.unseen_events)) {
			completed = *observation;
			completed.jvm.unseen_events = visibility_of_recording(&completed.jvm);
			observation = &completed;
		}
		if (observation->type == OBSERVED_JVM && !(reader->searching && reader->has_jvm)) {
			reader->jvm = *observation;
			reader->has_jvm = true;
		}
		reader->collections += observation->type == OBSERVED_GC;
		if (!reader->searching && id != SCHEMA_JVM_REPEAT)
			send(reader, observation);
	}
	return true;
}

static void begin_block(struct recording_reader *reader, const uint8_t *head)
{
	int64_t collections = (int64_t)get_fixed(head + BLOCK_MARKER_BYTES + 1, BLOCK_COUNT_BYTES);

	close_gap(reader, reader->at, known_excess(collections, reader->collections), "damaged");
	reader->collections = collections;
	reader->version = head[BLOCK_MARKER_BYTES];
	ZSTD_DCtx_reset(reader->zstd, ZSTD_reset_session_only);
	codec_reset(&reader->codec);
}

/* Returns how many bytes it took, or 0 if they are no intact chunk. */
static size_t take_chunk(struct recording_reader *reader, const uint8_t *bytes, size_t size)
{
	bool starts =
		size >= BLOCK_MARKER_BYTES && !memcmp(bytes, BLOCK_MARKER, BLOCK_MARKER_BYTES);
	size_t head = starts * BLOCK_HEAD_BYTES + CHUNK_LENGTH_BYTES;

	if (size < head || !(starts || reader->in_block))
		return 0;

	size_t length = get_fixed(bytes + head - CHUNK_LENGTH_BYTES, CHUNK_LENGTH_BYTES);

	if (length > CHUNK_MOST_BYTES || head + length + CHUNK_CRC_BYTES > size)
		return 0;
	reader->crc = crc32(starts ? 0 : reader->crc, bytes, head + length);
	if (reader->crc != get_fixed(bytes + head + length, CHUNK_CRC_BYTES))
		return 0;
	if (starts)
		begin_block(reader, bytes);

	ZSTD_inBuffer in = { bytes + head, length, 0 };
	ZSTD_outBuffer out = { reader->raw, sizeof(reader->raw), 0 };

	if (reader->version > FORMAT_VERSION ||
	    ZSTD_isError(ZSTD_decompressStream(reader->zstd, &out, &in)) || in.pos < in.size ||
	    !take_records(reader, reader->raw, reader->raw + out.pos))
		return 0;
	return head + length + CHUNK_CRC_BYTES;
}

static void step(struct recording_reader *reader)
{
	const uint8_t *bytes;
	size_t size = peek(reader, &bytes);
	size_t taken = take_chunk(reader, bytes, size);

	reader->in_block = taken;
	reader->at_end = !size;
	if (!size)
		close_gap(reader, reader->at, UNKNOWN, "cut off or damaged");
	if (size && !taken) {
		const uint8_t *next = memmem(bytes + 1, size - 1, BLOCK_MARKER, BLOCK_MARKER_BYTES);

		reader->gap_start = known_or(reader->gap_start, reader->at);
		taken = next ? next - bytes : max64((int64_t)size - BLOCK_MARKER_BYTES, 1);
	}
	reader->at += (off_t)taken;
}

bool recording_reader_pump(struct recording_reader *reader)
{
	for (int i = 0; i < CHUNKS_PER_PUMP && !reader->at_end; i++)
		step(reader);
	return !reader->at_end;
}

static void rewind_to_start(struct recording_reader *reader)
{
	reader->at = FORMAT_MAGIC_BYTES;
	reader->gap_start = reader->collections = UNKNOWN;
	reader->in_block = reader->at_end = false;
	reader->stamp = reader->jvm;
}

int recording_reader_open(struct recording_reader **opened, int fd, const char *name,
			  struct sink sink, struct fault *fault)
{
	struct recording_reader *reader = calloc(1, sizeof(*reader));
	int error = 0;

	if (!reader || !(reader->zstd = ZSTD_createDCtx())) {
		free(reader);
		return fail(fault, ENOMEM, "out of memory");
	}
	ZSTD_DCtx_setParameter(reader->zstd, ZSTD_d_windowLogMax, BLOCK_WINDOW_LOG);
	reader->fd = fd;
	reader->sink = sink;
	reader->is_live = recording_reader_is_being_written(fd);
	reader->searching = true;
	jvm_identity_init(&reader->jvm.jvm);
	for (rewind_to_start(reader); !reader->has_jvm && !reader->at_end;)
		step(reader);
	if (reader->version > FORMAT_VERSION)
		error = fail(fault, ENOTSUP, "%s is a recording of version %d: use a newer jgctop",
			     name, reader->version);
	else if (!reader->version)
		error = fail(fault, EBADMSG,
			     "%s is a recording with no intact block: it is cut off or damaged",
			     name);
	if (!reader->has_jvm)
		reader->jvm.time_ns = reader->jvm.uptime_ns = UNKNOWN;
	reader->searching = false;
	rewind_to_start(reader);
	if (error)
		recording_reader_close(reader);
	else
		*opened = reader;
	return error;
}

void recording_reader_close(struct recording_reader *reader)
{
	end_run(reader, !reader->at_end	  ? ENDING_UNKNOWN
			: reader->is_live ? ENDING_RUNNING
					  : ENDING_CUT_OFF);
	ZSTD_freeDCtx(reader->zstd);
	free(reader);
}
