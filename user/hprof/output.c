// SPDX-License-Identifier: MIT
#include "user/hprof/output.h"

#include <errno.h>

static void end_segment(struct hprof_output *output)
{
	size_t start = output->segment_start;

	if (start)
		hprof_store(output->buffer + start - 4, output->used - start, 4);
	output->segment_start = 0;
}

void hprof_output_flush(struct hprof_output *output)
{
	end_segment(output);
	errno = 0;
	if (!output->error &&
	    (fwrite(output->buffer, 1, output->used, output->stream) != output->used ||
	     fflush(output->stream)))
		output->error = -(errno ?: EIO);
	output->used = 0;
}

static void put_header(struct hprof_output *output, enum hprof_tag tag, uint32_t bytes)
{
	end_segment(output);
	hprof_output_number(output, tag, 1);
	hprof_output_number(output, 0, 4);
	hprof_output_number(output, bytes, 4);
}

/* A segment ends with the buffer. A record that is larger than that gets a segment of its own. */
static void begin_segment(struct hprof_output *output, uint32_t bytes)
{
	uint64_t needed = HPROF_RECORD_HEADER_BYTES + (uint64_t)bytes;

	if (output->used + needed > sizeof(output->buffer))
		hprof_output_flush(output);
	put_header(output, HPROF_SEGMENT, bytes);
	if (needed <= sizeof(output->buffer))
		output->segment_start = output->used;
}

void hprof_output_record(struct hprof_output *output, enum hprof_tag tag, uint32_t bytes)
{
	if (!(tag & HPROF_IN_HEAP)) {
		put_header(output, tag, bytes);
		return;
	}
	if (!output->segment_start || output->used + 1 + bytes > sizeof(output->buffer))
		begin_segment(output, 1 + bytes);
	hprof_output_number(output, tag & ~HPROF_IN_HEAP, 1);
}

uint64_t hprof_output_symbol(struct hprof_output *output, const char *text)
{
	hprof_output_record(output, HPROF_UTF8, HPROF_ID_BYTES + strlen(text));
	hprof_output_id(output, ++output->symbol_count);
	hprof_output_bytes(output, text, strlen(text));
	return output->symbol_count;
}

void hprof_output_bytes(struct hprof_output *output, const void *bytes, uint64_t size)
{
	for (uint64_t done = 0, piece; done < size && !output->error; done += piece) {
		piece = min64((int64_t)(size - done), sizeof(output->buffer));

		uint8_t *to = hprof_output_room(output, piece);

		if (bytes)
			memcpy(to, (const uint8_t *)bytes + done, piece);
		else
			memset(to, 0, piece);
	}
}
