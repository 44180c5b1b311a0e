// SPDX-License-Identifier: MIT
#include "user/tracer/g1_remsets.h"

#include "model/policy/release.h"
#include "user/heap/g1_regions.h"

void g1_remsets_free(struct g1_remsets *remsets)
{
	free(remsets->walk.layout);
	remset_walk_free(&remsets->walk);
	free(remsets->regions.items);
	free(remsets->sets.items);
}

/* A young region has one range at most. */
static bool list_young(struct g1_remsets *remsets, const struct heap_ranges *ranges)
{
	const struct jvm *jvm = remsets->walk.jvm;
	size_t count = g1_regions_count(jvm);

	remsets->regions.count = 0;
	if (!count || !ARRAY_RESERVE(&remsets->regions, count) ||
	    !ARRAY_RESERVE(&remsets->sets, count) ||
	    !g1_regions_read_objects(jvm, remsets->regions.items, count))
		return false;
	for (size_t i = 0; i < ranges->used.count; i++) {
		uint64_t start = ranges->used.items[i].start;
		uint64_t index = (start - remsets->walk.cards->bottom) / jvm->identity.region;

		if (index >= remsets->regions.count && index < count &&
		    heap_ranges_have(&ranges->young, start))
			remsets->regions.items[remsets->regions.count++] =
				remsets->regions.items[index];
	}
	memory_gather(jvm->memory, remsets->regions.items, g1_regions_remset_offset(jvm), WORD,
		      remsets->sets.items, remsets->regions.count);
	return true;
}

static bool recognise(struct g1_remsets *remsets)
{
	static const struct remset_format *const formats[] = { &g1_region_tables_format,
							       &g1_card_sets_format };
	struct remset_walk *walk = &remsets->walk;
	uint64_t region = remsets->regions.items[remsets->regions.count - 1];
	uint64_t set = remsets->sets.items[remsets->regions.count - 1];
	uint64_t words[REMSET_WORDS];

	if (!memory_read(walk->jvm->memory, set, words, sizeof(words)))
		return false;
	for (size_t i = 0; i < COUNT(formats) && !walk->layout; i++) {
		walk->layout = formats[i]->recognise(walk, region, words);
		remsets->format = walk->layout ? formats[i] : NULL;
	}
	return remsets->format;
}

int g1_remsets_read(struct g1_remsets *remsets, struct heap_access *access,
		    const struct heap_ranges *ranges, struct old_cards *cards, int64_t until_ns)
{
	struct remset_walk *walk = &remsets->walk;

	walk->jvm = access->jvm;
	walk->cards = cards;
	walk->region_cards = walk->jvm->identity.region >> cards->shift;
	walk->parts.count = 0;
	if (!list_young(remsets, ranges))
		return 0;
	if (!remsets->regions.count)
		return 1;
	if ((!remsets->format && !recognise(remsets)) ||
	    !remsets->format->begin(walk, remsets->regions.items, remsets->sets.items,
				    remsets->regions.count))
		return 0;

	int result = remset_walk_run(walk, access, until_ns);

	return result > 0 ? g1_remsets_are_known(remsets) : result;
}

/* A later release may keep cards in other places too. */
bool g1_remsets_are_known(const struct g1_remsets *remsets)
{
	return remsets->format && known(remsets->walk.jvm->identity.jdk) &&
	       remsets->walk.jvm->identity.jdk <= NEWEST_JDK;
}
