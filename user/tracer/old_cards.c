// SPDX-License-Identifier: MIT
#include "user/tracer/old_cards.h"

#include <string.h>

#include "user/heap/layout.h"

#define DEFAULT_CARD_BYTES 512
#define LEAST_CARD_BYTES 128
#define CLEAN_CARD 255
#define SPAN_CARDS (256 * STRATUM_CARDS)
#define MOST_HEAP_BYTES (4096 * GB)

/* The card of address A is at this base plus A shifted. The base may lie below 0. */
static uint64_t table_base(const struct vmstructs *vmstructs)
{
	uint64_t barriers = vmstructs_follow_static(vmstructs, "BarrierSet::_barrier_set")
				    ?: vmstructs_follow(vmstructs, vmstructs_heap(vmstructs),
							"CollectedHeap::_barrier_set");
	uint64_t table = vmstructs_follow(vmstructs, barriers, "CardTableBarrierSet::_card_table");

	return vmstructs_follow(vmstructs, table ?: barriers,
				"CardTable::_byte_map_base|CardTableModRefBS::byte_map_base");
}

int old_cards_init(struct old_cards *cards, const struct jvm *jvm, struct fault *fault)
{
	struct extent heap = heap_layout_range(jvm);
	int64_t bytes =
		known_or(flags_number(&jvm->flags, "GCCardSizeInBytes"), DEFAULT_CARD_BYTES);
	uint64_t base = table_base(&jvm->vmstructs);

	*cards = (struct old_cards){ .bottom = heap.bottom };
	if (heap.end - heap.bottom - 1 >= MOST_HEAP_BYTES || !known(plausible(heap.bottom)))
		return fail(fault, EPROTO, "cannot find the heap of JVM %s", jvm->name);
	if (bytes < LEAST_CARD_BYTES || bytes > MOST_CARD_BYTES || bytes & (bytes - 1)) {
		bytes = DEFAULT_CARD_BYTES;
		base = 0;
	}
	cards->shift = __builtin_ctzll(bytes);
	cards->count = round_up((int64_t)old_cards_index(cards, heap.end) + 1, STRATUM_CARDS);
	cards->table = base ? base + (heap.bottom >> cards->shift) : 0;
	cards->groups = calloc(cards->count / GROUP_CARDS, 1);
	cards->buffer = malloc(SPAN_CARDS);
	return cards->groups && cards->buffer ? 0 : fail(fault, ENOMEM, "out of memory");
}

void old_cards_free(struct old_cards *cards)
{
	free(cards->groups);
	free(cards->buffer);
}

bool old_cards_divide(const struct old_cards *cards, const address_ranges *old,
		      address_ranges *spans)
{
	spans->count = 0;
	for (size_t i = 0; i < old->count; i++) {
		for (uint64_t start = old->items[i].start; start < old->items[i].end;) {
			uint64_t card = old_cards_index(cards, start);
			uint64_t limit =
				old_cards_address(cards, card - card % SPAN_CARDS + SPAN_CARDS);
			uint64_t end = min64((int64_t)limit, (int64_t)old->items[i].end);
			struct address_range *last =
				spans->count ? &spans->items[spans->count - 1] : NULL;

			/* A gap as small as this is the end of a region, which has its cards. */
			if (last && card % SPAN_CARDS &&
			    card - old_cards_index(cards, last->end) < STRATUM_CARDS &&
			    old_cards_index(cards, last->start) / SPAN_CARDS == card / SPAN_CARDS)
				last->end = end;
			else if (!heap_ranges_add(spans, start, end))
				return false;
			start = end;
		}
	}
	return true;
}

/* A bit for each of eight cards that is not clean. */
static uint8_t bits_of(uint64_t bytes)
{
	const uint64_t low = 0x7f7f7f7f7f7f7f7fULL;
	uint64_t tops = (((~bytes & low) + low) | ~bytes) & ~low;

	return (tops >> 7) * 0x0102040810204080ULL >> 56;
}

int old_cards_read(struct old_cards *cards, struct heap_access *access,
		   const struct address_range *span)
{
	uint64_t first = old_cards_index(cards, span->start);
	uint64_t count = old_cards_index(cards, span->end - 1) + 1 - first;
	uint64_t lead = first % STRATUM_CARDS;
	uint64_t all = round_up((int64_t)(lead + count), STRATUM_CARDS);
	uint8_t *groups = cards->groups + (first - lead) / GROUP_CARDS;

	if (!cards->table)
		return 0;

	int error = heap_access_read(access, cards->table + first, cards->buffer + lead, count);

	if (error)
		return error;
	memset(cards->buffer, CLEAN_CARD, lead);
	memset(cards->buffer + lead + count, CLEAN_CARD, all - lead - count);
	for (uint64_t i = 0; i < all / GROUP_CARDS; i++) {
		uint64_t bytes;

		memcpy(&bytes, cards->buffer + i * GROUP_CARDS, sizeof(bytes));
		groups[i] = ~bytes ? bits_of(bytes) : 0;
	}
	return 0;
}

void old_cards_add_all(struct old_cards *cards, uint64_t first, uint64_t count)
{
	if (first < cards->count && count <= cards->count - first)
		memset(cards->groups + first / GROUP_CARDS, UINT8_MAX, count / GROUP_CARDS);
}
