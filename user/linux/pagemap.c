// SPDX-License-Identifier: MIT
#include "user/linux/pagemap.h"

#include <fcntl.h>
#include <stdlib.h>
#include <string.h>
#include <unistd.h>

#include "user/linux/mappings.h"
#include "user/util/system.h"

#define MOST_AREAS (1 << 20)

static bool add_if_writable(void *context, const struct vma *vma)
{
	struct pagemap *pages = context;
	bool is_shared = vma->permissions[3] == 's';

	if (vma->permissions[1] != 'w')
		return true;

	struct area *area = pages->areas.count < MOST_AREAS ? ARRAY_APPEND(&pages->areas) : NULL;

	if (area)
		*area = (struct area){ vma->start / pages->page_bytes, vma->end / pages->page_bytes,
				       vma->file_offset / pages->page_bytes, is_shared,
				       is_shared && strstr(vma->path, "java_heap") };
	return area;
}

bool pagemap_open_entries(struct pagemap *pages, const struct process *process)
{
	*pages = (struct pagemap){ openat(process->directory, "pagemap", O_RDONLY | O_CLOEXEC),
				   sysconf(_SC_PAGESIZE) };
	return pages->pagemap >= 0;
}

bool pagemap_open(struct pagemap *pages, const struct process *process)
{
	return pagemap_open_entries(pages, process) &&
	       mappings_each_vma(process, add_if_writable, pages) && pages->areas.count;
}

void pagemap_close(struct pagemap *pages)
{
	close_fd(&pages->pagemap);
	free(pages->areas.items);
}

int64_t pagemap_read(const struct pagemap *pages, uint64_t first, int64_t count, uint64_t *entries)
{
	return max64(pread(pages->pagemap, entries, min64(count, MOST_RUN_PAGES) * WORD,
			   (off_t)(first * WORD)),
		     0) /
	       WORD;
}

bool pagemap_has_swapped(const struct pagemap *pages, uint64_t address, size_t bytes)
{
	uint64_t entries[MOST_RUN_PAGES];
	int64_t end = divide_up((int64_t)(address + bytes), pages->page_bytes);

	for (int64_t page = (int64_t)address / pages->page_bytes; page < end;
	     page += MOST_RUN_PAGES)
		for (int64_t i = pagemap_read(pages, page, end - page, entries); i--;)
			if (entries[i] & PAGE_SWAPPED)
				return true;
	return false;
}

struct page_count page_count_begin(int64_t mapped, bool only_anonymous)
{
	return (struct page_count){ only_anonymous, mapped / MOST_PAGES_READ + 1 };
}

static void count_run(struct page_count *count, const struct pagemap *pages, uint64_t first,
		      int64_t length)
{
	/* The kernel's page of zeros is present too, but not exclusive, and is not resident. */
	uint64_t wanted = count->only_anonymous ? PAGE_PRESENT | PAGE_EXCLUSIVE : PAGE_PRESENT;
	uint64_t mask = count->only_anonymous ? wanted | PAGE_FILE : wanted;
	uint64_t entries[MOST_RUN_PAGES];

	for (int64_t i = pagemap_read(pages, first, length, entries); i--;)
		count->present += (entries[i] & mask) == wanted;
}

void page_count_add(struct page_count *count, const struct pagemap *pages, uint64_t first,
		    uint64_t end)
{
	int64_t period = count->stride * MOST_RUN_PAGES;

	for (uint64_t page = first; page < end;) {
		int64_t phase = count->passed % period;
		bool is_read = phase < MOST_RUN_PAGES;
		int64_t length = min64((is_read ? MOST_RUN_PAGES : period) - phase, end - page);

		if (is_read)
			count_run(count, pages, page, length);
		page += length;
		count->passed += length;
	}
}

int64_t page_count_total(const struct page_count *count)
{
	return min64(count->present * count->stride, count->passed);
}
