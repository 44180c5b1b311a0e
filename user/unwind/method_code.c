// SPDX-License-Identifier: MIT
#include "user/unwind/method_code.h"

#include <stdlib.h>

#include "user/unwind/methods.h"

#define ACC_STATIC 8
#define MOST_U2 65536
#define TAGS_OFFSET 4

/* ConstMethod's flags, for the tables at its end. */
#define HAS_CHECKED_EXCEPTIONS 0x2
#define HAS_EXCEPTION_TABLE 0x8
#define HAS_GENERIC_SIGNATURE 0x10
#define HAS_METHOD_PARAMETERS 0x20
#define HAS_ANNOTATIONS 0x780 /* each of four kinds has a pointer */

/* The constants of primitive type that an ldc loads. One of a reference type is rewritten. */
enum {
	TAG_INTEGER = 3,
	TAG_FLOAT = 4,
	TAG_DYNAMIC = 17,
	TAG_DYNAMIC_IN_ERROR = 106,
};

struct method_reader {
	const struct vmstructs *vmstructs;
	uint64_t pool;
	uint64_t cache;
	uint8_t bytes[MOST_U2];
	struct exception_handler handlers[MOST_U2];
	char own_descriptor[MOST_U2];
	char descriptor[MOST_U2];
};

/* JDK 21 and 22 move each kind of entry from the constant pool cache to an array of its own. */
struct entry_table {
	const char *array;
	const char *first;
	const char *type;
	const char *pool_index;
};

#define ENTRY_TABLE(array, type)                                                                   \
	{                                                                                          \
		"ConstantPoolCache::" array, "Array<" type ">::_data[0]", type,                    \
			type "::_cpool_index"                                                      \
	}

static const struct entry_table fields =
	ENTRY_TABLE("_resolved_field_entries", "ResolvedFieldEntry");
static const struct entry_table methods =
	ENTRY_TABLE("_resolved_method_entries", "ResolvedMethodEntry");
static const struct entry_table call_sites =
	ENTRY_TABLE("_resolved_indy_entries", "ResolvedIndyEntry");

static int64_t pool_index(const struct method_reader *reader, const struct entry_table *table,
			  uint64_t index)
{
	const struct vmstructs *vmstructs = reader->vmstructs;
	uint64_t first = vmstructs_member(
		vmstructs, vmstructs_follow(vmstructs, reader->cache, table->array), table->first);

	if (first)
		return vmstructs_number(vmstructs,
					first + index * vmstructs_find(vmstructs, table->type),
					table->pool_index, 2);
	return vmstructs_number(vmstructs,
				reader->cache + vmstructs_find(vmstructs, "ConstantPoolCache") +
					index * vmstructs_find(vmstructs, "ConstantPoolCacheEntry"),
				"ConstantPoolCacheEntry::_indices", 2);
}

/* The NameAndType of a member or a call site, and the descriptor of a NameAndType. */
static int64_t second_index(const struct method_reader *reader, int64_t index)
{
	return (int64_t)(klass_constant(reader->vmstructs, reader->pool, index) >> 16 & UINT16_MAX);
}

static const char *read_text(struct method_reader *reader, int64_t index, char *to)
{
	klass_symbol(reader->vmstructs, klass_constant(reader->vmstructs, reader->pool, index), to,
		     MOST_U2);
	return *to ? to : NULL;
}

static const char *constant_type(const struct method_reader *reader, uint32_t index)
{
	uint64_t tags = vmstructs_follow(reader->vmstructs, reader->pool, "ConstantPool::_tags");
	int64_t tag = memory_number(reader->vmstructs->memory, tags + TAGS_OFFSET + index, 1);

	if (!known(tag))
		return NULL;
	return tag == TAG_INTEGER || tag == TAG_FLOAT || tag == TAG_DYNAMIC ||
			       tag == TAG_DYNAMIC_IN_ERROR
		       ? "I"
		       : "Ljava/lang/Object;";
}

static const char *resolve(void *context, enum opcode opcode, uint32_t index)
{
	struct method_reader *reader = context;

	if (opcode == OP_LDC)
		return constant_type(reader, index);

	int64_t member = pool_index(reader,
				    opcode <= OP_PUTFIELD	 ? &fields
				    : opcode == OP_INVOKEDYNAMIC ? &call_sites
								 : &methods,
				    index);

	return known(member) ? read_text(reader, second_index(reader, second_index(reader, member)),
					 reader->descriptor)
			     : NULL;
}

/* Each table ends with its length. Moves `end` to its start, and returns that length. */
static int64_t skip_table(struct memory *memory, uint64_t *end, int64_t entry_bytes)
{
	int64_t count = known_or(memory_number(memory, *end - 2, 2), 0);

	*end -= 2 + count * entry_bytes;
	return count;
}

static bool read_handlers(struct method_reader *reader, uint64_t constant, struct method_code *code)
{
	const struct vmstructs *vmstructs = reader->vmstructs;
	int64_t flags = vmstructs_number(vmstructs, constant, CONST_METHOD_FLAGS, 2);
	uint64_t end = constant + WORD * (vmstructs_number(vmstructs, constant,
							   "ConstMethod::_constMethod_size", 4) -
					  __builtin_popcountll(flags & HAS_ANNOTATIONS));

	if (!(flags & HAS_EXCEPTION_TABLE))
		return true;
	end -= flags & HAS_GENERIC_SIGNATURE ? 2 : 0;
	if (flags & HAS_METHOD_PARAMETERS)
		skip_table(vmstructs->memory, &end, 4);
	if (flags & HAS_CHECKED_EXCEPTIONS)
		skip_table(vmstructs->memory, &end, 2);
	code->handler_count = (int)skip_table(vmstructs->memory, &end, sizeof(*code->handlers));
	return memory_read(vmstructs->memory, end, reader->handlers,
			   code->handler_count * sizeof(*code->handlers));
}

static int read_u2(const struct vmstructs *vmstructs, uint64_t object, const char *name)
{
	return (int)known_or(vmstructs_number(vmstructs, object, name, 2), 0);
}

static struct type_flow *solve(struct method_reader *reader, uint64_t method, size_t *bytes)
{
	const struct vmstructs *vmstructs = reader->vmstructs;
	uint64_t constant = vmstructs_follow(vmstructs, method, "Method::_constMethod");

	reader->pool = vmstructs_follow(vmstructs, constant, "ConstMethod::_constants");
	reader->cache = vmstructs_follow(vmstructs, reader->pool, "ConstantPool::_cache");

	struct method_code code = {
		.bytes = reader->bytes,
		.length = read_u2(vmstructs, constant, "ConstMethod::_code_size"),
		.max_locals = read_u2(vmstructs, constant, "ConstMethod::_max_locals"),
		.max_stack = read_u2(vmstructs, constant, "ConstMethod::_max_stack"),
		.is_static = read_u2(vmstructs, method, "Method::_access_flags") & ACC_STATIC,
		.descriptor = read_text(
			reader, read_u2(vmstructs, constant, "ConstMethod::_signature_index"),
			reader->own_descriptor),
		.handlers = reader->handlers,
		.resolve = resolve,
		.context = reader,
	};

	if (!code.descriptor || !read_handlers(reader, constant, &code) ||
	    (code.length &&
	     !memory_read(vmstructs->memory, constant + vmstructs_find(vmstructs, "ConstMethod"),
			  reader->bytes, code.length)))
		return NULL;
	return type_flow_solve(&code, bytes);
}

struct type_flow *method_code_solve(const struct vmstructs *vmstructs, uint64_t method,
				    size_t *bytes)
{
	struct method_reader *reader = malloc(sizeof(*reader));
	struct page_cache cache;

	if (!reader)
		return NULL;
	reader->vmstructs = vmstructs;
	memory_cache_begin(vmstructs->memory, &cache);

	struct type_flow *flow = solve(reader, method, bytes);

	memory_cache_end(vmstructs->memory);
	free(reader);
	return flow;
}
