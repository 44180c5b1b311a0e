// SPDX-License-Identifier: MIT
#include "user/hotspot/perfdata.h"

#include <errno.h>
#include <stdlib.h>
#include <string.h>
#include <unistd.h>

#include "model/number.h"
#include "user/util/system.h"
#include "user/util/text.h"

#define MAGIC "\xca\xfe\xc0\xc0"
#define MAJOR_VERSION 2
/* The upper end of -XX:PerfDataMemorySize. */
#define MAX_BLOCK_BYTES (2 * MB)

struct perfdata_header {
	char magic[4];
	uint8_t little_endian;
	uint8_t major;
	uint8_t minor;
	uint8_t accessible;
	uint32_t used;
	uint32_t overflow;
	int64_t modified;
	uint32_t first_entry;
	uint32_t entries;
};

struct perfdata_entry {
	uint32_t length;
	uint32_t name_offset;
	uint32_t vector_length;
	char type;
	uint8_t flags;
	uint8_t units;
	uint8_t variability;
	uint32_t data_offset;
};

static uint32_t hash_of(const char *name)
{
	return (uint32_t)text_hash(name, strlen(name));
}

static int index_entries(struct perfdata *perfdata, const struct perfdata_header *header)
{
	size_t most = min64(header->entries, perfdata->size / sizeof(struct perfdata_entry));
	uint64_t at = header->first_entry;

	perfdata->list = calloc(most + 1, sizeof(*perfdata->list));
	if (!perfdata->list)
		return -ENOMEM;
	for (size_t i = 0; i < most && at + sizeof(struct perfdata_entry) <= perfdata->size; i++) {
		const char *start = perfdata->block + at;
		struct perfdata_entry entry;

		memcpy(&entry, start, sizeof(entry));

		bool is_string = entry.type == 'B' && entry.vector_length;
		uint64_t value_size = is_string ? entry.vector_length : WORD;

		/* The last entry may be half written. */
		if (at + entry.length > perfdata->size || entry.name_offset >= entry.data_offset ||
		    entry.data_offset + value_size > entry.length ||
		    !memchr(start + entry.name_offset, 0, entry.data_offset - entry.name_offset))
			break;
		if (is_string || (entry.type == 'J' && !entry.vector_length))
			perfdata->list[perfdata->count++] = (struct counter){
				.hash = hash_of(start + entry.name_offset),
				.name = at + entry.name_offset,
				.offset = at + entry.data_offset,
				.length = entry.vector_length,
			};
		at += entry.length;
	}
	return 0;
}

static bool copy(const struct perfdata *perfdata, void *to, size_t size)
{
	return perfdata->file >= 0 ? pread(perfdata->file, to, size, 0) == (ssize_t)size
				   : memory_read(perfdata->memory, perfdata->address, to, size);
}

int perfdata_refresh(struct perfdata *perfdata)
{
	struct perfdata_header header;

	if (perfdata->count && !copy(perfdata, perfdata->block, perfdata->size))
		return -EIO;
	if (perfdata->count)
		memcpy(&header, perfdata->block, sizeof(header));
	else if (!copy(perfdata, &header, sizeof(header)))
		return -EINVAL;
	if (memcmp(header.magic, MAGIC, sizeof(header.magic)) != 0 || !header.little_endian ||
	    header.major != MAJOR_VERSION || header.used < sizeof(header) ||
	    header.used > MAX_BLOCK_BYTES)
		return -EINVAL;
	perfdata->ready = header.accessible;
	if (perfdata->count && header.used == perfdata->size && header.entries == perfdata->entries)
		return 0;

	/* The JVM has added counters. */
	free(perfdata->block);
	free(perfdata->list);
	perfdata->list = NULL;
	perfdata->count = 0;
	perfdata->size = header.used;
	perfdata->entries = header.entries;
	perfdata->block = calloc(1, perfdata->size + 1);
	if (!perfdata->block)
		return -ENOMEM;
	return copy(perfdata, perfdata->block, perfdata->size) ? index_entries(perfdata, &header)
							       : -EINVAL;
}

void perfdata_free(struct perfdata *perfdata)
{
	free(perfdata->block);
	free(perfdata->list);
	close_fd(&perfdata->file);
	*perfdata = (struct perfdata){ .file = -1 };
}

static const struct counter *find(const struct perfdata *perfdata, const char *name)
{
	uint32_t hash = hash_of(name);

	for (const struct counter *counter = perfdata->list;
	     perfdata->count && counter < perfdata->list + perfdata->count; counter++)
		if (counter->hash == hash && !strcmp(perfdata->block + counter->name, name))
			return counter;
	return NULL;
}

uint64_t perfdata_address(const struct perfdata *perfdata, const char *name)
{
	const struct counter *counter = find(perfdata, name);

	return counter ? perfdata->address + counter->offset : 0;
}

int64_t perfdata_number(const struct perfdata *perfdata, const char *name)
{
	const struct counter *counter = find(perfdata, name);
	int64_t number = UNKNOWN;

	if (counter && !counter->length)
		memcpy(&number, perfdata->block + counter->offset, sizeof(number));
	return known_or(number, UNKNOWN);
}

int64_t perfdata_ticks_ns(const struct perfdata *perfdata, int64_t ticks)
{
	int64_t frequency = perfdata_number(perfdata, "sun.os.hrt.frequency");

	return frequency > 0 && frequency <= SECOND ? known_product(ticks, SECOND / frequency)
						    : UNKNOWN;
}

bool perfdata_text(const struct perfdata *perfdata, const char *name, char *to, size_t size)
{
	const struct counter *counter = find(perfdata, name);

	*to = 0;
	if (counter)
		text_copy(to, min64(size, counter->length + 1LL),
			  perfdata->block + counter->offset);
	return counter && counter->length;
}
