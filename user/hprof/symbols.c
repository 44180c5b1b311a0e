// SPDX-License-Identifier: MIT
#include "user/hprof/symbols.h"

void hprof_symbols_note(struct hprof_symbols *symbols, const struct hprof_record *record)
{
	if (!symbols->last_offset)
		symbols->first = record->position;
	symbols->last_offset = record->position.offset;
	symbols->has_news = true;
}

void hprof_symbols_want(struct hprof_symbols *symbols, struct hprof_records *records, uint64_t id)
{
	hprof_records_allocated(records, id_map_add(&symbols->wanted, id, 0));
	symbols->has_news = true;
}

static void load(struct hprof_symbols *symbols, struct hprof_records *records,
		 struct hprof_record *record)
{
	const uint8_t *at = hprof_records_take(records, record, records->id_bytes);
	struct id_entry *entry =
		at ? id_map_find(&symbols->wanted, hprof_number(&at, records->id_bytes)) : NULL;
	size_t length = min64((int64_t)record->bytes, CLASS_NAME_BYTES - 1);
	size_t place = symbols->texts.count;

	at = entry && !entry->value ? hprof_records_take(records, record, length) : NULL;
	if (!at ||
	    !hprof_records_allocated(records, ARRAY_RESERVE(&symbols->texts, place + length + 1)))
		return;
	memcpy(symbols->texts.items + place, at, length);
	symbols->texts.items[place + length] = 0;
	symbols->texts.count += length + 1;
	entry->value = place + 1;
}

void hprof_symbols_load(struct hprof_symbols *symbols, struct hprof_records *records)
{
	struct hprof_record record = { 0 };

	if (!symbols->last_offset || !symbols->has_news)
		return;
	symbols->has_news = false;
	hprof_records_seek(records, symbols->first);
	records->skips_heap = true;
	while (record.position.offset < symbols->last_offset &&
	       hprof_records_next(records, &record))
		if (record.tag == HPROF_UTF8)
			load(symbols, records, &record);
	records->skips_heap = false;
}

const char *hprof_symbols_text(struct hprof_symbols *symbols, uint64_t id, const char *otherwise)
{
	uint64_t place = id_map_get(&symbols->wanted, id, 0);

	return place ? symbols->texts.items + place - 1 : otherwise;
}

void hprof_symbols_free(struct hprof_symbols *symbols)
{
	free(symbols->wanted.entries.items);
	free(symbols->texts.items);
}
