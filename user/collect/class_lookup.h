/* SPDX-License-Identifier: MIT */
/* Finds a live JVM's classes in a histogram: by reading names, and through a cache for walks. */
#pragma once

#include "model/analysis/class_histogram.h"
#include "user/hotspot/jvm.h"
#include "user/hotspot/klass.h"

_Static_assert(CLASS_NAME_BYTES <= LATE_NAME_BYTES, "a class's name fits its sum");

/* Without `jvm`, a new sum has no name. NULL without memory. */
static inline struct class_sum *class_lookup(struct class_sum **table, const struct jvm *jvm,
					     int64_t group, uint64_t class)
{
	struct class_key key = { class, group };
	struct class_sum *sum = class_histogram_get(*table, key);

	if (!sum && (sum = class_histogram_add(table, key, "", 0)) && jvm)
		klass_name(&jvm->vmstructs, class, sum->name, CLASS_NAME_BYTES);
	return sum;
}

static inline struct class_key class_key_of(uint64_t class, int64_t group, int64_t object_bytes)
{
	return (struct class_key){ class, group, class_histogram_size_class(object_bytes) };
}

/* A histogram behind a direct-mapped cache, which saves a heap walk a hash lookup per object. */
struct class_cache {
	struct class_sum *table;
	struct cached_class {
		struct class_sum *sum;
		int note; /* the caller's; 0 after a miss */
	} slots[1024];
};

/* Adds a nameless sum for a new key. NULL without memory. A key by value would slow each hit. */
static inline struct cached_class *class_cache_get(struct class_cache *cache, uint64_t class,
						   int64_t group, int64_t size)
{
	struct cached_class *slot = &cache->slots[(class + size) / WORD % COUNT(cache->slots)];
	struct class_sum *sum = slot->sum;

	if (sum && sum->key.class == class && sum->key.group == group && sum->key.size == size)
		return slot;
	sum = class_histogram_add(&cache->table, (struct class_key){ class, group, size }, "", 0);
	*slot = (struct cached_class){ sum };
	return sum ? slot : NULL;
}

static inline void class_cache_clear(struct class_cache *cache)
{
	class_histogram_free(&cache->table);
	memset(cache->slots, 0, sizeof(cache->slots));
}
