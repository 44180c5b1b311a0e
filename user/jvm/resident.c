// SPDX-License-Identifier: MIT
#include "user/jvm/resident.h"

#include <fcntl.h>
#include <stdlib.h>
#include <unistd.h>

#include "user/base/system.h"

#define PAGE_PRESENT (1ULL << 63)
#define PROBES_IN_COMMITTED 256
#define MOST_PROBES 1024
#define RUN_PAGES 512

/* Of up to RUN_PAGES pages. */
static int64_t count_present(int pagemap, uint64_t page, int64_t count)
{
	uint64_t entries[RUN_PAGES];
	ssize_t length = pread(pagemap, entries, count * WORD, (off_t)(page * WORD));
	int64_t present = 0;

	for (ssize_t i = 0; i < length / WORD; i++)
		present += !!(entries[i] & PAGE_PRESENT);
	return present;
}

/* Between a page that is there and one that is not, the edge is found by halving. */
static int64_t count_between(int pagemap, uint64_t first, int64_t count, bool first_present)
{
	int64_t present = 0;

	while (count > RUN_PAGES) {
		int64_t half = count / 2;
		bool edge_is_later = count_present(pagemap, first + half, 1) == first_present;

		if (edge_is_later == first_present)
			present += edge_is_later ? half : count - half;
		first += edge_is_later ? half : 0;
		count = edge_is_later ? count - half : half;
	}
	return present + count_present(pagemap, first, count);
}

/*
 * The kernel's own count, smaps, walks every page while it holds the JVM's address space. A heap
 * is touched in long runs, so probing a few hundred pages finds their edges.
 */
static int64_t measure(const struct jvm *jvm, int64_t committed)
{
	const struct structs *structs = &jvm->structs;
	uint64_t reserved =
		structs_member(structs, structs_follow_static(structs, "Universe::_collectedHeap"),
			       "CollectedHeap::_reserved");
	int64_t page_bytes = sysconf(_SC_PAGESIZE);
	uint64_t first = structs_follow(structs, reserved, "MemRegion::_start") / page_bytes;
	int64_t pages = plausible(structs_follow(structs, reserved, "MemRegion::_word_size")) *
			WORD / page_bytes;
	int64_t stride =
		max64(committed / page_bytes / PROBES_IN_COMMITTED, pages / MOST_PROBES) + 1;
	int pagemap = openat(jvm->process.directory, "pagemap", O_RDONLY | O_CLOEXEC);
	int64_t present = pagemap >= 0 && first ? 0 : UNKNOWN;
	bool here = count_present(pagemap, first, 1);

	for (int64_t at = 0; known(present) && at < pages; at += stride) {
		int64_t count = min64(stride, pages - at);
		bool next = count_present(pagemap, first + min64(at + count, pages - 1), 1);

		present += here != next ? count_between(pagemap, first + at, count, here)
					: here * count;
		here = next;
	}
	close_fd(&pagemap);
	return known_product(present, page_bytes);
}

int64_t resident_heap(struct resident *resident, const struct jvm *jvm,
		      const struct process_status *status, int64_t committed)
{
	/* ZGC's heap is a shared-memory file, which the kernel counts apart. */
	if (jvm->facts.collector == COLLECTOR_ZGC)
		return status->shared;
	if (jvm->depth < DEPTH_TABLES || !known(status->resident))
		return UNKNOWN;
	if (llabs(status->resident - resident->at_resident) > status->resident / 200)
		*resident = (struct resident){ measure(jvm, committed), status->resident };
	return min64(resident->heap, status->resident);
}
