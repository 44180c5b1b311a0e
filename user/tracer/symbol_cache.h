/* SPDX-License-Identifier: MIT */
/* Copies of HotSpot's Symbols, which are asked for one by one and read many at a time. */
#pragma once

#include "user/hotspot/vmstructs.h"

struct symbol_cache;

/* NULL without memory. Keep it only briefly: a Symbol is freed with the last class that uses it. */
struct symbol_cache *symbol_cache_open(const struct vmstructs *vmstructs);
void symbol_cache_close(struct symbol_cache *cache);

/* Starts a batch, and may forget the earlier ones. */
void symbol_cache_begin(struct symbol_cache *cache);
void symbol_cache_want(struct symbol_cache *cache, uint64_t symbol);
void symbol_cache_read(struct symbol_cache *cache);

/* As klass_symbol(), which it falls back on. */
void symbol_cache_text(const struct symbol_cache *cache, uint64_t symbol, char *to, size_t size);

/* Where the caller may note its own copy of the text; NULL if the Symbol is not cached. */
char **symbol_cache_note(struct symbol_cache *cache, uint64_t symbol);
