/* SPDX-License-Identifier: MIT */
/* The bytes of a plain or gzip file, from any offset. Offsets count uncompressed bytes. */
#pragma once

#include <stddef.h>

#include "model/number.h"

/* The most that can be looked at in one piece. */
#define HPROF_BLOCK_BYTES (512 * KB)

struct hprof_blocks;

struct hprof_input {
	const uint8_t *at;
	const uint8_t *end;
	uint64_t end_offset;
	/* For a progress report: of the file as it is stored. */
	int64_t file_bytes;
	int64_t file_offset;
	const char *damage; /* what ended the bytes early, if not the file's end */
	struct hprof_blocks *blocks;
};

/* Close it even when this fails. */
int hprof_input_open(struct hprof_input *input, const char *path);
void hprof_input_close(struct hprof_input *input);

/* Inflates on another thread, until the next seek. */
void hprof_input_read_ahead(struct hprof_input *input);

/* These three return false where the bytes end first. */
bool hprof_input_seek(struct hprof_input *input, uint64_t offset);
bool hprof_input_skip_far(struct hprof_input *input, uint64_t bytes);
bool hprof_input_refill(struct hprof_input *input, size_t bytes);

static inline uint64_t hprof_input_offset(const struct hprof_input *input)
{
	return input->end_offset - (input->end - input->at);
}

/* The next bytes, valid until the next call; or NULL. */
static inline const uint8_t *hprof_input_peek(struct hprof_input *input, size_t bytes)
{
	return (size_t)(input->end - input->at) >= bytes || hprof_input_refill(input, bytes)
		       ? input->at
		       : NULL;
}

static inline const uint8_t *hprof_input_take(struct hprof_input *input, size_t bytes)
{
	const uint8_t *taken = hprof_input_peek(input, bytes);

	if (taken)
		input->at += bytes;
	return taken;
}

static inline bool hprof_input_skip(struct hprof_input *input, uint64_t bytes)
{
	if (bytes > (uint64_t)(input->end - input->at))
		return hprof_input_skip_far(input, bytes);
	input->at += bytes;
	return true;
}
