/* SPDX-License-Identifier: MIT */
/* Appending observations to a recording. */
#pragma once

#include <sys/types.h>
#include <zstd.h>

#include "user/store/codec.h"
#include "user/store/format.h"

#define BLOCK_RAW_BYTES (16 * KB)

/* Where a block starts. */
struct block_start {
	off_t offset;
	int64_t time_ns;
	int64_t uptime_ns;
	int64_t collections;
};

struct recording_writer {
	int fd;
	off_t size; /* of what is safely written */
	int error;  /* the first; nothing is written after it */
	size_t most_block_bytes;
	int64_t most_block_ns;
	ZSTD_CCtx *zstd;
	struct codec codec;
	struct observation jvm;
	int64_t collections;
	int64_t blocks;
	bool in_block;
	bool head_is_written;
	struct block_start block;
	uint32_t crc;
	size_t block_bytes;
	size_t pending_bytes;
	uint8_t pending[BLOCK_RAW_BYTES + 2 * RECORD_BYTES];
};

/* Starts an empty file, which stays the caller's. Close the writer even when this fails. */
int recording_writer_open(struct recording_writer *writer, int fd);
void recording_writer_close(struct recording_writer *writer);

void recording_writer_take(struct recording_writer *writer, const struct observation *observation);

/* Hands all that was taken to the kernel. These return the writer's error. */
int recording_writer_flush(struct recording_writer *writer);
int recording_writer_end_block(struct recording_writer *writer);

/* Appends whole blocks of another recording. */
int recording_writer_copy(struct recording_writer *writer, int from, off_t start, off_t end);
