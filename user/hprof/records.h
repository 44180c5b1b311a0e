/* SPDX-License-Identifier: MIT */
/* The records of an HPROF file, one by one, with their lengths checked. */
#pragma once

#include <endian.h>
#include <string.h>

#include "model/graph/workspace.h"
#include "user/hprof/format.h"
#include "user/hprof/input.h"
#include "user/util/fault.h"

struct hprof_field {
	uint64_t name;
	uint64_t value; /* of a static */
	enum java_type type;
};

struct hprof_class {
	uint64_t id;
	uint64_t super;
	uint64_t loader;
	uint64_t signers;
	uint64_t protection_domain;
	uint32_t static_count;
	uint32_t field_count;
};

/* Enough to go on from a record. */
struct hprof_position {
	uint64_t offset;
	uint64_t segment_end; /* 0 outside a segment */
	bool is_last_segment;
};

struct hprof_record {
	struct hprof_position position;
	enum hprof_tag tag;
	uint64_t id;	     /* inside a heap dump */
	uint64_t class_id;   /* of an instance or an object array */
	uint32_t length;     /* of an array */
	enum java_type type; /* of its elements */
	uint32_t thread;     /* of a root: a serial number */
	uint32_t frame;	     /* of a root; for a thread, the serial number of its trace */
	uint64_t bytes;	     /* that are left to take from the input, or not */
};

struct hprof_records {
	struct hprof_input input;
	struct workspace *workspace;
	uint32_t id_bytes;
	int64_t time_ns;
	struct hprof_position next;
	uint64_t next_report;
	bool skips_heap;
	bool has_ended; /* at the dump's proper end */
	int error;	/* -ENOMEM or -ECANCELED, which also ends the records */
	/* The first that was met. Damage inside a segment loses only the rest of that. */
	char damage[sizeof(((struct heap_reading *)0)->why)];
	/* The last class record, and its statics followed by its fields. */
	struct hprof_class class;
	ARRAY(struct hprof_field) fields;
};

/* Close it even when this fails. */
int hprof_records_open(struct hprof_records *records, const char *path, struct workspace *workspace,
		       struct fault *fault);
void hprof_records_close(struct hprof_records *records);

void hprof_records_seek(struct hprof_records *records, struct hprof_position position);
/* Segments and the end are not given as records. */
bool hprof_records_next(struct hprof_records *records, struct hprof_record *record);
/* The next bytes of the record; or NULL, with the damage noted. */
const uint8_t *hprof_records_take(struct hprof_records *records, struct hprof_record *record,
				  uint64_t bytes);
void hprof_records_damaged(struct hprof_records *records, uint64_t offset, const char *cause);

/* Passes on whether something could be allocated, and ends the records if not. */
static inline bool hprof_records_allocated(struct hprof_records *records, bool is_allocated)
{
	if (!is_allocated)
		records->error = -ENOMEM;
	return is_allocated;
}

static inline bool hprof_is_object(const struct hprof_record *record)
{
	return record->tag >= HPROF_INSTANCE && record->tag <= HPROF_PRIMITIVE_ARRAY;
}

/* Reads a number of up to eight bytes, and steps past it. */
static inline uint64_t hprof_number(const uint8_t **at, uint32_t bytes)
{
	uint64_t number = 0;
	uint32_t half;

	if (bytes == 8) {
		memcpy(&number, *at, 8);
		number = be64toh(number);
	} else if (bytes == 4) {
		memcpy(&half, *at, 4);
		number = be32toh(half);
	} else {
		for (uint32_t i = 0; i < bytes; i++)
			number = number << 8 | (*at)[i];
	}
	*at += bytes;
	return number;
}

static inline uint64_t hprof_number_at(const uint8_t *at, uint32_t bytes)
{
	return hprof_number(&at, bytes);
}
