// SPDX-License-Identifier: MIT
#include "user/jvm/counters.h"

#include <errno.h>
#include <stdlib.h>
#include <string.h>

#include "model/number.h"

#define MAGIC "\xca\xfe\xc0\xc0"
#define MAJOR_VERSION 2
/* The upper end of -XX:PerfDataMemorySize. */
#define MAX_BLOCK_BYTES (2 * MB)

struct header {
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

struct entry {
	uint32_t length;
	uint32_t name_offset;
	uint32_t vector_length;
	char type;
	uint8_t flags;
	uint8_t units;
	uint8_t variability;
	uint32_t data_offset;
};

static int index_entries(struct counters *counters, const struct header *header)
{
	size_t most = min64(header->entries, counters->size / sizeof(struct entry));
	uint64_t at = header->first_entry;

	counters->list = calloc(most + 1, sizeof(*counters->list));
	if (!counters->list)
		return -ENOMEM;
	for (size_t i = 0; i < most && at + sizeof(struct entry) <= counters->size; i++) {
		const char *start = counters->block + at;
		struct entry entry;

		memcpy(&entry, start, sizeof(entry));

		bool is_string = entry.type == 'B' && entry.vector_length;
		uint64_t value_size = is_string ? entry.vector_length : WORD;

		/* The last entry may be half written. */
		if (at + entry.length > counters->size || entry.name_offset >= entry.data_offset ||
		    entry.data_offset + value_size > entry.length ||
		    !memchr(start + entry.name_offset, 0, entry.data_offset - entry.name_offset))
			break;
		if (is_string || (entry.type == 'J' && !entry.vector_length))
			counters->list[counters->count++] = (struct counter){
				.name = start + entry.name_offset,
				.offset = at + entry.data_offset,
				.length = entry.vector_length,
			};
		at += entry.length;
	}
	return 0;
}

int counters_read(struct counters *counters, const struct structs *structs)
{
	uint64_t address = structs_follow_static(structs, "PerfMemory::_start");
	struct header header;

	*counters = (struct counters){ .address = address };
	if (!process_read(structs->process, address, &header, sizeof(header)) ||
	    memcmp(header.magic, MAGIC, sizeof(header.magic)) != 0 ||
	    header.major != MAJOR_VERSION || header.used < sizeof(header) ||
	    header.used > MAX_BLOCK_BYTES)
		return 0;
	counters->size = header.used;
	counters->block = malloc(counters->size);
	if (!counters->block)
		return -ENOMEM;
	if (!process_read(structs->process, address, counters->block, counters->size))
		return -EFAULT;
	return index_entries(counters, &header);
}

void counters_free(struct counters *counters)
{
	free(counters->block);
	free(counters->list);
	*counters = (struct counters){ 0 };
}

uint64_t counters_address(const struct counters *counters, const char *name)
{
	for (size_t i = 0; i < counters->count; i++)
		if (!strcmp(counters->list[i].name, name))
			return counters->address + counters->list[i].offset;
	return 0;
}
