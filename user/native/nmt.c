// SPDX-License-Identifier: MIT
/*
 * The malloc table has two counters for each category, of its blocks and of its arenas, and then
 * one of all blocks. A counter starts with a count and a size. The mmap table has a reserved and a
 * committed size for each category. Later JDKs add peaks to both, so the symbols' sizes give the
 * strides.
 */
#include "user/native/nmt.h"

#include <string.h>

#include "model/text.h"

#define MOST_TABLE_CATEGORIES 64
#define MOST_STRIDE_WORDS 8
#define LEVEL_SUMMARY 2
#define LEVEL_DETAIL 3
/* What NMT adds to each block. */
#define HEADER_BYTES 16
#define FOOTER_BYTES 2
#define FIRST_JDK_WITH_FOOTERS 22

enum {
	COUNTER_COUNT,
	COUNTER_SIZE
};

enum {
	MMAP_RESERVED,
	MMAP_COMMITTED
};

struct table {
	size_t stride; /* in words */
	uint64_t words[(2 * MOST_TABLE_CATEGORIES + 1) * MOST_STRIDE_WORDS];
};

struct tables {
	size_t categories;
	struct table names; /* each row ends with the name that jcmd prints */
	struct table malloc;
	struct table mmap;
};

static bool read_table(const struct jvm *jvm, enum symbol symbol, size_t rows, size_t least_stride,
		       struct table *table)
{
	uint64_t bytes = jvm->symbols.sizes[symbol];

	table->stride = bytes / WORD / rows;
	return table->stride >= least_stride && table->stride <= MOST_STRIDE_WORDS &&
	       table->stride * rows * WORD == bytes &&
	       memory_read(jvm->memory, jvm->symbols.addresses[symbol], table->words, bytes);
}

static bool read_tables(const struct jvm *jvm, struct tables *tables)
{
	bool has_pairs = jvm->symbols.addresses[SYMBOL_NMT_NAME_PAIRS];
	enum symbol names = has_pairs ? SYMBOL_NMT_NAME_PAIRS : SYMBOL_NMT_NAMES;
	size_t count = jvm->symbols.sizes[names] / WORD / (has_pairs ? 2 : 1);

	tables->categories = count;
	return count && count <= MOST_TABLE_CATEGORIES &&
	       read_table(jvm, names, count, 1, &tables->names) &&
	       read_table(jvm, SYMBOL_NMT_MALLOC, 2 * count + 1, 2, &tables->malloc) &&
	       read_table(jvm, SYMBOL_NMT_MMAP, count, 2, &tables->mmap);
}

static int64_t cell(const struct table *table, size_t row, size_t column)
{
	return plausible(table->words[row * table->stride + column]);
}

static int64_t sum_arenas(const struct tables *tables)
{
	int64_t sum = 0;

	for (size_t i = 0; i < tables->categories; i++)
		sum = known_sum(sum, cell(&tables->malloc, 2 * i + 1, COUNTER_SIZE));
	return sum;
}

static int64_t tracking_overhead(const struct jvm *jvm, const struct tables *tables)
{
	return known_product(
		cell(&tables->malloc, 2 * tables->categories, COUNTER_COUNT),
		HEADER_BYTES + (jvm->identity.jdk >= FIRST_JDK_WITH_FOOTERS ? FOOTER_BYTES : 0));
}

static struct nmt_category read_category(const struct jvm *jvm, const struct tables *tables,
					 size_t index)
{
	const struct table *names = &tables->names;
	struct nmt_category category = {
		.malloc = known_sum(cell(&tables->malloc, 2 * index, COUNTER_SIZE),
				    cell(&tables->malloc, 2 * index + 1, COUNTER_SIZE)),
		.mmap_reserved = cell(&tables->mmap, index, MMAP_RESERVED),
		.mmap_committed = cell(&tables->mmap, index, MMAP_COMMITTED),
	};

	memory_string(jvm->memory, names->words[(index + 1) * names->stride - 1], category.name,
		      sizeof(category.name));
	/* Every arena is made of these chunks, and is counted in its own category. */
	if (!strcmp(category.name, "Arena Chunk"))
		category.malloc = known_excess(category.malloc, sum_arenas(tables));
	if (!strcmp(category.name, "Native Memory Tracking"))
		category.malloc = known_sum(category.malloc, tracking_overhead(jvm, tables));
	/* The table has only what the last jcmd found. */
	if (!strcmp(category.name, "Thread Stack") && jvm->identity.jdk > 8)
		category.mmap_committed = UNKNOWN;
	/* ZGC commits its heap in a file, which newer JDKs track in another table. */
	if (!strcmp(category.name, "Java Heap") && !category.mmap_committed)
		category.mmap_committed = UNKNOWN;
	return category;
}

static enum nmt_state find_state(const struct jvm *jvm)
{
	int64_t level = memory_number(jvm->memory, jvm->symbols.addresses[SYMBOL_NMT_LEVEL], 4);
	char flag[16];

	if (known(level))
		return level == LEVEL_SUMMARY || level == LEVEL_DETAIL ? NMT_READ : NMT_OFF;
	if (jvm->depth == DEPTH_PERFDATA)
		return NMT_UNREAD;
	flags_string(&jvm->flags, "NativeMemoryTracking", flag, sizeof(flag));
	if (!strcmp(flag, "off"))
		return NMT_OFF;
	return flag[0] && jvm->depth == DEPTH_SYMBOLS ? NMT_HIDDEN : NMT_UNREAD;
}

void nmt_read(const struct jvm *jvm, struct nmt_summary *summary)
{
	struct tables tables;

	*summary = (struct nmt_summary){ find_state(jvm) };
	if (summary->state != NMT_READ)
		return;
	if (!read_tables(jvm, &tables)) {
		summary->state = NMT_HIDDEN;
		return;
	}
	for (size_t i = 0; i < tables.categories && summary->count < MOST_NMT_CATEGORIES; i++) {
		struct nmt_category category = read_category(jvm, &tables, i);

		if (category.malloc || category.mmap_reserved)
			summary->categories[summary->count++] = category;
	}
}
