// SPDX-License-Identifier: MIT
#include "user/tracer/block_image.h"

#include <string.h>

#define MOST_RUNS (IMAGES * (IMAGE_PAGES + 1))

struct runs {
	struct iovec local[MOST_RUNS];
	struct iovec remote[MOST_RUNS];
	struct block_image *images[MOST_RUNS];
	size_t count;
};

static uint32_t pages_below(const struct block_image *image, uint64_t end)
{
	return end > image->start ? (1U << min64(plausible(end - image->start) / IMAGE_PAGE_BYTES,
						 IMAGE_PAGES)) -
					    1
				  : 0;
}

static uint64_t end_of(const address_ranges *ranges, uint64_t start)
{
	const struct address_range *range = heap_ranges_next(ranges, start);

	return range && range->start <= start ? range->end : 0;
}

void block_image_place(struct block_image *image, uint64_t start, const struct heap_ranges *ranges)
{
	image->start = start;
	image->limit =
		(uint64_t)max64((int64_t)start, max64((int64_t)end_of(&ranges->young, start),
						      (int64_t)end_of(&ranges->used, start)));
	image->settled = pages_below(image, end_of(&ranges->settled, start));
	image->wanted = image->loaded = image->current = 0;
}

static void add_runs(struct runs *runs, struct block_image *image, void *to, uint32_t pages)
{
	while (pages) {
		size_t first = __builtin_ctz(pages);
		size_t count = __builtin_ctz(~(pages >> first));
		size_t offset = first * IMAGE_PAGE_BYTES;

		runs->images[runs->count] = image;
		runs->local[runs->count] =
			(struct iovec){ (char *)to + offset, count * IMAGE_PAGE_BYTES };
		runs->remote[runs->count++] =
			(struct iovec){ (void *)(image->start + offset), count * IMAGE_PAGE_BYTES };
		pages &= ~0U << (first + count);
	}
}

static void accept_run(const struct runs *runs, size_t index, bool is_second)
{
	struct block_image *image = runs->images[index];
	size_t offset = (uint64_t)runs->remote[index].iov_base - image->start;

	for (size_t end = offset + runs->local[index].iov_len; offset < end;
	     offset += IMAGE_PAGE_BYTES) {
		uint32_t page = 1U << offset / IMAGE_PAGE_BYTES;

		if (!is_second) {
			image->loaded |= page;
			image->current |= page & image->settled;
		} else if (!memcmp(image->bytes + offset, image->second + offset,
				   IMAGE_PAGE_BYTES)) {
			image->current |= page & image->loaded;
		}
	}
}

int block_image_load(struct block_image *const *images, size_t count, struct heap_access *access)
{
	struct runs runs;

	runs.count = 0;
	for (size_t i = 0; i < count; i++) {
		struct block_image *image = images[i];

		image->current = image->loaded &= image->settled;
		image->wanted &=
			~image->loaded & pages_below(image, image->limit + IMAGE_PAGE_BYTES - 1);
		add_runs(&runs, image, image->bytes, image->wanted);
	}

	size_t first_copies = runs.count;

	for (size_t i = 0; i < count; i++) {
		add_runs(&runs, images[i], images[i]->second,
			 images[i]->wanted & ~images[i]->settled);
		images[i]->wanted = 0;
	}

	int error = runs.count
			    ? heap_access_read_pieces(access, runs.local, runs.remote, runs.count)
			    : 0;

	for (size_t i = 0; !error && i < runs.count; i++)
		accept_run(&runs, i, i >= first_copies);
	return error;
}
