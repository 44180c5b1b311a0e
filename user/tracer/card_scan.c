// SPDX-License-Identifier: MIT
#include "user/tracer/card_scan.h"

#include <string.h>

/* Young's bounds are multiples of this on every collector. */
#define LEAST_GRANULE_BYTES (64 * KB)
#define MOST_GROUP_READS 1024
#define LONG_ARRAY_BYTES (2 * KB)

/* One group's scan. */
struct pass {
	struct card_scan *scan;
	const struct references *references;
	const struct heap_window *window;
	/* From its first card that counts to its last, within the range */
	uint64_t start;
	uint64_t end;
	int64_t most_reads;
};

bool card_scan_begin(struct card_scan *scan, struct heap_access *access,
		     const address_ranges *young, struct old_references *found)
{
	struct address_range *hull = &scan->young_hull;
	uint64_t bounds = GB;

	scan->search.access = access;
	scan->search.error = 0;
	scan->search.has_lost = false;
	scan->found = found;
	scan->arrays.count = 0;
	*hull = (struct address_range){ 0 };
	if (young->count)
		*hull = (struct address_range){ young->items[0].start,
						young->items[young->count - 1].end };
	for (size_t i = 0; i < young->count; i++)
		bounds |=
			(young->items[i].start - hull->start) | (young->items[i].end - hull->start);
	scan->granule_shift = __builtin_ctzll(bounds & -LEAST_GRANULE_BYTES);

	size_t count = ((hull->end - hull->start) >> scan->granule_shift) + 1;

	if (!ARRAY_RESERVE(&scan->is_young, count))
		return false;
	memset(scan->is_young.items, 0, count);
	for (size_t i = 0; i < young->count; i++)
		for (uint64_t at = young->items[i].start; at < young->items[i].end;
		     at += 1ULL << scan->granule_shift)
			scan->is_young.items[(at - hull->start) >> scan->granule_shift] = true;
	return true;
}

void card_scan_free(struct card_scan *scan)
{
	object_search_free(&scan->search);
	free(scan->is_young.items);
	free(scan->arrays.items);
}

static struct address_range cards_of(const struct old_cards *cards, uint64_t group)
{
	unsigned int bits = cards->is_incomplete ? UINT8_MAX : cards->groups[group];

	return (struct address_range){
		old_cards_address(cards, group * GROUP_CARDS + __builtin_ctz(bits)),
		old_cards_address(cards, group * GROUP_CARDS + 32 - __builtin_clz(bits)),
	};
}

struct heap_window card_scan_window(const struct card_scan *scan, const address_ranges *old,
				    uint64_t group)
{
	struct address_range cards = cards_of(scan->cards, group);
	const struct address_range *range = heap_ranges_next(old, cards.start);

	if (!range || range->start >= cards.end)
		return (struct heap_window){ 0 };
	return (struct heap_window){
		.start = max64((int64_t)cards.start - CARD_MARGIN_BYTES, (int64_t)range->start),
		.end = min64((int64_t)cards.end + CARD_MARGIN_BYTES, (int64_t)range->end),
		.range = range,
	};
}

/* What a slot refers to, if that is in young; else 0. */
static uint64_t young_target(const struct pass *pass, const char *slot)
{
	const struct card_scan *scan = pass->scan;
	uint64_t target = object_parser_target(pass->references, slot);
	uint64_t offset = target - scan->young_hull.start;

	return offset < scan->young_hull.end - scan->young_hull.start &&
			       scan->is_young.items[offset >> scan->granule_shift]
		       ? target
		       : 0;
}

static void add(const struct pass *pass, uint64_t object, uint64_t slot, uint64_t target)
{
	if (!ARRAY_PUSH(&pass->scan->found->list,
			(struct old_reference){ object, slot, target, 1 }))
		pass->scan->search.error = -ENOMEM;
}

/* The first slot from `from` to `to` on the group's cards that refers into young; or 0. */
static uint64_t next_slot(const struct pass *pass, uint64_t from, uint64_t to, uint64_t *target)
{
	const struct old_cards *cards = pass->scan->cards;
	uint64_t slot = max64((int64_t)from, (int64_t)pass->start);
	int size = pass->references->size;

	for (to = min64((int64_t)to, (int64_t)pass->end); slot + size <= to; slot += size) {
		*target = young_target(pass, pass->window->copy + (slot - pass->window->start));
		if (*target && old_cards_have(cards, slot))
			return slot;
	}
	return 0;
}

static void scan_elements(const struct pass *pass, uint64_t object, uint64_t from, uint64_t to)
{
	uint64_t target;

	for (; (from = next_slot(pass, from, to, &target)); from += pass->references->size)
		add(pass, object, from, target);
}

/* A store to a field dirties either the field's card or that of the object's header. */
static void scan_fields(const struct pass *pass, uint64_t object, const struct reference_map *map,
			const char *copy)
{
	const struct old_cards *cards = pass->scan->cards;

	for (uint32_t i = 0; i < map->count; i++) {
		uint64_t target = young_target(pass, copy + map->slots[i].offset);
		uint64_t slot = object + map->slots[i].offset;

		if (!target)
			continue;

		uint64_t marked = old_cards_have(cards, slot) ? slot : object;

		if (marked >= pass->start && marked < pass->end && old_cards_have(cards, marked))
			add(pass, object, slot, target);
	}
}

static void remember_array(struct card_scan *scan, uint64_t start, uint64_t end)
{
	address_ranges *arrays = &scan->arrays;
	const struct address_range *next = heap_ranges_next(arrays, start);
	size_t at = next ? (size_t)(next - arrays->items) : arrays->count;

	if ((next && next->start < end) || !ARRAY_RESERVE(arrays, arrays->count + 1))
		return;
	memmove(&arrays->items[at + 1], &arrays->items[at],
		(arrays->count++ - at) * sizeof(*arrays->items));
	arrays->items[at] = (struct address_range){ start, end };
}

static void scan_object(const struct pass *pass, const struct parsed_object *parsed)
{
	struct card_scan *scan = pass->scan;
	const struct java_class *class = parsed->class;
	uint64_t address = parsed->object.address;

	if (!class || address + parsed->size <= pass->start)
		return;

	uint64_t body = address + class->base_bytes;

	if (class->kind == CLASS_ARRAY) {
		uint64_t end = body + (uint64_t)parsed->object.length * class->element_bytes;

		if (class->element_type != JAVA_REFERENCE)
			return;
		scan_elements(pass, address, body, end);
		scan->array_header_bytes = class->base_bytes;
		if (parsed->size >= LONG_ARRAY_BYTES)
			remember_array(scan, address, end);
		return;
	}

	bool is_chunk = class->kind == CLASS_STACK_CHUNK;
	const char *copy = object_search_fetch(&scan->search, pass->window, address,
					       is_chunk ? class->base_bytes : parsed->needed);

	if (!copy)
		return;
	scan_fields(pass, address,
		    class_table_references(scan->search.parser.table, parsed->layout, copy), copy);
	if (parsed->mirrored)
		scan_fields(pass, address, &parsed->mirrored->statics, copy);
	/* A collector has made a promoted stack's references like an array's, among other data. */
	if (is_chunk)
		scan_elements(pass, address, body, address + parsed->size);
}

/* The last place before an address at which an object is known to start. */
static uint64_t known_start(const struct pass *pass, uint64_t address)
{
	const address_ranges *arrays = &pass->scan->arrays;
	const struct address_range *next = heap_ranges_next(arrays, address);
	size_t before = next ? (size_t)(next - arrays->items) : arrays->count;

	return max64(before ? (int64_t)arrays->items[before - 1].start : 0,
		     (int64_t)pass->window->range->start);
}

/*
 * Where no object was recognised, up to `to`. Its object is looked for only if something there may
 * refer into young. Returns where the next object starts, or 0 if that is not known.
 */
static uint64_t scan_gap(const struct pass *pass, uint64_t from, uint64_t to)
{
	struct parsed_object parsed;
	uint64_t target;
	uint64_t slot = next_slot(pass, from, to, &target);

	if (!slot || !card_owner_find(&pass->scan->search, &pass->scan->buffer, pass->window->range,
				      known_start(pass, slot), slot, pass->most_reads, &parsed))
		return 0;
	/* An object that starts before `from` has been scanned, unless the window starts in it. */
	if (parsed.object.address >= from || from == pass->window->start)
		scan_object(pass, &parsed);
	return parsed.object.address + parsed.size;
}

void card_scan_group(struct card_scan *scan, const struct heap_window *window, uint64_t group)
{
	struct object_search *search = &scan->search;
	struct address_range cards = cards_of(scan->cards, group);
	struct pass pass = { scan,
			     search->parser.references,
			     window,
			     max64((int64_t)cards.start, (int64_t)window->start),
			     min64((int64_t)cards.end, (int64_t)window->end),
			     search->reads + MOST_GROUP_READS };
	const struct address_range *array = heap_ranges_next(&scan->arrays, pass.start);
	uint64_t at = window->start;
	bool is_start = at == window->range->start;
	struct parsed_object parsed;

	if (array && array->start <= pass.start) {
		scan_elements(&pass, array->start, array->start + scan->array_header_bytes,
			      array->end);
		at = round_up((int64_t)array->end, pass.references->objects.alignment);
		is_start = true;
	}
	while (at < pass.end && !search->error) {
		if (!is_start || !object_search_measure(search, window, at, &parsed)) {
			bool is_found = object_search_first(search, window, at, &parsed);
			uint64_t next =
				scan_gap(&pass, at, is_found ? parsed.object.address : pass.end);

			is_start = true;
			if (next) {
				at = next;
				continue;
			}
			if (!is_found || parsed.object.address >= pass.end)
				return;
		}
		scan_object(&pass, &parsed);
		at = parsed.object.address + parsed.size;
	}
}
