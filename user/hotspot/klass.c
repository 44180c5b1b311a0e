// SPDX-License-Identifier: MIT
#include "user/hotspot/klass.h"

#include <stdio.h>
#include <string.h>

#include "model/number.h"

#define MAX_ANCESTORS 64
/* Only the JDK's own classes are searched, whose tables are far smaller. */
#define FIELD_TABLE_BYTES 4096
#define ARRAY_DATA_OFFSET 4
/* Field flags that add a number to the field's record: initial value, signature, group. */
#define FIELD_EXTRAS 0x15

void klass_symbol(const struct vmstructs *vmstructs, uint64_t symbol, char *to, size_t size)
{
	int64_t length =
		min64(vmstructs_number(vmstructs, symbol, "Symbol::_length", 2), (int64_t)size - 1);

	if (length <= 0 ||
	    !memory_read(vmstructs->memory, vmstructs_member(vmstructs, symbol, "Symbol::_body"),
			 to, length))
		length = 0;
	to[length] = 0;
}

uint64_t klass_constant(const struct vmstructs *vmstructs, uint64_t pool, int64_t index)
{
	uint64_t slot = pool + vmstructs_find(vmstructs, "ConstantPool") + index * WORD;

	/* Up to JDK 8, the lowest bit is a tag. */
	return pool && known(index) ? memory_pointer(vmstructs->memory, slot) & ~1ULL : 0;
}

void klass_spell(const struct vmstructs *vmstructs, uint64_t symbol, char *to, size_t size)
{
	static const char *const primitives[UINT8_MAX + 1] = {
		['B'] = "byte", ['C'] = "char", ['D'] = "double", ['F'] = "float",
		['I'] = "int",	['J'] = "long", ['S'] = "short",  ['Z'] = "boolean"
	};
	char raw[CLASS_NAME_BYTES];

	klass_symbol(vmstructs, symbol, raw, sizeof(raw));

	size_t dimensions = strspn(raw, "[");
	char *element = raw + dimensions;
	const char *primitive = dimensions ? primitives[(uint8_t)*element] : NULL;

	if (dimensions && *element == 'L')
		element++;
	element[strcspn(element, ";")] = 0;
	for (char *slash = element; (slash = strchr(slash, '/'));)
		*slash = '.';
	/* A hidden class's name ends in its address. */
	if (strstr(element, "+0x"))
		*strstr(element, "+0x") = '/';

	size_t length = snprintf(to, size, "%s", primitive ? primitive : element);

	for (; dimensions && length + 2 < size; dimensions--, length += 2)
		memcpy(to + length, "[]", 3);
}

void klass_name(const struct vmstructs *vmstructs, uint64_t class, char *to, size_t size)
{
	klass_spell(vmstructs, vmstructs_follow(vmstructs, class, "Klass::_name"), to, size);
}

uint64_t klass_ancestor(const struct vmstructs *vmstructs, uint64_t class, const char *name)
{
	char found[CLASS_NAME_BYTES];

	for (int depth = 0; class && depth < MAX_ANCESTORS; depth++) {
		klass_name(vmstructs, class, found, sizeof(found));
		if (!strcmp(found, name))
			return class;
		class = vmstructs_follow(vmstructs, class, "Klass::_super");
	}
	return 0;
}

int64_t unsigned5_next(struct unsigned5 *stream)
{
	uint32_t sum = 0;

	for (int i = 0; stream->at < stream->end; i++) {
		uint32_t byte = *stream->at++;

		sum += (byte - stream->bias) << 6 * i;
		if (byte < 192 || i == 4)
			return sum;
	}
	return UNKNOWN;
}

static bool is_named(const struct vmstructs *vmstructs, uint64_t pool, int64_t index,
		     const char *name)
{
	char found[64];

	klass_symbol(vmstructs, klass_constant(vmstructs, pool, index), found, sizeof(found));
	return !strcmp(found, name);
}

/* Two counts, then for each field: name, signature, offset, access, flags, extras. */
static int64_t search_stream(const struct vmstructs *vmstructs, uint64_t pool,
			     struct unsigned5 stream, const char *name)
{
	int64_t count = unsigned5_next(&stream);

	unsigned5_next(&stream);
	for (; count > 0 && stream.at < stream.end; count--) {
		int64_t record[5];

		for (size_t i = 0; i < COUNT(record); i++)
			record[i] = unsigned5_next(&stream);
		if (is_named(vmstructs, pool, record[0], name))
			return record[2];
		for (int extras = __builtin_popcount(record[4] & FIELD_EXTRAS); extras; extras--)
			unsigned5_next(&stream);
	}
	return UNKNOWN;
}

int64_t klass_field(const struct vmstructs *vmstructs, uint64_t class, const char *name)
{
	struct memory *memory = vmstructs->memory;
	uint64_t pool = vmstructs_follow(vmstructs, class, "InstanceKlass::_constants");
	uint64_t table = vmstructs_follow(
		vmstructs, class, "InstanceKlass::_fieldinfo_stream|InstanceKlass::_fields");
	uint64_t count_at = vmstructs_member(vmstructs, class, "InstanceKlass::_java_fields_count");
	union {
		uint8_t stream[FIELD_TABLE_BYTES];
		struct {
			uint16_t access, name, signature, initial, low, high;
		} records[FIELD_TABLE_BYTES / 12];
	} fields;
	int64_t size = min64(count_at ? memory_number(memory, count_at, 2) * 12
				      : memory_number(memory, table, 4),
			     sizeof(fields.records));

	if (size <= 0 || !memory_read(memory, table + ARRAY_DATA_OFFSET, &fields, size))
		return UNKNOWN;
	if (!count_at)
		return search_stream(vmstructs, pool,
				     (struct unsigned5){ fields.stream, fields.stream + size, 1 },
				     name);
	for (int64_t i = 0; i < size / 12; i++)
		if (is_named(vmstructs, pool, fields.records[i].name, name))
			return ((int64_t)fields.records[i].high << 16 | fields.records[i].low) >> 2;
	return UNKNOWN;
}
