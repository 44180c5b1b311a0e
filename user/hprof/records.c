// SPDX-License-Identifier: MIT
#include "user/hprof/records.h"

#include <inttypes.h>
#include <stdio.h>

#include "user/hprof/hprof.h"

#define REPORT_BYTES (4 * MB)
/* JDK 8 fills in a segment's length after its contents, so a cut dump's last one has none. */
#define OPEN_SEGMENT UINT64_MAX

static const uint8_t *take_header(struct hprof_input *input, size_t bytes)
{
	const uint8_t *header = hprof_input_take(input, bytes);

	return header && !memcmp(header, HPROF_MAGIC, strlen(HPROF_MAGIC)) ? header : NULL;
}

bool hprof_is(const char *path)
{
	struct hprof_input input;
	bool is = !hprof_input_open(&input, path) && take_header(&input, strlen(HPROF_MAGIC));

	hprof_input_close(&input);
	return is;
}

int hprof_records_open(struct hprof_records *records, const char *path, struct workspace *workspace,
		       struct fault *fault)
{
	*records =
		(struct hprof_records){ .workspace = workspace, .next.offset = HPROF_HEADER_BYTES };

	int error = hprof_input_open(&records->input, path);

	if (error)
		return fail(fault, -error, "cannot read %s: %s", path, strerror(-error));

	const uint8_t *at = take_header(&records->input, HPROF_HEADER_BYTES);

	if (!at)
		return fail(fault, EBADMSG, "%s does not start with a whole HPROF header", path);
	if (at[strlen(HPROF_MAGIC)] == '3')
		return fail(fault, ENOTSUP,
			    "%s is an Android heap dump; only HotSpot's can be read", path);
	at += HPROF_VERSION_BYTES;
	records->id_bytes = hprof_number(&at, 4);
	records->time_ns = known_or(plausible(hprof_number(&at, 8)), 0);
	if (__builtin_mul_overflow(records->time_ns, MILLISECOND, &records->time_ns) ||
	    !records->time_ns)
		records->time_ns = UNKNOWN;
	if (records->id_bytes != 4 && records->id_bytes != 8)
		return fail(fault, EBADMSG,
			    "%s is damaged at byte %zu: its ids have %u bytes, not 4 or 8", path,
			    HPROF_VERSION_BYTES, records->id_bytes);
	return 0;
}

void hprof_records_close(struct hprof_records *records)
{
	hprof_input_close(&records->input);
	free(records->fields.items);
}

void hprof_records_damaged(struct hprof_records *records, uint64_t offset, const char *cause)
{
	if (!*records->damage)
		snprintf(records->damage, sizeof(records->damage),
			 "the dump is damaged at byte %" PRIu64 ": %s", offset, cause);
}

static void note_cut(struct hprof_records *records)
{
	const char *cause = records->input.damage;

	if (!*records->damage)
		snprintf(records->damage, sizeof(records->damage),
			 "the dump is cut off at byte %" PRIu64 "%s%s", records->input.end_offset,
			 cause ? ": " : "", cause ?: "");
}

static const uint8_t *take(struct hprof_records *records, size_t bytes)
{
	const uint8_t *taken = hprof_input_take(&records->input, bytes);

	if (!taken)
		note_cut(records);
	return taken;
}

const uint8_t *hprof_records_take(struct hprof_records *records, struct hprof_record *record,
				  uint64_t bytes)
{
	if (bytes > record->bytes || bytes > HPROF_BLOCK_BYTES) {
		hprof_records_damaged(records, record->position.offset,
				      "a record's length is wrong");
		return NULL;
	}
	record->bytes -= bytes;
	return take(records, bytes);
}

void hprof_records_seek(struct hprof_records *records, struct hprof_position position)
{
	hprof_input_seek(&records->input, position.offset);
	records->next = position;
	records->next_report = 0;
	records->has_ended = false;
}

static bool take_type(struct hprof_records *records, struct hprof_record *record, uint8_t number,
		      enum java_type *type)
{
	bool is_known =
		number == HPROF_TYPE_OBJECT || (number >= JAVA_BOOLEAN && number <= JAVA_LONG);

	*type = number == HPROF_TYPE_OBJECT ? JAVA_REFERENCE : number;
	if (!is_known)
		hprof_records_damaged(records, record->position.offset, "a type is unknown");
	return is_known;
}

/* Appends a list of constants, statics or fields. Returns their number, or UNKNOWN. */
static int64_t take_fields(struct hprof_records *records, struct hprof_record *record,
			   uint32_t name_bytes, bool has_values)
{
	const uint8_t *at = hprof_records_take(records, record, 2);
	int64_t count = at ? (int64_t)hprof_number(&at, 2) : UNKNOWN;

	for (int64_t i = 0; i < count; i++) {
		struct hprof_field *field = ARRAY_APPEND(&records->fields);

		if (!hprof_records_allocated(records, field))
			return UNKNOWN;
		at = hprof_records_take(records, record, name_bytes + 1);
		if (!at || !take_type(records, record, at[name_bytes], &field->type))
			return UNKNOWN;
		field->name = hprof_number(&at, name_bytes);

		uint32_t bytes = has_values ? hprof_type_bytes(field->type, records->id_bytes) : 0;

		at = hprof_records_take(records, record, bytes);
		if (!at)
			return UNKNOWN;
		field->value = hprof_number(&at, bytes);
	}
	return count;
}

static bool take_class(struct hprof_records *records, struct hprof_record *record,
		       const uint8_t *at)
{
	struct hprof_class *class = &records->class;
	uint32_t id_bytes = records->id_bytes;

	class->id = record->id;
	class->super = hprof_number(&at, id_bytes);
	class->loader = hprof_number(&at, id_bytes);
	class->signers = hprof_number(&at, id_bytes);
	class->protection_domain = hprof_number(&at, id_bytes);
	if (!known(take_fields(records, record, 2, true)))
		return false;
	records->fields.count = 0;

	int64_t statics = take_fields(records, record, id_bytes, true);
	int64_t fields = known(statics) ? take_fields(records, record, id_bytes, false) : UNKNOWN;

	class->static_count = statics;
	class->field_count = fields;
	return known(fields);
}

/* What follows a tag inside a heap dump, up to any part of varying length. */
static const struct head {
	uint8_t ids;
	uint8_t other_bytes;
} heads[HPROF_ROOT_UNKNOWN + 1] = {
	[HPROF_ROOT_JNI_GLOBAL] = { 2, 0 },   [HPROF_ROOT_JNI_LOCAL] = { 1, 8 },
	[HPROF_ROOT_JAVA_FRAME] = { 1, 8 },   [HPROF_ROOT_NATIVE_STACK] = { 1, 4 },
	[HPROF_ROOT_STICKY_CLASS] = { 1, 0 }, [HPROF_ROOT_THREAD_BLOCK] = { 1, 4 },
	[HPROF_ROOT_MONITOR] = { 1, 0 },      [HPROF_ROOT_THREAD] = { 1, 8 },
	[HPROF_ROOT_UNKNOWN] = { 1, 0 },      [HPROF_CLASS] = { 7, 8 },
	[HPROF_INSTANCE] = { 2, 8 },	      [HPROF_OBJECT_ARRAY] = { 2, 8 },
	[HPROF_PRIMITIVE_ARRAY] = { 1, 9 },
};

/* Returns the length of the rest of an object's record, or UNKNOWN. */
static int64_t take_object(struct hprof_records *records, struct hprof_record *record,
			   const uint8_t *at)
{
	if (record->tag == HPROF_INSTANCE) {
		record->class_id = hprof_number(&at, records->id_bytes);
		record->length = 0;
		return (int64_t)hprof_number(&at, 4);
	}
	record->length = hprof_number(&at, 4);
	record->type = JAVA_REFERENCE;
	if (record->tag == HPROF_OBJECT_ARRAY)
		record->class_id = hprof_number(&at, records->id_bytes);
	else if (!take_type(records, record, *at == HPROF_TYPE_OBJECT ? 0 : *at, &record->type))
		return UNKNOWN;
	return (int64_t)record->length * hprof_type_bytes(record->type, records->id_bytes);
}

static bool take_in_heap(struct hprof_records *records, struct hprof_record *record)
{
	const uint8_t *at = take(records, 1);
	int64_t rest = 0;

	if (!at)
		return false;
	record->tag = HPROF_IN_HEAP | *at;
	record->bytes = record->position.segment_end - record->position.offset - 1;

	struct head head = heads[record->tag];

	if (!head.ids) {
		hprof_records_damaged(records, record->position.offset,
				      "a record's tag is unknown");
		return false;
	}
	at = hprof_records_take(records, record, head.ids * records->id_bytes + head.other_bytes);
	if (!at)
		return false;
	record->id = hprof_number(&at, records->id_bytes);
	if (hprof_is_object(record)) {
		rest = take_object(records, record, at + 4);
	} else if (record->tag == HPROF_CLASS) {
		rest = take_class(records, record, at + 4) ? 0 : UNKNOWN;
	} else {
		record->thread = head.other_bytes >= 4 ? hprof_number(&at, 4) : NO_THREAD;
		record->frame = head.other_bytes >= 8 ? hprof_number(&at, 4) : NO_FRAME;
	}
	if (!known(rest) || (uint64_t)rest > record->bytes) {
		hprof_records_damaged(records, record->position.offset,
				      "an object is longer than its segment");
		return false;
	}
	record->bytes = rest;
	return true;
}

static void enter_segment(struct hprof_records *records, const struct hprof_record *record)
{
	struct hprof_position *next = &records->next;
	const uint8_t *tag = record->bytes ? NULL : hprof_input_peek(&records->input, 1);
	bool is_open = tag && (HPROF_IN_HEAP | *tag) >= HPROF_CLASS &&
		       (HPROF_IN_HEAP | *tag) <= HPROF_PRIMITIVE_ARRAY;

	next->is_last_segment = record->tag == HPROF_HEAP_DUMP;
	next->segment_end = is_open ? OPEN_SEGMENT : next->offset + record->bytes;
	if (records->skips_heap && !is_open)
		next->offset = next->segment_end;
}

static bool take_outside_heap(struct hprof_records *records, struct hprof_record *record)
{
	const uint8_t *at = take(records, HPROF_RECORD_HEADER_BYTES);

	if (!at)
		return false;
	record->tag = *at;
	record->bytes = hprof_number_at(at + 5, 4);
	if (*at == HPROF_SEGMENT || *at == HPROF_END || (*at && *at <= HPROF_CONTROL_SETTINGS))
		return true;
	hprof_records_damaged(records, record->position.offset, "a record's tag is unknown");
	return false;
}

/* A gzip stream's checksum comes after the last record. */
static void end_dump(struct hprof_records *records, const struct hprof_record *record)
{
	records->has_ended = true;
	if (!hprof_input_peek(&records->input, 1) && records->input.damage)
		hprof_records_damaged(records, record->position.offset, records->input.damage);
}

static bool reach_next(struct hprof_records *records)
{
	struct hprof_input *input = &records->input;
	uint64_t offset = records->next.offset;

	if (offset >= records->next_report) {
		records->next_report = offset + REPORT_BYTES;
		if (!records->workspace->progress(records->workspace, "reading the dump",
						  input->file_offset, input->file_bytes))
			records->error = -ECANCELED;
	}
	if (records->error || records->has_ended)
		return false;
	if (hprof_input_skip(input, offset - hprof_input_offset(input)))
		return true;
	note_cut(records);
	return false;
}

bool hprof_records_next(struct hprof_records *records, struct hprof_record *record)
{
	struct hprof_position *next = &records->next;

	while (reach_next(records)) {
		record->position = *next;
		if (next->offset < next->segment_end) {
			if (take_in_heap(records, record)) {
				next->offset = hprof_input_offset(&records->input) + record->bytes;
				return true;
			}
			if (next->segment_end == OPEN_SEGMENT)
				return false;
			next->offset = next->segment_end;
			continue;
		}
		if (!next->is_last_segment && !take_outside_heap(records, record))
			return false;
		if (next->is_last_segment || record->tag == HPROF_END) {
			end_dump(records, record);
			return false;
		}
		*next = (struct hprof_position){ next->offset + HPROF_RECORD_HEADER_BYTES };
		if (record->tag != HPROF_SEGMENT && record->tag != HPROF_HEAP_DUMP) {
			next->offset += record->bytes;
			return true;
		}
		enter_segment(records, record);
	}
	return false;
}
