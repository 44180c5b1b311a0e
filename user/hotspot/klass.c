// SPDX-License-Identifier: MIT
#include "user/hotspot/klass.h"

#include <stdio.h>
#include <string.h>

#include "model/number.h"
#include "model/text.h"

#define MAX_ANCESTORS 64
/* Only the JDK's own classes are searched, whose tables are far smaller. */
#define FIELD_TABLE_BYTES 4096
#define ACCESS_STATIC 0x8
/* Up to JDK 20, among the access flags. */
#define ACCESS_INJECTED 0x400
#define ACCESS_GENERIC 0x800
#define FIELD_INJECTED 0x2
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

void klass_spell_text(const char *internal, char *to, size_t size)
{
	static const char *const primitives[UINT8_MAX + 1] = {
		['B'] = "byte", ['C'] = "char", ['D'] = "double", ['F'] = "float",
		['I'] = "int",	['J'] = "long", ['S'] = "short",  ['Z'] = "boolean"
	};
	char raw[CLASS_NAME_BYTES];

	TEXT_COPY(raw, internal);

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

void klass_spell(const struct vmstructs *vmstructs, uint64_t symbol, char *to, size_t size)
{
	char raw[CLASS_NAME_BYTES];

	klass_symbol(vmstructs, symbol, raw, sizeof(raw));
	klass_spell_text(raw, to, size);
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

static bool has_field_stream(const struct vmstructs *vmstructs)
{
	return known(vmstructs_find(vmstructs, "InstanceKlass::_fieldinfo_stream"));
}

int64_t klass_field_table_bytes(const struct vmstructs *vmstructs, int64_t length)
{
	return known_product(length, has_field_stream(vmstructs) ? 1 : 2);
}

struct field_table klass_field_table(const struct vmstructs *vmstructs, const void *bytes,
				     size_t size)
{
	struct field_table table = { { bytes, (const uint8_t *)bytes + size, 1 }, UNKNOWN };

	/* The counts of declared and of injected fields. */
	if (has_field_stream(vmstructs)) {
		table.left = known_or(unsigned5_next(&table.rest), 0);
		table.left += known_or(unsigned5_next(&table.rest), 0);
	}
	return table;
}

static bool next_in_stream(struct field_table *table, struct field_record *field)
{
	enum {
		NAME,
		SIGNATURE,
		OFFSET,
		ACCESS,
		FLAGS,
		NUMBERS
	};
	int64_t record[NUMBERS];

	for (int i = 0; i < NUMBERS; i++)
		record[i] = unsigned5_next(&table->rest);
	if (!table->left || !known(record[FLAGS]))
		return false;
	for (int extras = __builtin_popcount(record[FLAGS] & FIELD_EXTRAS); extras; extras--)
		unsigned5_next(&table->rest);
	table->left--;
	*field = (struct field_record){ record[NAME], record[SIGNATURE], record[OFFSET],
					record[ACCESS] & ACCESS_STATIC,
					record[FLAGS] & FIELD_INJECTED };
	return true;
}

static bool next_in_array(struct unsigned5 *rest, struct field_record *field)
{
	struct {
		uint16_t access, name, signature, initial, low, high;
	} record;

	if (rest->end - rest->at < (int)sizeof(record))
		return false;
	memcpy(&record, rest->at, sizeof(record));
	rest->at += sizeof(record);
	/* The indexes of generic signatures follow the last record. */
	if (record.access & ACCESS_GENERIC)
		rest->end -= sizeof(uint16_t);
	*field = (struct field_record){ record.name, record.signature,
					((uint32_t)record.high << 16 | record.low) >> 2,
					record.access & ACCESS_STATIC,
					record.access & ACCESS_INJECTED };
	return true;
}

bool klass_next_field(struct field_table *table, struct field_record *field)
{
	return known(table->left) ? next_in_stream(table, field)
				  : next_in_array(&table->rest, field);
}

int64_t klass_field(const struct vmstructs *vmstructs, uint64_t class, const char *name)
{
	struct memory *memory = vmstructs->memory;
	uint64_t pool = vmstructs_follow(vmstructs, class, "InstanceKlass::_constants");
	uint64_t array = vmstructs_follow(vmstructs, class, KLASS_FIELD_TABLE);
	char bytes[FIELD_TABLE_BYTES];
	int64_t size = min64(klass_field_table_bytes(vmstructs, memory_number(memory, array, 4)),
			     sizeof(bytes));
	struct field_record field;

	if (size <= 0 || !memory_read(memory, array + FIELD_TABLE_OFFSET, bytes, size))
		return UNKNOWN;
	for (struct field_table table = klass_field_table(vmstructs, bytes, size);
	     klass_next_field(&table, &field);)
		if (!field.is_injected && is_named(vmstructs, pool, field.name, name))
			return field.offset;
	return UNKNOWN;
}
