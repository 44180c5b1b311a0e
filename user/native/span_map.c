// SPDX-License-Identifier: MIT
#include "user/native/span_map.h"

#include "model/text.h"

#define HUGE_PAGES "/anon_hugepage"
#define MOST_SPANS (1 << 20)
/* The loader writes relocations to a library, and then makes them read-only. */
#define MOST_RELOCATED_BYTES (8 * MB)

static bool is_anonymous(const char *path)
{
	return !*path || !strcmp(path, "[heap]") || !strcmp(path, "[stack]") ||
	       text_starts(path, "[anon:") || mapping_has_name(path, HUGE_PAGES) ||
	       !strcmp(path, "/dev/zero");
}

bool span_map_add(void *context, const struct vma *vma)
{
	struct span_map *map = context;
	struct span span = { vma->start, vma->end, SPAN_FILE, PART_FILES };
	bool is_writable = vma->permissions[1] == 'w';

	if (vma->permissions[3] == 's') {
		span.kind = SPAN_SHARED;
	} else if (is_anonymous(vma->path)) {
		span.kind = text_starts(vma->permissions, "---") ? SPAN_RESERVED
			    : is_writable			 ? SPAN_WRITABLE
								 : SPAN_READ_ONLY;
		span.part = strcmp(vma->path, "[stack]") ? PART_OTHER : PART_STACKS;
		if (mapping_has_name(vma->path, HUGE_PAGES))
			map->has_failed |= !range_list_add(&map->huge, vma->start, vma->end);
	} else if (!is_writable && (!text_starts(vma->permissions, "r--") || *vma->path == '[' ||
				    vma->end - vma->start > MOST_RELOCATED_BYTES)) {
		return true;
	}
	/* A mapping that changes while the list is read may be listed twice. */
	if (map->spans.count)
		span.start = max64(span.start, map->spans.items[map->spans.count - 1].end);
	return span.start >= span.end ||
	       (map->spans.count < MOST_SPANS && ARRAY_PUSH(&map->spans, span));
}

void span_map_free(struct span_map *map)
{
	free(map->spans.items);
	free(map->claims.items);
	free(map->huge.items);
}

void span_map_claim(struct span_map *map, uint64_t start, uint64_t end)
{
	if (start && start < end && end < INT64_MAX / 2)
		map->has_failed |=
			!range_list_add(&map->claims, round_down((int64_t)start, map->page_bytes),
					round_up((int64_t)end, map->page_bytes));
}

/* Moves the front of a span, up to `end`, to the map. */
static void take_front(struct span_map *map, struct span *span, uint64_t end, enum memory_part part)
{
	end = min64(end, span->end);
	if (end <= span->start)
		return;
	map->has_failed |=
		!ARRAY_PUSH(&map->spans, (struct span){ span->start, end, span->kind, part });
	span->start = end;
}

void span_map_assign(struct span_map *map, enum memory_part part)
{
	const struct address_range *claims = map->claims.items;
	struct span *spans = map->spans.items;
	size_t count = map->spans.count;
	size_t next = 0;

	if (!map->claims.count)
		return;
	range_list_order(&map->claims);
	memset(&map->spans, 0, sizeof(map->spans));
	map->has_failed |= !ARRAY_RESERVE(&map->spans, count + 2 * map->claims.count);
	for (size_t i = 0; i < count; i++) {
		struct span span = spans[i];
		bool is_claimed = span.part != PART_OTHER && span.part != PART_FILES;

		for (; !is_claimed && next < map->claims.count; next++) {
			take_front(map, &span, claims[next].start, span.part);
			take_front(map, &span, claims[next].end, part);
			if (claims[next].end > span.end)
				break;
		}
		take_front(map, &span, span.end, span.part);
	}
	free(spans);
	map->claims.count = 0;
}

static int compare_address(const void *address, const void *item)
{
	uint64_t at = *(const uint64_t *)address;
	const struct span *span = item;

	return (at >= span->end) - (at < span->start);
}

const struct span *span_map_find(const struct span_map *map, uint64_t address)
{
	return map->spans.count ? bsearch(&address, map->spans.items, map->spans.count,
					  sizeof(struct span), compare_address)
				: NULL;
}

bool span_map_is_unclaimed(const struct span_map *map, uint64_t start, uint64_t end)
{
	for (const struct span *span; start < end; start = span->end) {
		span = span_map_find(map, start);
		if (!span || span->part != PART_OTHER)
			return false;
	}
	return true;
}
