// SPDX-License-Identifier: MIT
#include "user/tracer/symbol_cache.h"

#include <stdlib.h>
#include <string.h>

#include "user/hotspot/klass.h"
#include "user/tracer/address_map.h"

#define ENTRIES 8192
#define BATCH 256

/* The first bytes of a Symbol, which are the whole of nearly all. */
struct cached_symbol {
	uint64_t address;
	char *note;
	uint32_t size;
	char bytes[108];
};

struct symbol_cache {
	const struct vmstructs *vmstructs;
	int64_t length_at;
	int64_t body_at;
	struct address_map by_address;
	size_t count;
	size_t read;
	struct cached_symbol entries[ENTRIES];
};

struct symbol_cache *symbol_cache_open(const struct vmstructs *vmstructs)
{
	struct symbol_cache *cache = malloc(sizeof(*cache));

	if (!cache)
		return NULL;
	memset(cache, 0, offsetof(struct symbol_cache, entries));
	cache->vmstructs = vmstructs;
	cache->length_at = vmstructs_find(vmstructs, "Symbol::_length");
	cache->body_at = vmstructs_find(vmstructs, "Symbol::_body");
	return cache;
}

void symbol_cache_close(struct symbol_cache *cache)
{
	if (cache)
		address_map_free(&cache->by_address);
	free(cache);
}

void symbol_cache_begin(struct symbol_cache *cache)
{
	if (cache->count < ENTRIES * 3 / 4)
		return;
	address_map_clear(&cache->by_address);
	cache->count = cache->read = 0;
}

static struct cached_symbol *find(const struct symbol_cache *cache, uint64_t symbol)
{
	return RECORD_OF(address_map_find(&cache->by_address, symbol), struct cached_symbol,
			 address);
}

void symbol_cache_want(struct symbol_cache *cache, uint64_t symbol)
{
	if (!symbol || cache->count == ENTRIES || find(cache, symbol))
		return;

	struct cached_symbol *entry = &cache->entries[cache->count];

	entry->address = symbol;
	entry->note = NULL;
	entry->size = 0;
	cache->count += address_map_put(&cache->by_address, &entry->address);
}

void symbol_cache_read(struct symbol_cache *cache)
{
	for (size_t count; cache->read < cache->count; cache->read += count) {
		struct cached_symbol *batch = cache->entries + cache->read;
		struct iovec local[BATCH];
		struct iovec remote[BATCH];

		count = min64(BATCH, (int64_t)(cache->count - cache->read));
		for (size_t i = 0; i < count; i++) {
			local[i] = (struct iovec){ batch[i].bytes, sizeof(batch[i].bytes) };
			remote[i] = (struct iovec){ (void *)batch[i].address, local[i].iov_len };
		}
		memory_read_pieces(cache->vmstructs->memory, local, remote, count);
		for (size_t i = 0; i < count; i++)
			batch[i].size = local[i].iov_len;
	}
}

void symbol_cache_text(const struct symbol_cache *cache, uint64_t symbol, char *to, size_t size)
{
	const struct cached_symbol *entry = find(cache, symbol);
	uint16_t whole;

	if (entry && known(cache->length_at) && cache->length_at + 2 <= cache->body_at &&
	    cache->body_at <= entry->size) {
		memcpy(&whole, entry->bytes + cache->length_at, sizeof(whole));

		int64_t length = min64(whole, (int64_t)size - 1);

		if (cache->body_at + length <= entry->size) {
			*(char *)mempcpy(to, entry->bytes + cache->body_at, length) = 0;
			return;
		}
	}
	klass_symbol(cache->vmstructs, symbol, to, size);
}

char **symbol_cache_note(struct symbol_cache *cache, uint64_t symbol)
{
	struct cached_symbol *entry = find(cache, symbol);

	return entry ? &entry->note : NULL;
}
