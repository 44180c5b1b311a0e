// SPDX-License-Identifier: MIT
#include "user/hotspot/memory_managers.h"

#include <string.h>

/* vmStructs leaves these classes out. What is assumed of them here is checked against names. */
#define MAX_LIST 32
#define POOL_NAME_OFFSET 8
#define MANAGER_NAME_WORD 12
#define MANAGER_WORDS 26

struct remote_stats {
	uint64_t index;
	int64_t start_time;
	int64_t end_time;
	uint64_t before;
	uint64_t after;
	int32_t pools;
};

static int read_list(const struct jvm *jvm, enum symbol symbol, uint64_t items[MAX_LIST])
{
	return vmstructs_list(&jvm->vmstructs,
			      memory_pointer(jvm->memory, jvm->symbols.addresses[symbol]), items,
			      MAX_LIST);
}

static bool has_name(const struct jvm *jvm, uint64_t pointer_at, const char *expected)
{
	char name[32];

	memory_string(jvm->memory, memory_pointer(jvm->memory, pointer_at), name, sizeof(name));
	return !strcmp(name, expected);
}

static bool is_manager(const struct jvm *jvm, uint64_t manager, const struct manager_name *wanted)
{
	const char *class = symbols_class(&jvm->symbols, memory_pointer(jvm->memory, manager));

	return (wanted->jdk8_class && !strcmp(class, wanted->jdk8_class)) ||
	       has_name(jvm, manager + MANAGER_NAME_WORD * WORD, wanted->name);
}

static bool is_stats(const struct jvm *jvm, uint64_t address, int pools)
{
	struct remote_stats stats;

	return memory_read(jvm->memory, address, &stats, sizeof(stats)) && stats.pools == pools &&
	       stats.before && stats.after;
}

/* Three fields in a row: the last statistics, their lock, the current statistics. */
static int find_stats(const struct jvm *jvm, uint64_t manager, int pools)
{
	uint64_t words[MANAGER_WORDS];

	if (!memory_read(jvm->memory, manager, words, sizeof(words)))
		return 0;
	for (int i = MANAGER_NAME_WORD + 2; i < MANAGER_WORDS; i++)
		if (is_stats(jvm, words[i], pools) && is_stats(jvm, words[i - 2], pools))
			return i * WORD;
	return 0;
}

bool memory_managers_find(struct memory_managers *managers, const struct jvm *jvm)
{
	const struct collector_names *names = jvm->names;
	uint64_t pools[MAX_LIST];
	uint64_t found[MAX_LIST];
	int pool_count = read_list(jvm, SYMBOL_POOLS, pools);
	int found_count = read_list(jvm, SYMBOL_MANAGERS, found);

	*managers = (struct memory_managers){ 0 };
	for (int pool = 0; pool < JGC_POOLS; pool++) {
		int i = 0;

		if (!names->pools[pool])
			continue;
		while (i < pool_count &&
		       !has_name(jvm, pools[i] + POOL_NAME_OFFSET, names->pools[pool]))
			i++;
		if (i == pool_count)
			return false;
		managers->pool_indexes[pool] = i;
	}
	for (int wanted = 0; wanted < JGC_MANAGERS && names->managers[wanted].name; wanted++)
		for (int i = 0; i < found_count; i++)
			if (is_manager(jvm, found[i], &names->managers[wanted]))
				managers->addresses[wanted] = found[i];
	managers->stats_offset = find_stats(jvm, managers->addresses[0], pool_count);
	return managers->stats_offset || !names->managers[0].name;
}

static bool read_pools(const struct memory_managers *managers, const struct jvm *jvm,
		       uint64_t usages, struct spaces *spaces)
{
	uint64_t used[JGC_POOLS];

	for (int pool = 0; pool < JGC_POOLS; pool++)
		used[pool] = usages + managers->pool_indexes[pool] * USAGE_BYTES;
	memory_gather(jvm->memory, used, USAGE_USED_OFFSET, WORD, used, JGC_POOLS);
	*spaces = unknown_spaces;
	spaces->eden = plausible(used[JGC_EDEN]);
	spaces->survivor = plausible(used[JGC_SURVIVOR]);
	spaces->old = plausible(used[JGC_OLD]);
	spaces->metaspace = plausible(used[JGC_METASPACE]);
	spaces->heap = known_sum(spaces_young(spaces), spaces->old);
	return spaces->metaspace > 0;
}

int64_t memory_managers_latest(const struct memory_managers *managers, const struct jvm *jvm,
			       int manager, struct spaces *before, struct spaces *after)
{
	struct memory *memory = jvm->memory;
	uint64_t latest_at = managers->addresses[manager] + managers->stats_offset - 2 * WORD;
	uint64_t latest = managers->stats_offset ? memory_pointer(memory, latest_at) : 0;
	struct remote_stats stats;

	/* The JVM swaps this record with the one that it fills in. */
	return latest && memory_read(memory, latest, &stats, sizeof(stats)) &&
			       read_pools(managers, jvm, stats.before, before) &&
			       read_pools(managers, jvm, stats.after, after) &&
			       memory_pointer(memory, latest_at) == latest
		       ? plausible(stats.index)
		       : UNKNOWN;
}
