// SPDX-License-Identifier: MIT
#include "user/tracer/root_scan.h"

/* Of a compact header: the lock bits, the self-forwarded bit, and four that are unused. */
#define COMPACT_FIXED_BITS 0x787
#define UNLOCKED 1
#define HAS_MONITOR 2

static uint64_t decode(const struct root_scan *scan, uint64_t value, int size)
{
	return value ? references_decode_local(scan->references, &scan->colours, scan->frame_sp,
					       value, size)
		     : 0;
}

static void report(struct root_scan *scan, uint64_t address, int scope)
{
	struct root root = scan->root;

	root.address = address;
	root.frame += root.frame == NO_FRAME ? 0 : scope;
	if (address)
		scan->found(scan->context, root);
}

static bool is_in_use(const struct root_scan *scan, uint64_t address)
{
	return address % scan->references->objects.alignment == 0 &&
	       heap_ranges_have(&scan->ranges->used, address);
}

static bool may_be_new(const struct root_scan *scan, uint64_t address)
{
	return scan->trusts_new && address % scan->references->objects.alignment == 0 &&
	       heap_ranges_have(&scan->ranges->young, address) && !is_in_use(scan, address);
}

bool root_scan_can_read(const struct root_scan *scan, uint64_t address, size_t bytes)
{
	return is_in_use(scan, address) &&
	       !(scan->swap && pagemap_has_swapped(scan->swap, address, bytes));
}

/*
 * Many words would pass for a compact header by its class alone. An object that is locked without a
 * monitor need not pass, as a lock stack holds it.
 */
static bool is_object(const struct root_scan *scan, uint64_t address)
{
	const struct objects *objects = &scan->references->objects;
	uint64_t head[2];

	if (!root_scan_can_read(scan, address, sizeof(head)) ||
	    !memory_read(scan->jvm->memory, address, head, sizeof(head)))
		return false;

	uint64_t fixed = head[0] & COMPACT_FIXED_BITS;

	return (!objects->compact || fixed == UNLOCKED || fixed == HAS_MONITOR) &&
	       class_table_find(scan->classes, objects_class(objects, (const char *)head));
}

void root_scan_reference(struct root_scan *scan, uint64_t value, int size, int scope)
{
	report(scan, decode(scan, size < WORD ? (uint32_t)value : value, size), scope);
}

void root_scan_handle(struct root_scan *scan, uint64_t word)
{
	uint64_t address = decode(scan, word, WORD);

	if (is_in_use(scan, address) || may_be_new(scan, address))
		report(scan, address, 0);
}

static bool guess(struct root_scan *scan, uint64_t value, int size, int scope)
{
	uint64_t address = decode(scan, value, size);

	if (may_be_new(scan, address))
		report(scan, address, scope);
	if (!is_object(scan, address))
		return false;
	scan->guesses++;
	report(scan, address, scope);
	return true;
}

void root_scan_guess(struct root_scan *scan, uint64_t word, int scope)
{
	if (guess(scan, word, WORD, scope) || scan->references->size == WORD)
		return;
	guess(scan, (uint32_t)word, 4, scope);
	guess(scan, word >> 32, 4, scope);
}

void root_scan_guess_range(struct root_scan *scan, uint64_t start, uint64_t end)
{
	const struct jgc_stack_head *head = &scan->stack->head;

	for (uint64_t at = start > head->start ? start : head->start;
	     at < end && at - head->start < head->length; at += WORD)
		root_scan_guess(scan, stack_word(scan->stack, at, 0), 0);
}
