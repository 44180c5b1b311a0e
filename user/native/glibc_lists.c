// SPDX-License-Identifier: MIT
#include "user/native/glibc_lists.h"

#define LISTS (BINS + FASTBINS)
#define TRIES 8

/* The budget counts chunks read. A system call costs as much as this many more. */
#define CALL_COST 2
#define LEAST_BUDGET 8192 /* but no more than MOST_BUDGET for all arenas */
#define MOST_BUDGET (1 << 20)
/* Reading one chunk takes about as long as scanning this many bytes. */
#define BYTES_PER_READ (4 * KB)

struct list {
	uint64_t head; /* where the link to its first chunk is */
	uint64_t end;  /* what its last chunk links to */
	uint64_t previous;
	uint64_t next;
	int tries;
	bool has_safe_linking;
	struct range_list chunks;
};

struct walk {
	struct glibc *glibc;
	struct arena_pages *pages;
	struct list lists[LISTS]; /* the bins, then the fastbins */
	bool is_torn;
};

static bool is_open(const struct list *list)
{
	return list->next != list->end && list->tries < TRIES;
}

static bool is_whole(const struct list *list)
{
	return list->next == list->end;
}

static bool start_lists(struct walk *walk, const struct arena *arena)
{
	const struct glibc *glibc = walk->glibc;
	uint64_t address = arena->address + glibc->top_offset;
	uint64_t fastbins[FASTBINS] = { 0 };
	uint64_t first_fastbin = address - sizeof(fastbins);
	struct arena_fields fields;

	if (!arena->address || !glibc_read_fields(glibc, address, &fields) ||
	    (glibc->has_fastbins && !glibc_read(glibc, first_fastbin, fastbins, sizeof(fastbins))))
		return false;
	for (int i = 0; i < BINS; i++) {
		uint64_t bin = bin_address(address, i);

		walk->lists[i] = (struct list){ bin + offsetof(struct chunk, forward), bin, bin,
						fields.bins[i][0] };
	}
	for (int i = 0; i < FASTBINS; i++)
		walk->lists[BINS + i] =
			(struct list){ first_fastbin + i * sizeof(uint64_t), .next = fastbins[i],
				       .has_safe_linking = glibc->has_safe_linking };
	return true;
}

static void start_again(struct walk *walk, struct list *list)
{
	list->chunks.count = 0;
	list->previous = list->end;
	/* Until a link has shown which it is, the tries alternate. */
	list->has_safe_linking = walk->glibc->is_linking_known ? walk->glibc->has_safe_linking
							       : !list->has_safe_linking;
	/* The arena was read a moment ago, so its page is in memory. */
	if (++list->tries < TRIES &&
	    !memory_read(walk->glibc->memory, list->head, &list->next, sizeof(list->next)))
		list->tries = TRIES;
	walk->is_torn |= list->tries == TRIES;
}

/* Takes the list's next chunk, unless it cannot be that list's. */
static bool advance(struct walk *walk, int index, const struct chunk *chunk)
{
	struct list *list = &walk->lists[index];
	uint64_t address = list->next;
	uint64_t bytes = chunk_bytes(chunk->size);
	const struct address_range *heap = range_list_find(walk->pages->heaps, address);
	bool is_fast = index >= BINS;

	if (!heap || bytes < LEAST_CHUNK_BYTES || bytes % CHUNK_ALIGNMENT ||
	    bytes > heap->end - address || chunk->size & IS_MMAPPED ||
	    (is_fast ? fastbin_of(bytes) != (uint64_t)index - BINS
		     : chunk->back != list->previous) ||
	    !range_list_add(&list->chunks, address, address + bytes))
		return false;
	list->previous = address;
	list->next = is_fast ? fast_link(address, chunk, list->has_safe_linking) : chunk->forward;
	if (is_fast && !walk->glibc->is_linking_known &&
	    (is_whole(list) || list->chunks.count > TRIES)) {
		walk->glibc->is_linking_known = true;
		walk->glibc->has_safe_linking = list->has_safe_linking;
	}
	return true;
}

/* One chunk of each open list, in one system call. Returns how many lists were open. */
static int step(struct walk *walk, int open[LISTS], int count)
{
	uint64_t addresses[LISTS];
	struct chunk chunks[LISTS];
	int kept = 0;

	for (int i = 0; i < count; i++) {
		uint64_t next = walk->lists[open[i]].next;
		bool is_valid = !(next % CHUNK_ALIGNMENT) &&
				arena_pages_can_read(walk->pages, next, sizeof(struct chunk));

		if (!is_open(&walk->lists[open[i]]))
			continue;
		addresses[kept] = is_valid ? next : 0;
		open[kept++] = open[i];
	}
	memory_gather(walk->glibc->memory, addresses, 0, sizeof(*chunks), (uint64_t *)chunks, kept);
	for (int i = 0; i < kept; i++)
		if (!advance(walk, open[i], &chunks[i]))
			start_again(walk, &walk->lists[open[i]]);
	return kept;
}

/* A chunk that moved from one list to another during the walk is in both, and counts once. */
static struct unwalked count_whole_lists(const struct walk *walk)
{
	struct unwalked unwalked = { .is_torn = walk->is_torn };
	struct range_list chunks = { 0 };

	for (int i = 0; i < BINS; i++)
		unwalked.has_bins |= !is_whole(&walk->lists[i]);
	for (int i = unwalked.has_bins ? BINS : 0; i < LISTS; i++) {
		if (is_whole(&walk->lists[i]))
			unwalked.is_torn |= !range_list_add_all(&chunks, &walk->lists[i].chunks);
		else if (i >= BINS)
			unwalked.fastbins |= 1U << (i - BINS);
	}
	range_list_order(&chunks);
	for (size_t i = 0; i < chunks.count; i++)
		arena_pages_add_free(walk->pages, chunks.items[i]);
	free(chunks.items);
	return unwalked;
}

struct unwalked glibc_walk_lists(struct glibc *glibc, const struct arena *arena,
				 struct arena_pages *pages, int64_t expected)
{
	struct walk walk = { glibc, pages };
	int64_t least = min64(LEAST_BUDGET, MOST_BUDGET / (int64_t)glibc->arenas.count);
	int64_t budget = min64(least + pages->resident / BYTES_PER_READ, MOST_BUDGET);
	int open[LISTS];

	if (!start_lists(&walk, arena))
		return (struct unwalked){ .has_bins = true, .is_torn = true };
	if (expected > budget)
		budget = least;
	for (int i = 0; i < LISTS; i++)
		open[i] = i;
	for (int count = LISTS; count && budget > 0; budget -= CALL_COST + count)
		count = step(&walk, open, count);

	struct unwalked unwalked = count_whole_lists(&walk);

	for (int i = 0; i < LISTS; i++)
		free(walk.lists[i].chunks.items);
	return unwalked;
}
