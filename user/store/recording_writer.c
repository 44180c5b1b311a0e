// SPDX-License-Identifier: MIT
#include "user/store/recording_writer.h"

#include <endian.h>
#include <errno.h>
#include <fcntl.h>
#include <string.h>
#include <sys/sendfile.h>
#include <unistd.h>
#include <zlib.h>

#include "user/util/system.h"

/* Damage costs the rest of its block, and each new block costs some 200 bytes. */
#define BLOCK_MOST_NS (60 * SECOND)
#define BLOCK_LEAST_NS SECOND
#define BLOCK_LEAST_COLLECTIONS 16
#define REPEAT_JVM_EVERY 16
#define TABLE_LOG 11

static void append(struct recording_writer *writer, const uint8_t *bytes, size_t size)
{
	if (!writer->error)
		writer->error = write_all(writer->fd, bytes, size);
	if (!writer->error)
		writer->size += (off_t)size;
}

int recording_writer_open(struct recording_writer *writer, int fd)
{
	memset(writer, 0, offsetof(struct recording_writer, pending));
	writer->fd = fd;
	writer->most_block_bytes = BLOCK_RAW_BYTES;
	writer->most_block_ns = BLOCK_MOST_NS;
	writer->zstd = ZSTD_createCCtx();
	if (!writer->zstd)
		return writer->error = -ENOMEM;
	ZSTD_CCtx_setParameter(writer->zstd, ZSTD_c_windowLog, BLOCK_WINDOW_LOG);
	ZSTD_CCtx_setParameter(writer->zstd, ZSTD_c_hashLog, TABLE_LOG);
	ZSTD_CCtx_setParameter(writer->zstd, ZSTD_c_chainLog, TABLE_LOG);
	fcntl(fd, F_OFD_SETLK, &(struct flock){ .l_type = F_WRLCK });
	append(writer, (const uint8_t *)FORMAT_MAGIC, FORMAT_MAGIC_BYTES);
	return writer->error;
}

void recording_writer_close(struct recording_writer *writer)
{
	ZSTD_freeCCtx(writer->zstd);
	writer->zstd = NULL;
}

static uint8_t *put_fixed(uint8_t *to, uint64_t number, size_t size)
{
	number = htole64(number);
	return mempcpy(to, &number, size);
}

int recording_writer_flush(struct recording_writer *writer)
{
	uint8_t chunk[CHUNK_MOST_FRAMED_BYTES];
	uint8_t *at = chunk;

	if (!writer->pending_bytes || writer->error)
		return writer->error;
	if (!writer->head_is_written) {
		at = put_fixed(mempcpy(at, BLOCK_MARKER, BLOCK_MARKER_BYTES), FORMAT_VERSION, 1);
		at = put_fixed(at, writer->block.collections, BLOCK_COUNT_BYTES);
	}

	ZSTD_inBuffer in = { writer->pending, writer->pending_bytes, 0 };
	ZSTD_outBuffer out = { at + CHUNK_LENGTH_BYTES, CHUNK_MOST_BYTES, 0 };

	if (ZSTD_compressStream2(writer->zstd, &out, &in, ZSTD_e_flush))
		return writer->error = -ENOMEM;
	at = put_fixed(at, out.pos, CHUNK_LENGTH_BYTES) + out.pos;
	writer->crc = crc32(writer->crc, chunk, at - chunk);
	append(writer, chunk, put_fixed(at, writer->crc, CHUNK_CRC_BYTES) - chunk);
	writer->head_is_written = true;
	writer->pending_bytes = 0;
	return writer->error;
}

int recording_writer_end_block(struct recording_writer *writer)
{
	writer->in_block = false;
	return recording_writer_flush(writer);
}

static void add(struct recording_writer *writer, int id, const struct observation *observation)
{
	size_t size = codec_encode(&writer->codec, id, observation,
				   writer->pending + writer->pending_bytes);

	writer->pending_bytes += size;
	writer->block_bytes += size;
}

static void begin_block(struct recording_writer *writer, const struct observation *first)
{
	int64_t number = writer->blocks++;

	ZSTD_CCtx_reset(writer->zstd, ZSTD_reset_session_only);
	codec_reset(&writer->codec);
	writer->block = (struct block_start){ writer->size, first->time_ns, first->uptime_ns,
					      writer->collections };
	writer->in_block = true;
	writer->head_is_written = false;
	writer->crc = 0;
	writer->block_bytes = 0;
	if (first->type != OBSERVED_JVM &&
	    (number % REPEAT_JVM_EVERY == 0 || !(number & (number - 1))))
		add(writer, SCHEMA_JVM_REPEAT, &writer->jvm);
}

static bool block_is_full(const struct recording_writer *writer, const struct observation *next)
{
	int64_t age_ns = next->uptime_ns - writer->block.uptime_ns;

	return writer->block_bytes >= writer->most_block_bytes || age_ns > writer->most_block_ns ||
	       (age_ns > BLOCK_LEAST_NS &&
		writer->collections >= writer->block.collections + BLOCK_LEAST_COLLECTIONS);
}

void recording_writer_take(struct recording_writer *writer, const struct observation *observation)
{
	int id = codec_id(observation->type);

	if (observation->type == OBSERVED_JVM)
		writer->jvm = *observation;
	if (writer->in_block && block_is_full(writer, observation))
		recording_writer_end_block(writer);
	if (id < 0 || writer->error)
		return;
	if (!writer->in_block)
		begin_block(writer, observation);
	add(writer, id, observation);
	writer->collections += observation->type == OBSERVED_GC;
}

int recording_writer_copy(struct recording_writer *writer, int from, off_t start, off_t end)
{
	for (recording_writer_end_block(writer); !writer->error && start < end;) {
		ssize_t length = sendfile(writer->fd, from, &start, end - start);

		if (length <= 0)
			writer->error = length ? -errno : -EIO;
		else
			writer->size += length;
	}
	return writer->error;
}
