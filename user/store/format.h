/* SPDX-License-Identifier: MIT */
/* How a recording's records are framed. docs/format.md describes it. */
#pragma once

#include "model/number.h"

#define FORMAT_MAGIC "\x89JGCTOP\n"
#define FORMAT_MAGIC_BYTES 8
#define FORMAT_VERSION 1

/* A block's head: this marker, the version, and how many collections came before the block. */
#define BLOCK_MARKER "\xff\xffJB"
#define BLOCK_MARKER_BYTES 4
#define BLOCK_COUNT_BYTES 6
#define BLOCK_HEAD_BYTES (BLOCK_MARKER_BYTES + 1 + BLOCK_COUNT_BYTES)
#define BLOCK_WINDOW_LOG 14

/* A chunk: its length, that much of the block's zstd stream, and a CRC of the block so far. */
#define CHUNK_LENGTH_BYTES 2
#define CHUNK_CRC_BYTES 4
#define CHUNK_MOST_BYTES (32 * KB)
#define CHUNK_MOST_FRAMED_BYTES                                                                    \
	(BLOCK_HEAD_BYTES + CHUNK_LENGTH_BYTES + CHUNK_MOST_BYTES + CHUNK_CRC_BYTES)
