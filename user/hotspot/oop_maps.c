// SPDX-License-Identifier: MIT
#include "user/hotspot/oop_maps.h"

#include <string.h>

#define MOST_MAP_BYTES (8 * MB)
#define STACK_SLOT_BYTES 4
/* From JDK 20 a VMReg is an address, and not the number itself. */
#define MOST_REGISTERS 4096

/* How debug information encodes a Location. */
#define LOCATION_TYPE_MASK 15
#define LOCATION_IN_REGISTER 16
#define LOCATION_SHIFT 5

/* The kinds of a ScopeValue. An object that was not allocated appears in a scope by its id. */
enum {
	VALUE_LOCATION,
	VALUE_INT,
	VALUE_OOP,
	VALUE_LONG,
	VALUE_DOUBLE,
	VALUE_OBJECT_ID = 6,
	VALUE_MARKER = 8,
};

/* ImmutableOopMapSet, from JDK 9. The maps follow the pairs. */
struct immutable_set {
	int32_t count;
	int32_t bytes;
	struct {
		int32_t pc_offset;
		uint32_t map_offset;
	} pairs[];
};

/* JDK 8's OopMapSet and OopMap. A blob's are all in one allocation, in this order. */
struct plain_set {
	int32_t count;
	int32_t unused;
	uint64_t maps;
};

struct plain_map {
	int32_t pc_offset;
	int32_t count;
	uint32_t data_bytes;
	uint32_t padding;
	uint64_t data;
};

void oop_format_read(struct oop_format *format, const struct vmstructs *vmstructs)
{
	uint64_t first = vmstructs_follow_static(vmstructs, "VMRegImpl::stack0");
	int64_t registers = vmstructs_find(vmstructs, "ConcreteRegisterImpl::number_of_registers");

	*format = (struct oop_format){
		(int)vmstructs_find(vmstructs, "OopMapValue::type_bits") & 15,
		{ vmstructs_find(vmstructs, "OopMapValue::oop_value"),
		  vmstructs_find(vmstructs, "OopMapValue::narrowoop_value"),
		  vmstructs_find(vmstructs, "OopMapValue::callee_saved_value") },
		vmstructs_find(vmstructs, "OopMapValue::derived_oop_value"),
		first && first < MOST_REGISTERS ? (int64_t)first : round_up(registers, 8),
	};
}

/* The JVM's bytes are copied behind the table. */
static struct oop_maps *copy_set(struct memory *memory, uint64_t set, int64_t count, int64_t bytes,
				 size_t *total)
{
	if (count <= 0 || bytes > MOST_MAP_BYTES || bytes < (count + 1) * WORD)
		return NULL;

	size_t size = sizeof(struct oop_maps) + count * sizeof(struct oop_map) + bytes;
	struct oop_maps *maps = calloc(1, size);

	if (!maps || !memory_read(memory, set, maps->maps + count, bytes)) {
		free(maps);
		return NULL;
	}
	*total = size;
	maps->count = count;
	return maps;
}

static struct oop_maps *read_immutable(const struct vmstructs *vmstructs, uint64_t address,
				       size_t *total)
{
	int64_t header = vmstructs_find(vmstructs, "ImmutableOopMap");
	struct immutable_set head;
	struct oop_maps *maps =
		memory_read(vmstructs->memory, address, &head, sizeof(head))
			? copy_set(vmstructs->memory, address, head.count, head.bytes, total)
			: NULL;

	for (int i = 0; maps && i < head.count; i++) {
		const struct immutable_set *set = (void *)(maps->maps + head.count);
		const uint8_t *bytes = (const uint8_t *)set;
		int64_t at = (const uint8_t *)(set->pairs + head.count) - bytes +
			     set->pairs[i].map_offset;
		int32_t count;

		if (header < (int64_t)sizeof(count) || at + header > head.bytes) {
			free(maps);
			return NULL;
		}
		memcpy(&count, bytes + at, sizeof(count));
		maps->maps[i] = (struct oop_map){ set->pairs[i].pc_offset,
						  count,
						  { bytes + at + header, bytes + head.bytes,
						    vmstructs->unsigned5_bias } };
	}
	return maps;
}

static struct oop_maps *read_plain(struct memory *memory, uint64_t address, size_t *total)
{
	struct plain_set set;
	struct plain_map map;

	if (!memory_read(memory, address, &set, sizeof(set)) ||
	    !memory_read(memory, memory_pointer(memory, set.maps + (set.count - 1LL) * WORD), &map,
			 sizeof(map)))
		return NULL;

	int64_t size = plausible(map.data + map.data_bytes - address);
	struct oop_maps *maps =
		size >= (int64_t)sizeof(set) + (int64_t)set.count * WORD + (int64_t)sizeof(map)
			? copy_set(memory, address, set.count, size, total)
			: NULL;

	for (int i = 0; maps && i < set.count; i++) {
		const uint8_t *bytes = (void *)(maps->maps + set.count);
		uint64_t at;

		memcpy(&at, bytes + sizeof(set) + (size_t)i * WORD, WORD);
		if (at - address <= size - sizeof(map))
			memcpy(&map, bytes + (at - address), sizeof(map));
		if (at - address > size - sizeof(map) || map.data - address > (uint64_t)size) {
			free(maps);
			return NULL;
		}
		maps->maps[i] = (struct oop_map){ map.pc_offset,
						  map.count,
						  { bytes + (map.data - address), bytes + size } };
	}
	return maps;
}

struct oop_maps *oop_maps_read(const struct vmstructs *vmstructs, const struct blob *blob,
			       size_t *bytes)
{
	if (!blob->oop_maps)
		return NULL;
	return known(vmstructs_find(vmstructs, "ImmutableOopMapSet"))
		       ? read_immutable(vmstructs, blob->oop_maps, bytes)
		       : read_plain(vmstructs->memory, blob->oop_maps, bytes);
}

const struct oop_map *oop_maps_find(const struct oop_maps *maps, int64_t pc_offset)
{
	for (size_t i = 0; maps && i < maps->count; i++)
		if (maps->maps[i].pc_offset == pc_offset)
			return &maps->maps[i];
	return NULL;
}

static struct location stack_slot(int64_t slot)
{
	return (struct location){ (int32_t)min64(slot * STACK_SLOT_BYTES, INT32_MAX) };
}

bool oop_map_next(const struct oop_format *format, struct oop_map *map, struct oop_entry *entry)
{
	int64_t value = map->count-- > 0 ? unsigned5_next(&map->stream) : UNKNOWN;
	int64_t type = value & ((1 << format->type_bits) - 1);
	int64_t number = value >> format->type_bits;

	if (!known(value))
		return false;
	*entry = (struct oop_entry){ OOP_WIDE,
				     number < format->first_stack_slot
					     ? (struct location){ (int32_t)number, true }
					     : stack_slot(number - format->first_stack_slot) };
	while (entry->kind < OOP_OTHER && format->types[entry->kind] != type)
		entry->kind++;
	if (entry->kind == OOP_SAVED_REGISTER || type == format->derived_type)
		entry->saved = (int32_t)unsigned5_next(&map->stream);
	return true;
}

/* Returns false where the rest of the list cannot be parsed. */
static bool visit_value(struct unsigned5 *stream,
			void (*visit)(void *context, struct location location), void *context)
{
	int64_t kind = unsigned5_next(stream);

	if (kind == VALUE_MARKER)
		return true;

	int64_t value = unsigned5_next(stream);

	if (kind == VALUE_LOCATION && known(value) && value & LOCATION_TYPE_MASK)
		visit(context,
		      value & LOCATION_IN_REGISTER
			      ? (struct location){ (int32_t)(value >> LOCATION_SHIFT), true }
			      : stack_slot(value >> LOCATION_SHIFT));
	if (kind == VALUE_LONG || kind == VALUE_DOUBLE)
		unsigned5_next(stream);
	return known(value) && (kind <= VALUE_DOUBLE || kind == VALUE_OBJECT_ID);
}

static struct unsigned5 stream_at(const struct blob *blob, int64_t offset)
{
	struct unsigned5 stream = blob->scopes;

	stream.at = offset > 0 && offset < stream.end - stream.at ? stream.at + offset : stream.end;
	return stream;
}

/* A scope is its caller, method and bci, and then the offsets of three lists. */
void oop_maps_visit_scope(const struct blob *blob, int64_t scope,
			  void (*visit)(void *context, struct location location), void *context)
{
	struct unsigned5 head = stream_at(blob, scope);

	for (int i = 0; i < 3; i++)
		unsigned5_next(&head);
	for (int list = 0; list < 3; list++) {
		struct unsigned5 values = stream_at(blob, unsigned5_next(&head));
		bool has_monitors = list == 2;

		/* A monitor's object lies between its BasicLock and a flag. */
		for (int64_t left = unsigned5_next(&values); left > 0; left--) {
			if (has_monitors)
				unsigned5_next(&values);
			if (!visit_value(&values, visit, context))
				break;
			values.at += has_monitors && values.at < values.end;
		}
	}
}
