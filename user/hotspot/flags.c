// SPDX-License-Identifier: MIT
#include "user/hotspot/flags.h"

#include <errno.h>
#include <inttypes.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>

#include "model/number.h"
#include "user/util/text.h"

/* A debug build has about 2,000. */
#define MAX_FLAGS 16384
#define MAX_FLAG_BYTES 128
#define ORIGIN_MASK 15
#define WAS_ON_COMMAND_LINE (1U << 17)

/* In HotSpot's order. Up to JDK 11 a flag holds the name of its type, and later its number. */
static const struct {
	const char *name;
	size_t size;
} types[FLAG_TYPES] = {
	{ "bool", 1 },	   { "int", 4 },    { "uint", 4 },   { "intx", 8 },  { "uintx", 8 },
	{ "uint64_t", 8 }, { "size_t", 8 }, { "double", 8 }, { "ccstr", 8 }, { "ccstrlist", 8 },
};

struct flag_layout {
	int64_t size;
	int64_t name;
	int64_t address;
	int64_t type;
	int64_t bits;
};

/* 0 for a field that lies outside the flag. */
static uint64_t field(const char *flag, const struct flag_layout *layout, int64_t offset,
		      size_t size)
{
	uint64_t value = 0;

	if (known(offset) && offset <= layout->size - (int64_t)size)
		memcpy(&value, flag + offset, size);
	return value;
}

static enum flag_type type_of(struct memory *memory, const char *flag,
			      const struct flag_layout *layout)
{
	char name[16];
	enum flag_type type = 0;

	/* The name of the type used to be the first field. */
	if (layout->type)
		return min64(field(flag, layout, layout->type, 4), FLAG_TYPES);
	memory_string(memory, field(flag, layout, 0, WORD), name, sizeof(name));
	while (type < FLAG_TYPES && strcmp(name, types[type].name) != 0)
		type++;
	return type;
}

int flags_read(struct flags *flags, const struct vmstructs *vmstructs)
{
	struct memory *memory = vmstructs->memory;
	struct flag_layout layout = {
		.size = vmstructs_find(vmstructs, "JVMFlag|Flag"),
		.name = vmstructs_find(vmstructs, "JVMFlag::_name|Flag::_name"),
		.address = vmstructs_find(vmstructs, "JVMFlag::_addr|Flag::_addr"),
		.type = vmstructs_find(vmstructs, "JVMFlag::_type|Flag::_type"),
		.bits = vmstructs_find(vmstructs, "JVMFlag::_flags|Flag::_flags"),
	};
	uint64_t table = vmstructs_follow_static(vmstructs, "JVMFlag::flags|Flag::flags");
	int64_t count =
		vmstructs_static_number(vmstructs, "JVMFlag::numFlags|Flag::numFlags", WORD);

	*flags = (struct flags){ .memory = memory };
	if (count <= 0 || count > MAX_FLAGS || layout.size <= 0 || layout.size > MAX_FLAG_BYTES)
		return -EINVAL;

	char *raw = malloc(count * layout.size);
	struct page_cache cache;
	int error = 0;

	flags->list = malloc(count * sizeof(*flags->list));
	if (!raw || !flags->list)
		error = -ENOMEM;
	else if (!memory_read(memory, table, raw, count * layout.size))
		error = -EFAULT;
	memory_cache_begin(memory, &cache);
	for (int64_t i = 0; !error && i < count; i++) {
		const char *from = raw + i * layout.size;
		struct flag *flag = &flags->list[flags->count];
		char name[FLAG_NAME_BYTES];

		flag->name = field(from, &layout, layout.name, WORD);
		memory_string(memory, flag->name, name, sizeof(name));
		flag->name_hash = text_hash(name, strlen(name));
		flag->address = field(from, &layout, layout.address, WORD);
		flag->bits = field(from, &layout, layout.bits, 4);
		flag->type = type_of(memory, from, &layout);
		flags->count += name[0] && flag->type < FLAG_TYPES;
	}
	free(raw);
	return memory_cache_end(memory) ? error : -ESRCH;
}

void flags_free(struct flags *flags)
{
	free(flags->list);
	*flags = (struct flags){ 0 };
}

static const struct flag *find(const struct flags *flags, const char *name)
{
	uint64_t hash = text_hash(name, strlen(name));

	for (size_t i = 0; i < flags->count; i++)
		if (flags->list[i].name_hash == hash)
			return &flags->list[i];
	return NULL;
}

static bool is_string(const struct flag *flag)
{
	return flag->type == FLAG_STRING || flag->type == FLAG_STRING_LIST;
}

int64_t flags_number(const struct flags *flags, const char *name)
{
	const struct flag *flag = find(flags, name);

	if (!flag || flag->type == FLAG_DOUBLE || is_string(flag))
		return UNKNOWN;

	int64_t value = memory_number(flags->memory, flag->address, types[flag->type].size);

	return flag->type == FLAG_INT && value > INT32_MAX ? UNKNOWN : plausible(value);
}

void flags_string(const struct flags *flags, const char *name, char *to, size_t size)
{
	const struct flag *flag = find(flags, name);
	uint64_t text = flag && is_string(flag) ? memory_pointer(flags->memory, flag->address) : 0;

	memory_string(flags->memory, text, to, size);
}

void flags_describe(const struct flags *flags, const struct flag *flag, struct setting *setting)
{
	union {
		uint64_t bits;
		int64_t whole;
		int32_t narrow;
		double real;
	} value = { 0 };
	uint32_t origin = flag->bits & ORIGIN_MASK;
	char *to = setting->value;
	size_t size = sizeof(setting->value);

	*setting = (struct setting){
		.is_text = is_string(flag),
		.origin = origin < FLAG_ORIGINS ? origin : FROM_INTERNAL,
	};
	memory_string(flags->memory, flag->name, setting->name, sizeof(setting->name));
	/* The JVM calls a flag ergonomic once it has rounded what it was given. */
	if (flag->bits & WAS_ON_COMMAND_LINE && origin == FROM_ERGONOMICS)
		setting->origin = FROM_COMMAND_LINE;
	if (!memory_read(flags->memory, flag->address, &value, types[flag->type].size))
		return;
	if (setting->is_text)
		memory_string(flags->memory, value.bits, to, size);
	else if (flag->type == FLAG_BOOL)
		snprintf(to, size, "%s", value.bits ? "true" : "false");
	else if (flag->type == FLAG_DOUBLE)
		snprintf(to, size, "%g", value.real);
	else if (flag->type == FLAG_INT || flag->type == FLAG_INTX)
		snprintf(to, size, "%" PRId64, flag->type == FLAG_INT ? value.narrow : value.whole);
	else
		snprintf(to, size, "%" PRIu64, value.bits);
}

bool flags_is_changed(const struct flag *flag)
{
	return flag->bits & ORIGIN_MASK;
}
