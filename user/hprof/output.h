/* SPDX-License-Identifier: MIT */
/* Writes HPROF records with ids of eight bytes, and gathers a heap's records into segments. */
#pragma once

#include <endian.h>
#include <stdio.h>
#include <string.h>

#include "user/hprof/format.h"

#define HPROF_OUTPUT_BYTES MB
#define HPROF_ID_BYTES 8
/* The serial number of a trace with no frames, for the records that must name one. */
#define HPROF_EMPTY_TRACE 1

/* Start it zeroed, and set the stream. */
struct hprof_output {
	FILE *stream;
	int error; /* the first */
	uint64_t symbol_count;
	size_t used;
	size_t segment_start; /* of the contents of a segment that can still grow; or 0 */
	uint8_t buffer[HPROF_OUTPUT_BYTES];
};

void hprof_output_flush(struct hprof_output *output);

/* Begins a record whose tag is followed by this many bytes, inside a heap dump or not. */
void hprof_output_record(struct hprof_output *output, enum hprof_tag tag, uint32_t bytes);
/* Writes a UTF8 record, and returns its id. They count from 1. */
uint64_t hprof_output_symbol(struct hprof_output *output, const char *text);

/* Zeros, if `bytes` is NULL. */
void hprof_output_bytes(struct hprof_output *output, const void *bytes, uint64_t size);

/* The place for the next bytes, which are at most HPROF_OUTPUT_BYTES. */
static inline uint8_t *hprof_output_room(struct hprof_output *output, size_t bytes)
{
	if (output->used + bytes > sizeof(output->buffer))
		hprof_output_flush(output);
	output->used += bytes;
	return output->buffer + output->used - bytes;
}

static inline void hprof_store(uint8_t *to, uint64_t number, uint32_t bytes)
{
	number = htobe64(number << (64 - 8 * bytes));
	memcpy(to, &number, bytes);
}

static inline void hprof_output_number(struct hprof_output *output, uint64_t number, uint32_t bytes)
{
	hprof_store(hprof_output_room(output, bytes), number, bytes);
}

static inline void hprof_output_id(struct hprof_output *output, uint64_t id)
{
	hprof_output_number(output, id, HPROF_ID_BYTES);
}
