// SPDX-License-Identifier: MIT
#include "user/hotspot/metadata_size.h"

#include "user/hotspot/klass.h"

/* No count in a class file is larger. */
#define MOST_COUNT 65535
/* Nor is any one piece of metadata. */
#define MOST_PIECE_BYTES (16 * MB)
/* An Array has a 32-bit length, and pointers follow that at a whole word. */
#define POINTERS_OFFSET WORD

static int64_t bounded(int64_t number, int64_t most)
{
	return number > most ? 0 : known_or(number, 0);
}

static int64_t size_of(const struct vmstructs *vmstructs, const char *type)
{
	return bounded(vmstructs_find(vmstructs, type), MOST_PIECE_BYTES);
}

static int64_t count_in(const struct vmstructs *vmstructs, uint64_t object, const char *field)
{
	return bounded(vmstructs_number(vmstructs, object, field, 4), MOST_PIECE_BYTES);
}

static int64_t array_length(const struct vmstructs *vmstructs, uint64_t array)
{
	return array ? bounded(memory_number(vmstructs->memory, array, 4), MOST_PIECE_BYTES) : 0;
}

static int64_t method_bytes(const struct vmstructs *vmstructs, uint64_t method)
{
	uint64_t code = vmstructs_follow(vmstructs, method, "Method::_constMethod");
	uint64_t stack_map = vmstructs_follow(vmstructs, code, "ConstMethod::_stackmap_data");
	uint64_t profile = vmstructs_follow(vmstructs, method, "Method::_method_data");
	bool has_counters = vmstructs_follow(vmstructs, method, "Method::_method_counters");

	return WORD + size_of(vmstructs, "Method") +
	       WORD * count_in(vmstructs, code, "ConstMethod::_constMethod_size") +
	       array_length(vmstructs, stack_map) +
	       count_in(vmstructs, profile, "MethodData::_size") +
	       (has_counters ? size_of(vmstructs, "MethodCounters") : 0);
}

static int64_t methods_bytes(const struct vmstructs *vmstructs, uint64_t class)
{
	uint64_t methods = vmstructs_follow(vmstructs, class, "InstanceKlass::_methods");
	int64_t bytes = 0;

	for (int64_t i = bounded(array_length(vmstructs, methods), MOST_COUNT); i--;)
		bytes += method_bytes(
			vmstructs,
			memory_pointer(vmstructs->memory, methods + POINTERS_OFFSET + i * WORD));
	return bytes;
}

/* JDK 21 and 22 split the cache's entries into an array for each kind. */
static int64_t cache_bytes(const struct vmstructs *vmstructs, uint64_t cache)
{
	static const char *const arrays[][2] = {
		{ "ConstantPoolCache::_resolved_field_entries", "ResolvedFieldEntry" },
		{ "ConstantPoolCache::_resolved_method_entries", "ResolvedMethodEntry" },
		{ "ConstantPoolCache::_resolved_indy_entries", "ResolvedIndyEntry" },
	};
	int64_t bytes = size_of(vmstructs, "ConstantPoolCache") +
			count_in(vmstructs, cache, "ConstantPoolCache::_length") *
				size_of(vmstructs, "ConstantPoolCacheEntry");

	for (size_t i = 0; i < COUNT(arrays); i++)
		bytes += array_length(vmstructs, vmstructs_follow(vmstructs, cache, arrays[i][0])) *
			 size_of(vmstructs, arrays[i][1]);
	return bytes;
}

static int64_t pool_bytes(const struct vmstructs *vmstructs, uint64_t class)
{
	uint64_t pool = vmstructs_follow(vmstructs, class, "InstanceKlass::_constants");
	uint64_t cache = vmstructs_follow(vmstructs, pool, "ConstantPool::_cache");

	/* Each constant has a word and a tag. */
	return size_of(vmstructs, "ConstantPool") +
	       (WORD + 1) * count_in(vmstructs, pool, "ConstantPool::_length") +
	       (cache ? cache_bytes(vmstructs, cache) : 0);
}

static bool is_archived(const struct vmstructs *vmstructs, uint64_t class)
{
	return class >=
		       vmstructs_follow_static(vmstructs, "MetaspaceObj::_shared_metaspace_base") &&
	       class < vmstructs_follow_static(vmstructs, "MetaspaceObj::_shared_metaspace_top");
}

int64_t metadata_size_of_class(const struct vmstructs *vmstructs, uint64_t class)
{
	int64_t vtable =
		WORD * count_in(vmstructs, class, "Klass::_vtable_len|InstanceKlass::_vtable_len");

	if (is_archived(vmstructs, class))
		return 0;
	if ((int32_t)vmstructs_number(vmstructs, class, "Klass::_layout_helper", 4) < 0)
		return size_of(vmstructs, "InstanceKlass");

	uint64_t fields = vmstructs_follow(vmstructs, class, KLASS_FIELD_TABLE);

	return size_of(vmstructs, "InstanceKlass") + vtable +
	       WORD * count_in(vmstructs, class, "InstanceKlass::_itable_len") +
	       klass_field_table_bytes(vmstructs, array_length(vmstructs, fields)) +
	       pool_bytes(vmstructs, class) + methods_bytes(vmstructs, class);
}
