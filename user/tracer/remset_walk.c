// SPDX-License-Identifier: MIT
#include "user/tracer/remset_walk.h"

#include "user/util/system.h"

#define BATCH_PARTS 256
#define BATCH_BYTES (128 * KB)
#define MOST_PARTS (1 << 19)

void remset_walk_free(struct remset_walk *walk)
{
	free(walk->parts.items);
	free(walk->copies);
}

bool remset_walk_add(struct remset_walk *walk, struct remset_part part)
{
	return part.bytes <= MOST_PART_BYTES && part.address % 4 == 0 &&
	       walk->parts.count < MOST_PARTS && ARRAY_PUSH(&walk->parts, part);
}

bool remset_walk_add_array(struct remset_walk *walk, struct remset_part part, uint64_t item_bytes,
			   uint64_t item_cards)
{
	uint64_t items = MOST_PART_BYTES / item_bytes;

	for (uint64_t left = part.bytes; left; left -= part.bytes) {
		part.bytes = left < items * item_bytes ? left : items * item_bytes;
		if (!items || !remset_walk_add(walk, part))
			return false;
		part.address += part.bytes;
		part.card += items * item_cards;
	}
	return true;
}

static bool parse_bitmap(struct remset_walk *walk, const struct remset_part *part, const void *copy)
{
	struct old_cards *cards = walk->cards;
	const uint8_t *bits = copy;

	if (part->card >= cards->count || part->bytes > (cards->count - part->card) / GROUP_CARDS)
		return false;
	for (uint64_t i = 0; i < part->bytes; i++)
		cards->groups[part->card / GROUP_CARDS + i] |= bits[i];
	return true;
}

bool remset_walk_add_bitmap(struct remset_walk *walk, uint64_t address, uint64_t card,
			    uint64_t count)
{
	return remset_walk_add_array(
		walk, (struct remset_part){ parse_bitmap, address, count / GROUP_CARDS, card }, 1,
		GROUP_CARDS);
}

int remset_walk_run(struct remset_walk *walk, struct heap_access *access, int64_t until_ns)
{
	struct iovec local[BATCH_PARTS];
	struct iovec remote[BATCH_PARTS];
	bool is_valid = true;
	size_t done = 0;

	walk->copies = walk->copies ?: malloc(BATCH_BYTES + MOST_PART_BYTES);
	while (walk->copies && done < walk->parts.count &&
	       clock_ns(CLOCK_THREAD_CPUTIME_ID) < until_ns) {
		size_t count = 0;

		for (int64_t used = 0;
		     done + count < walk->parts.count && count < BATCH_PARTS && used <= BATCH_BYTES;
		     count++) {
			const struct remset_part *part = &walk->parts.items[done + count];

			local[count] = (struct iovec){ walk->copies + used, part->bytes };
			remote[count] = (struct iovec){ (void *)part->address, part->bytes };
			used += round_up((int64_t)part->bytes, WORD);
		}
		if (heap_access_read_pieces(access, local, remote, count))
			return -EAGAIN;
		for (size_t i = 0; i < count; i++) {
			/* A copy, as parsing it may move the list. */
			struct remset_part part = walk->parts.items[done++];

			is_valid &= local[i].iov_len == part.bytes &&
				    part.parse(walk, &part, local[i].iov_base);
		}
	}
	return is_valid && done == walk->parts.count;
}
