// SPDX-License-Identifier: MIT
#include "user/native/glibc.h"

#define MOST_DATA_BYTES (256 * KB)
#define MOST_READ_PAGES (MOST_DATA_BYTES / (4 * KB) + 1)
#define TRIES 4
/* What compilers give a large static variable. */
#define STATIC_ALIGNMENT 32

#define NONCONTIGUOUS 2
#define DEFAULT_ARENA_TEST 8

/* An arena starts with a lock and flags. Then come: */
#define TOP_BEFORE_2_27 88 /* fastbins */
#define TOP_SINCE_2_27 96  /* have_fastchunks, and fastbins */
#define TOP_SINCE_2_43 8   /* neither */

/* In words. Before these lie three thresholds, arena_test and arena_max. */
struct parameter_layout {
	int mmapped_mem; /* max_mmapped_mem follows */
	int sbrk_base;
};

#define ARENA_TEST 3
#define ARENA_MAX 4
#define PARAMETER_WORDS 14

static const struct parameter_layout parameter_layouts[] = {
	{ 7, 9 },   /* since 2.24 */
	{ 7, 10 },  /* before, with max_total_mem */
	{ 10, 12 }, /* since 2.35, with huge pages */
	{ 11, 13 }, /* with thp_mode */
};

bool glibc_read(const struct glibc *glibc, uint64_t address, void *to, size_t size)
{
	uint64_t entries[MOST_READ_PAGES];
	uint64_t first = address / glibc->pages->page_bytes;
	int64_t count = (int64_t)((address + size - 1) / glibc->pages->page_bytes - first + 1);

	if (!known(plausible(address)) || count > MOST_READ_PAGES ||
	    pagemap_read(glibc->pages, first, count, entries) != count)
		return false;
	while (count--)
		if (!(entries[count] & PAGE_PRESENT))
			return false;
	return memory_read(glibc->memory, address, to, size);
}

void glibc_read_page_starts(const struct glibc *glibc, uint64_t start, int64_t pages,
			    struct page_starts *starts)
{
	uint64_t page_bytes = glibc->pages->page_bytes;
	uint64_t entries[MOST_RUN_PAGES];

	starts->count = 0;
	pages = pagemap_read(glibc->pages, start / page_bytes, pages, entries);
	for (int64_t i = 0; i < pages; i++)
		if (entries[i] & PAGE_PRESENT)
			starts->addresses[starts->count++] = start + i * page_bytes;
	memory_gather(glibc->memory, starts->addresses, 0, sizeof(*starts->words),
		      (uint64_t *)starts->words, starts->count);
}

/* No size belongs in the last bin, so it always links to itself. */
static bool are_fields(const struct arena_fields *fields, uint64_t address)
{
	uint64_t last = bin_address(address, BINS - 1);

	return fields->bins[BINS - 1][0] == last && fields->bins[BINS - 1][1] == last &&
	       fields->top && fields->next;
}

bool glibc_read_fields(const struct glibc *glibc, uint64_t address, struct arena_fields *fields)
{
	return glibc_read(glibc, address, fields, sizeof(*fields)) && are_fields(fields, address);
}

bool glibc_read_arena(const struct glibc *glibc, uint64_t address, struct arena *arena)
{
	struct arena_fields fields;
	uint32_t flags = NONCONTIGUOUS;

	if (!glibc_read_fields(glibc, address + glibc->top_offset, &fields) ||
	    (address == glibc->main_arena &&
	     !glibc_read(glibc, address + sizeof(uint32_t), &flags, sizeof(flags))) ||
	    plausible(fields.counts[glibc->has_attached_threads]) <= 0)
		return false;
	arena->address = address;
	arena->top = fields.top;
	arena->next = fields.next;
	arena->system_bytes = (int64_t)fields.counts[glibc->has_attached_threads];
	arena->is_contiguous = !(flags & NONCONTIGUOUS);
	return true;
}

/*
 * A link to an arena is to its start, so the next arena's last bin tells how far into an arena the
 * fields lie. A lone arena links to itself. If the next is in swap, alignment has to tell.
 */
static bool take_as_main_arena(struct glibc *glibc, const struct arena_fields *fields,
			       uint64_t address)
{
	static const int offsets[] = { TOP_SINCE_2_43, TOP_BEFORE_2_27, TOP_SINCE_2_27 };
	bool is_swapped = known(plausible(fields->next)) &&
			  pagemap_has_swapped(glibc->pages, fields->next, 1);
	struct arena_fields next;

	/* From the largest, since an empty bin before the last also links to itself. */
	for (size_t i = COUNT(offsets); i--;) {
		if (is_swapped ? (address - offsets[i]) % STATIC_ALIGNMENT
			       : !glibc_read_fields(glibc, fields->next + offsets[i], &next))
			continue;
		glibc->top_offset = offsets[i];
		glibc->main_arena = address - offsets[i];
		glibc->has_fastbins = offsets[i] != TOP_SINCE_2_43;
		/* The likelier, until a walk of a fastbin shows which it is. */
		glibc->has_safe_linking = offsets[i] == TOP_SINCE_2_27;
		/* It came with 2.23, and was backported. system_mem is a number of pages. */
		glibc->has_attached_threads = offsets[i] != TOP_BEFORE_2_27 || !fields->counts[0] ||
					      fields->counts[0] % glibc->pages->page_bytes;
		return true;
	}
	return false;
}

/* The top chunk of a contiguous arena ends system_mem bytes after the arena's start. */
static uint64_t contiguous_start(const struct glibc *glibc)
{
	struct arena before;
	struct arena after;
	uint64_t size;

	for (int i = 0; i < TRIES; i++)
		if (glibc_read_arena(glibc, glibc->main_arena, &before) &&
		    glibc_read(glibc, before.top + WORD, &size, sizeof(size)) &&
		    glibc_read_arena(glibc, glibc->main_arena, &after) && before.top == after.top &&
		    before.system_bytes == after.system_bytes &&
		    !((before.top + chunk_bytes(size)) % glibc->pages->page_bytes))
			return before.top + chunk_bytes(size) - before.system_bytes;
	return 0;
}

static bool are_parameters(const struct glibc *glibc, const uint64_t *words,
			   const struct parameter_layout *layout)
{
	uint64_t page_bytes = glibc->pages->page_bytes;
	uint64_t mmapped = words[layout->mmapped_mem];
	uint64_t most_mmapped = words[layout->mmapped_mem + 1];
	uint64_t base = words[layout->sbrk_base];

	return words[ARENA_TEST] == DEFAULT_ARENA_TEST && !(mmapped % page_bytes) &&
	       !(most_mmapped % page_bytes) && mmapped <= most_mmapped &&
	       (glibc->main_start ? base == glibc->main_start : base && !(base % page_bytes)) &&
	       /* max_total_mem was never set. */
	       (layout->sbrk_base == layout->mmapped_mem + 2 || !words[layout->mmapped_mem + 2]);
}

static void find_parameters(struct glibc *glibc, const uint64_t *words, size_t count,
			    uint64_t address)
{
	for (size_t i = 0; i + PARAMETER_WORDS <= count; i++) {
		/* From the longest, whose fields are not there to be mistaken in a shorter one. */
		for (size_t j = COUNT(parameter_layouts); j--;) {
			if (!are_parameters(glibc, words + i, &parameter_layouts[j]))
				continue;
			glibc->parameters = address + i * WORD;
			glibc->parameter_layout = &parameter_layouts[j];
			glibc->main_start = words[i + parameter_layouts[j].sbrk_base];
			return;
		}
	}
}

static bool find_main_arena(struct glibc *glibc, const uint64_t *words, size_t count,
			    uint64_t address)
{
	/* Backwards, so that the first empty bin to be met is the last. */
	for (int64_t i = (int64_t)(count - sizeof(struct arena_fields) / WORD); i >= 0; i--) {
		const struct arena_fields *fields = (const struct arena_fields *)(words + i);

		if (are_fields(fields, address + i * WORD))
			return take_as_main_arena(glibc, fields, address + i * WORD);
	}
	return false;
}

bool glibc_find_layout(struct glibc *glibc, struct address_range data)
{
	size_t bytes = min64(plausible(data.end - data.start), MOST_DATA_BYTES);
	uint64_t *words = bytes <= MOST_DATA_BYTES ? calloc(1, bytes) : NULL;
	size_t page_bytes = glibc->pages->page_bytes;
	struct arena arena;

	if (!words)
		return false;
	for (size_t done = 0; done + page_bytes <= bytes; done += page_bytes)
		glibc_read(glibc, data.start + done, words + done / WORD, page_bytes);

	bool is_found = find_main_arena(glibc, words, bytes / WORD, data.start) &&
			glibc_read_arena(glibc, glibc->main_arena, &arena);

	if (is_found) {
		glibc->main_start = arena.is_contiguous ? contiguous_start(glibc) : 0;
		find_parameters(glibc, words, bytes / WORD, data.start);
	} else {
		glibc->main_arena = 0;
	}
	free(words);
	return is_found;
}

struct malloc_parameters glibc_read_parameters(const struct glibc *glibc)
{
	uint64_t words[PARAMETER_WORDS];

	if (!glibc->parameters || !glibc_read(glibc, glibc->parameters, words, sizeof(words)))
		return (struct malloc_parameters){ UNKNOWN, UNKNOWN };
	return (struct malloc_parameters){ words[ARENA_MAX] ? plausible(words[ARENA_MAX]) : UNKNOWN,
					   plausible(words[glibc->parameter_layout->mmapped_mem]) };
}
