// SPDX-License-Identifier: MIT
#include "user/tracer/class_reader.h"

#include <string.h>

#include "user/hotspot/klass.h"
#include "user/tracer/symbol_cache.h"

#define MOST_KLASS_BYTES 640
/* A class file has at most 65,535 fields and constants. */
#define MOST_FIELDS 65535
#define MOST_TABLE_BYTES (32LL * MOST_FIELDS)
#define BLOCK_BYTES (64 * KB)
/* Enough for two million classes. */
#define MOST_ALLOCATED_BYTES GB

struct field_symbols {
	uint64_t name;
	uint64_t signature;
};

struct class_reader {
	const struct vmstructs *vmstructs;
	struct memory *memory;
	struct java_classes *classes;
	char *block;
	size_t block_left;
	int64_t allocated;
	struct {
		int64_t size, layout, name, super, mirror, next, loader_data, pool, field_table;
		int64_t interfaces, static_words, vtable_length, itable_length, oop_map_count;
	} at;
	int64_t pool_bytes;
	uint64_t vm_symbols;
	struct symbol_cache *symbols;
	/* Of one batch */
	ARRAY(char) bytes;
	ARRAY(struct oop_map) oop_maps;
	ARRAY(uint64_t) interfaces;
	ARRAY(struct declared_field) fields;
	ARRAY(struct field_symbols) field_symbols; /* at first, their indexes */
};

static bool locate(struct class_reader *reader)
{
	const struct vmstructs *vmstructs = reader->vmstructs;
	int64_t size = vmstructs_find(vmstructs, "InstanceKlass");
	const struct {
		int64_t *offset;
		const char *names;
	} members[] = {
		{ &reader->at.layout, "Klass::_layout_helper" },
		{ &reader->at.name, "Klass::_name" },
		{ &reader->at.super, "Klass::_super" },
		{ &reader->at.mirror, "Klass::_java_mirror" },
		{ &reader->at.next, "Klass::_next_sibling" },
		{ &reader->at.loader_data,
		  "Klass::_class_loader_data|InstanceKlass::_class_loader_data" },
		{ &reader->at.pool, "InstanceKlass::_constants" },
		{ &reader->at.field_table, KLASS_FIELD_TABLE },
		{ &reader->at.interfaces, "InstanceKlass::_local_interfaces" },
		{ &reader->at.static_words, "InstanceKlass::_static_field_size" },
		{ &reader->at.vtable_length, "Klass::_vtable_len|InstanceKlass::_vtable_len" },
		{ &reader->at.itable_length, "InstanceKlass::_itable_len" },
		{ &reader->at.oop_map_count, "InstanceKlass::_nonstatic_oop_map_size" },
		{ &reader->pool_bytes, "ConstantPool" },
	};

	for (size_t i = 0; i < COUNT(members); i++) {
		*members[i].offset = vmstructs_find(vmstructs, members[i].names);
		if (!known(*members[i].offset) || *members[i].offset > size - WORD)
			return false;
	}
	/* JDK 8 does not export the link, which follows that to the sibling. */
	reader->at.next =
		known_or(vmstructs_find(vmstructs, "Klass::_next_link"), reader->at.next + WORD);
	reader->at.size = round_up(size, WORD);
	reader->vm_symbols = known_or(
		vmstructs_find(vmstructs, "Symbol::_vm_symbols[0]|vmSymbols::_symbols[0]"), 0);
	return size <= MOST_KLASS_BYTES && reader->at.next <= size - WORD;
}

int class_reader_open(struct class_reader **opened, const struct jvm *jvm,
		      struct java_classes *classes)
{
	struct class_reader *reader = *opened = calloc(1, sizeof(*reader));

	if (!reader)
		return -ENOMEM;
	*reader = (struct class_reader){ &jvm->vmstructs, jvm->memory, classes };
	return locate(reader) ? 0 : -ENOTSUP;
}

void class_reader_forget_symbols(struct class_reader *reader)
{
	symbol_cache_close(reader->symbols);
	reader->symbols = NULL;
}

void class_reader_close(struct class_reader *reader)
{
	if (!reader)
		return;
	class_reader_forget_symbols(reader);
	free(reader->bytes.items);
	free(reader->oop_maps.items);
	free(reader->interfaces.items);
	free(reader->fields.items);
	free(reader->field_symbols.items);
	free(reader);
}

static char *add_block(struct class_reader *reader, size_t bytes)
{
	struct java_classes *classes = reader->classes;

	reader->allocated += (int64_t)bytes;
	if (reader->allocated > MOST_ALLOCATED_BYTES ||
	    !ARRAY_RESERVE(&classes->blocks, classes->blocks.count + 1))
		return NULL;

	char *block = calloc(1, bytes);

	if (block)
		classes->blocks.items[classes->blocks.count++] = block;
	return block;
}

void *class_reader_allocate(struct class_reader *reader, size_t bytes)
{
	bytes = round_up((int64_t)bytes, WORD);
	if (bytes > BLOCK_BYTES / 16)
		return add_block(reader, bytes);
	if (!reader->block || bytes > reader->block_left) {
		reader->block = add_block(reader, BLOCK_BYTES);
		reader->block_left = BLOCK_BYTES;
	}
	return reader->block ? reader->block + (reader->block_left -= bytes) : NULL;
}

char *class_reader_keep(struct class_reader *reader, const char *text)
{
	size_t size = strlen(text) + 1;
	char *kept = class_reader_allocate(reader, size);

	return kept ? memcpy(kept, text, size) : NULL;
}

static uint64_t number_at(const void *bytes, int64_t offset, size_t size)
{
	uint64_t number = 0;

	memcpy(&number, (const char *)bytes + offset, size);
	return number;
}

static void parse_header(const struct class_reader *reader, uint64_t klass, const void *copy,
			 struct klass_header *header)
{
	*header = (struct klass_header){
		.address = klass,
		.identity = { number_at(copy, reader->at.name, WORD),
			      number_at(copy, reader->at.super, WORD),
			      (int32_t)number_at(copy, reader->at.layout, 4) },
		.mirror = number_at(copy, reader->at.mirror, WORD),
		.loader_data = number_at(copy, reader->at.loader_data, WORD),
		.next = number_at(copy, reader->at.next, WORD),
	};
	if (header->identity.layout <= 0)
		return;
	header->identity.static_words = number_at(copy, reader->at.static_words, 4);
	header->pool = number_at(copy, reader->at.pool, WORD);
	header->field_table = number_at(copy, reader->at.field_table, WORD);
	header->interfaces = number_at(copy, reader->at.interfaces, WORD);
	header->oop_map_count = number_at(copy, reader->at.oop_map_count, 4);
	header->oop_maps = klass + reader->at.size +
			   WORD * (number_at(copy, reader->at.vtable_length, 4) +
				   number_at(copy, reader->at.itable_length, 4));
}

bool class_reader_header(const struct class_reader *reader, uint64_t klass,
			 struct klass_header *header)
{
	char copy[MOST_KLASS_BYTES];
	size_t size = reader->at.size;
	size_t in_page = min64(reader->at.size, CACHED_PAGE_BYTES - klass % CACHED_PAGE_BYTES);

	if (!memory_read(reader->memory, klass, copy, in_page))
		return false;
	/* An array's Klass is smaller, and the next page may not exist. */
	if (in_page < size &&
	    !memory_read(reader->memory, klass + in_page, copy + in_page, size - in_page))
		memset(copy + in_page, 0, size - in_page);
	parse_header(reader, klass, copy, header);
	return true;
}

void class_reader_headers(const struct class_reader *reader, const uint64_t *klasses, size_t count,
			  struct klass_header *headers)
{
	uint64_t copies[CLASS_BATCH * MOST_KLASS_BYTES / WORD];

	memory_gather(reader->memory, klasses, 0, reader->at.size, copies, count);
	for (size_t i = 0; i < count; i++) {
		parse_header(reader, klasses[i], copies + i * (reader->at.size / WORD),
			     &headers[i]);
		if (!headers[i].identity.name)
			class_reader_header(reader, klasses[i], &headers[i]);
	}
}

static char *field_name(struct class_reader *reader, uint64_t symbol)
{
	char **note = symbol_cache_note(reader->symbols, symbol);
	char text[CLASS_NAME_BYTES];

	if (note && *note)
		return *note;
	symbol_cache_text(reader->symbols, symbol, text, sizeof(text));

	char *kept = class_reader_keep(reader, text);

	if (note)
		*note = kept;
	return kept;
}

/* 0 if that is no signature. */
static enum java_type field_type(const struct class_reader *reader, uint64_t signature)
{
	static const uint8_t types[UINT8_MAX + 1] = {
		['Z'] = JAVA_BOOLEAN,	['C'] = JAVA_CHAR, ['F'] = JAVA_FLOAT,
		['D'] = JAVA_DOUBLE,	['B'] = JAVA_BYTE, ['S'] = JAVA_SHORT,
		['I'] = JAVA_INT,	['J'] = JAVA_LONG, ['L'] = JAVA_REFERENCE,
		['['] = JAVA_REFERENCE,
	};
	char text[2];

	symbol_cache_text(reader->symbols, signature, text, sizeof(text));
	return types[(uint8_t)*text];
}

/* A batch of classes */

struct class_batch {
	const struct klass_header *headers;
	struct class_description *descriptions;
	size_t count;
	size_t first_fields[CLASS_BATCH];
	/* One piece of memory for each class */
	struct iovec local[CLASS_BATCH];
	struct iovec remote[CLASS_BATCH];
};

static size_t bytes_of_pieces(const struct class_batch *batch)
{
	size_t bytes = 1;

	for (size_t i = 0; i < batch->count; i++)
		bytes += batch->remote[i].iov_len;
	return bytes;
}

static void read_pieces(const struct class_reader *reader, struct class_batch *batch, void *to)
{
	for (size_t i = 0, at = 0; i < batch->count; at += batch->remote[i++].iov_len)
		batch->local[i] = (struct iovec){ (char *)to + at, batch->remote[i].iov_len };
	memory_read_pieces(reader->memory, batch->local, batch->remote, batch->count);
	for (size_t i = 0; i < batch->count; i++)
		if (batch->local[i].iov_len != batch->remote[i].iov_len)
			batch->descriptions[i].is_read = false;
}

static void want_piece(struct class_batch *batch, size_t index, uint64_t address, int64_t bytes)
{
	if (bytes > MOST_TABLE_BYTES)
		batch->descriptions[index].is_read = false;
	batch->remote[index] =
		(struct iovec){ (void *)address, batch->descriptions[index].is_read ? bytes : 0 };
}

static int read_oop_maps(struct class_reader *reader, struct class_batch *batch)
{
	for (size_t i = 0; i < batch->count; i++)
		want_piece(batch, i, batch->headers[i].oop_maps,
			   (int64_t)(batch->headers[i].oop_map_count * sizeof(struct oop_map)));
	if (!ARRAY_RESERVE(&reader->oop_maps, bytes_of_pieces(batch) / sizeof(struct oop_map) + 1))
		return -ENOMEM;
	read_pieces(reader, batch, reader->oop_maps.items);
	for (size_t i = 0; i < batch->count; i++)
		batch->descriptions[i].oop_maps = batch->local[i].iov_base;
	return 0;
}

static int read_interfaces(struct class_reader *reader, struct class_batch *batch)
{
	uint64_t lengths[CLASS_BATCH];

	for (size_t i = 0; i < batch->count; i++)
		lengths[i] = batch->headers[i].interfaces;
	memory_gather(reader->memory, lengths, 0, 4, lengths, batch->count);
	for (size_t i = 0; i < batch->count; i++)
		want_piece(batch, i, batch->headers[i].interfaces + WORD,
			   (int64_t)lengths[i] * WORD);
	if (!ARRAY_RESERVE(&reader->interfaces, bytes_of_pieces(batch) / WORD + 1))
		return -ENOMEM;
	read_pieces(reader, batch, reader->interfaces.items);
	for (size_t i = 0; i < batch->count; i++) {
		batch->descriptions[i].interfaces = batch->local[i].iov_base;
		batch->descriptions[i].interface_count = batch->local[i].iov_len / WORD;
	}
	return 0;
}

static int parse_fields(struct class_reader *reader, const struct iovec *copy)
{
	struct field_table table =
		klass_field_table(reader->vmstructs, copy->iov_base, copy->iov_len);

	for (struct field_record record; klass_next_field(&table, &record);) {
		struct declared_field *field = ARRAY_APPEND(&reader->fields);
		struct field_symbols *symbols = ARRAY_APPEND(&reader->field_symbols);

		if (!field || !symbols)
			return -ENOMEM;
		*field = (struct declared_field){ .offset = record.offset,
						  .is_static = record.is_static,
						  .is_injected = record.is_injected };
		*symbols = (struct field_symbols){ record.name, record.signature };
	}
	return 0;
}

static int read_field_tables(struct class_reader *reader, struct class_batch *batch)
{
	uint64_t lengths[CLASS_BATCH];
	int error = 0;

	for (size_t i = 0; i < batch->count; i++)
		lengths[i] = batch->headers[i].field_table;
	memory_gather(reader->memory, lengths, 0, 4, lengths, batch->count);
	for (size_t i = 0; i < batch->count; i++)
		want_piece(batch, i, batch->headers[i].field_table + FIELD_TABLE_OFFSET,
			   klass_field_table_bytes(reader->vmstructs, (int64_t)lengths[i]));
	if (!ARRAY_RESERVE(&reader->bytes, bytes_of_pieces(batch)))
		return -ENOMEM;
	read_pieces(reader, batch, reader->bytes.items);
	reader->fields.count = reader->field_symbols.count = 0;
	for (size_t i = 0; i < batch->count && !error; i++) {
		batch->first_fields[i] = reader->fields.count;
		error = parse_fields(reader, &batch->local[i]);
		batch->descriptions[i].field_count = reader->fields.count - batch->first_fields[i];
	}
	return error;
}

/* Asks for the part of a class's constant pool that its fields use, and returns its first index. */
static int64_t want_constants(const struct class_reader *reader, struct class_batch *batch,
			      size_t index)
{
	int64_t low = INT64_MAX;
	int64_t high = 0;

	for (size_t i = 0; i < batch->descriptions[index].field_count; i++) {
		size_t at = batch->first_fields[index] + i;
		const struct field_symbols *symbols = &reader->field_symbols.items[at];

		if (reader->fields.items[at].is_injected)
			continue;
		low = min64(low, min64((int64_t)symbols->name, (int64_t)symbols->signature));
		high = max64(high, max64((int64_t)symbols->name, (int64_t)symbols->signature) + 1);
	}
	low = min64(low, high);
	want_piece(batch, index, batch->headers[index].pool + reader->pool_bytes + low * WORD,
		   (high - low) * WORD);
	return low;
}

static uint64_t symbol_of(const struct class_reader *reader, const struct declared_field *field,
			  uint64_t index, const struct iovec *constants, int64_t first)
{
	if (field->is_injected)
		return memory_pointer(reader->memory, reader->vm_symbols + index * WORD);
	/* Up to JDK 8, the lowest bit is a tag. */
	return number_at(constants->iov_base, ((int64_t)index - first) * WORD, WORD) & ~1ULL;
}

static int read_names(struct class_reader *reader, struct class_batch *batch)
{
	int64_t firsts[CLASS_BATCH] = { 0 };

	for (size_t i = 0; i < batch->count; i++)
		firsts[i] = want_constants(reader, batch, i);
	if (!ARRAY_RESERVE(&reader->bytes, bytes_of_pieces(batch)))
		return -ENOMEM;
	read_pieces(reader, batch, reader->bytes.items);
	symbol_cache_begin(reader->symbols);
	for (size_t i = 0; i < batch->count; i++) {
		if (!batch->descriptions[i].is_read)
			batch->descriptions[i].field_count = 0;
		symbol_cache_want(reader->symbols, batch->headers[i].identity.name);
		for (size_t j = 0; j < batch->descriptions[i].field_count; j++) {
			size_t at = batch->first_fields[i] + j;
			const struct declared_field *field = &reader->fields.items[at];
			struct field_symbols *symbols = &reader->field_symbols.items[at];

			*symbols = (struct field_symbols){
				symbol_of(reader, field, symbols->name, &batch->local[i],
					  firsts[i]),
				symbol_of(reader, field, symbols->signature, &batch->local[i],
					  firsts[i]),
			};
			symbol_cache_want(reader->symbols, symbols->name);
			symbol_cache_want(reader->symbols, symbols->signature);
		}
	}
	symbol_cache_read(reader->symbols);
	return 0;
}

static int name_class(struct class_reader *reader, struct class_batch *batch, size_t index)
{
	struct class_description *description = &batch->descriptions[index];
	char raw[CLASS_NAME_BYTES];

	symbol_cache_text(reader->symbols, batch->headers[index].identity.name, raw, sizeof(raw));
	klass_spell_text(raw, description->name, sizeof(description->name));
	description->is_read &= *description->name != 0;
	for (size_t i = 0; i < description->field_count && description->is_read; i++) {
		size_t at = batch->first_fields[index] + i;
		struct declared_field *field = &reader->fields.items[at];

		field->type = field_type(reader, reader->field_symbols.items[at].signature);
		field->name = field_name(reader, reader->field_symbols.items[at].name);
		if (!field->name)
			return -ENOMEM;
		description->is_read = field->type && *field->name;
		description->fields = field - i;
	}
	return 0;
}

/* From JDK 10 the handle is in the constant pool's cache. */
static void read_resolved_references(const struct class_reader *reader, struct class_batch *batch)
{
	const struct vmstructs *vmstructs = reader->vmstructs;
	int64_t offset = vmstructs_find(vmstructs, "ConstantPool::_resolved_references");
	uint64_t words[CLASS_BATCH];

	for (size_t i = 0; i < batch->count; i++)
		words[i] = batch->headers[i].pool;
	if (!known(offset)) {
		memory_gather(reader->memory, words,
			      vmstructs_find(vmstructs, "ConstantPool::_cache"), WORD, words,
			      batch->count);
		offset = vmstructs_find(vmstructs, "ConstantPoolCache::_resolved_references");
	}
	memory_gather(reader->memory, words, offset, WORD, words, batch->count);
	for (size_t i = 0; i < batch->count; i++)
		batch->descriptions[i].resolved_references = words[i];
}

int class_reader_describe(struct class_reader *reader, const struct klass_header *headers,
			  size_t count, struct class_description *descriptions)
{
	struct class_batch batch = { headers, descriptions, count };

	reader->symbols = reader->symbols ?: symbol_cache_open(reader->vmstructs);
	if (!reader->symbols)
		return -ENOMEM;
	for (size_t i = 0; i < count; i++)
		descriptions[i] = (struct class_description){ .is_read = true };
	read_resolved_references(reader, &batch);

	int error = read_oop_maps(reader, &batch);

	if (!error)
		error = read_interfaces(reader, &batch);
	if (!error)
		error = read_field_tables(reader, &batch);
	if (!error)
		error = read_names(reader, &batch);
	for (size_t i = 0; i < count && !error; i++)
		error = name_class(reader, &batch, i);
	return error;
}
