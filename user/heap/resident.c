// SPDX-License-Identifier: MIT
#include "user/heap/resident.h"

#include <math.h>
#include <stdlib.h>

#include "user/heap/heap_ops.h"
#include "user/linux/pagemap.h"
#include "user/util/system.h"

#define LEAST_CHANGE (2 * MB)
/* After a measurement, this many times as long passes before the next. */
#define PAUSE_FACTOR 100

/* Before it had generations, ZGC mapped its heap three times, in pieces of this size. */
#define Z_VIEWS 3
#define Z_GRANULE (2 * MB)
#define Z_SAMPLED_GRANULES 2048
#define Z_RUN_PAGES 16
/* A thorough look reads whole granules, and up to this many. */
#define Z_THOROUGH_GRANULES 8192

/* The heap, or all private memory outside it. In pages. */
struct side {
	uint64_t heap_first;
	uint64_t heap_end;
	bool is_heap;
};

/* Returns how many parts of an area lie on a side: the heap may split it in two. */
static int parts_of(const struct area *area, struct side side, struct area parts[2])
{
	int64_t first = min64(max64(side.heap_first, area->first), area->end);
	int64_t end = min64(max64(side.heap_end, area->first), area->end);

	if (side.is_heap) {
		parts[0] = (struct area){ first, end };
		return 1;
	}
	parts[0] = (struct area){ area->first, first };
	parts[1] = (struct area){ end, area->end };
	return area->is_shared ? 0 : 2;
}

static int64_t count_mapped(const struct pagemap *pages, struct side side, bool only_shared)
{
	struct area parts[2];
	const struct area *end = pages->areas.items + pages->areas.count;
	int64_t mapped = 0;

	for (const struct area *area = pages->areas.items; area < end; area++)
		for (int i = parts_of(area, side, parts); i-- && (area->is_shared || !only_shared);)
			mapped += (int64_t)(parts[i].end - parts[i].first);
	return mapped;
}

static int64_t count_present(const struct pagemap *pages, struct side side, int64_t mapped)
{
	struct page_count count = page_count_begin(mapped, !side.is_heap);
	struct area parts[2];
	const struct area *end = pages->areas.items + pages->areas.count;

	for (const struct area *area = pages->areas.items; area < end; area++)
		for (int i = parts_of(area, side, parts); i--;)
			page_count_add(&count, pages, parts[i].first, parts[i].end);
	return page_count_total(&count);
}

static int64_t anonymous(const struct process_status *status)
{
	return status->anonymous + status->huge;
}

/*
 * RssAnon is the heap plus the rest, so measuring either gives the other. Measure the one with
 * fewer mapped pages.
 */
static void measure_outside(struct resident *resident, const struct pagemap *pages,
			    const struct jvm *jvm, const struct process_status *status)
{
	struct extent range = heap_layout_range(jvm);

	if (!range.bottom || !known(plausible(range.end - range.bottom)))
		return;

	struct side rest = { range.bottom / pages->page_bytes, range.end / pages->page_bytes };
	struct side heap = { rest.heap_first, rest.heap_end, true };
	int64_t heap_pages = count_mapped(pages, heap, false);
	int64_t rest_pages = count_mapped(pages, rest, false);
	/* -XX:AllocateHeapAt puts the heap in a file. */
	bool is_anonymous = !count_mapped(pages, heap, true);
	int64_t present = is_anonymous && rest_pages < heap_pages
				  ? anonymous(status) - count_present(pages, rest, rest_pages) *
								pages->page_bytes
				  : count_present(pages, heap, heap_pages) * pages->page_bytes;

	resident->outside = status->resident - present;
	resident->heap_limit = heap_pages * pages->page_bytes;
	resident->is_measured = true;
}

/* Compares the views of a run of pages in each of some granules of the heap's file. */
static void measure_views(struct resident *resident, const struct pagemap *pages, int64_t committed)
{
	uint64_t granule_pages = Z_GRANULE / pages->page_bytes;
	int64_t granules = resident->is_thorough ? Z_THOROUGH_GRANULES : Z_SAMPLED_GRANULES;
	int64_t run = resident->is_thorough ? min64(granule_pages, MOST_RUN_PAGES) : Z_RUN_PAGES;
	uint64_t period = (max64(committed, 0) / Z_GRANULE / granules + 1) * granule_pages;
	/* What is committed need not be the start of the file. */
	uint64_t slots = 4 * granules;
	uint8_t *seen = calloc(slots, run / 8); /* a bit for each page */
	uint64_t entries[MOST_RUN_PAGES];
	uint64_t budget = Z_VIEWS * slots;
	int64_t mapped = 0;
	int64_t distinct = 0;
	const struct area *end = pages->areas.items + pages->areas.count;

	if (!seen)
		return;
	for (const struct area *area = pages->areas.items; area < end; area++) {
		for (uint64_t slot = (area->file_offset + period - 1) / period;
		     area->is_zgc_heap && slot < slots && budget; slot++, budget--) {
			uint64_t page = area->first + slot * period - area->file_offset +
					slot * run % granule_pages;

			if (page >= area->end)
				break;
			for (int64_t i = pagemap_read(pages, page, run, entries); i--;) {
				uint8_t *bits = &seen[(slot * run + i) / 8];

				if (!(entries[i] & PAGE_PRESENT))
					continue;
				mapped++;
				distinct += !(*bits >> i % 8 & 1);
				*bits |= 1U << i % 8;
			}
		}
	}
	free(seen);
	resident->views = distinct ? (double)mapped / (double)distinct : 1;
	resident->is_measured = true;
}

static void measure_if_due(struct resident *resident, const struct jvm *jvm,
			   const struct process_status *status, int64_t committed)
{
	int64_t began_cpu_ns = clock_ns(CLOCK_THREAD_CPUTIME_ID);
	struct pagemap pages;

	if ((resident->is_measured &&
	     llabs(status->resident - resident->at_resident) < LEAST_CHANGE) ||
	    clock_ns(CLOCK_MONOTONIC) < resident->next_ns)
		return;
	*resident = (struct resident){ resident->is_thorough, .at_resident = status->resident };
	if (pagemap_open(&pages, &jvm->process)) {
		if (heap_ops_of(jvm)->is_in_shared_memory)
			measure_views(resident, &pages, committed);
		else
			measure_outside(resident, &pages, jvm, status);
	}
	pagemap_close(&pages);
	resident->next_ns = clock_ns(CLOCK_MONOTONIC) +
			    PAUSE_FACTOR * (clock_ns(CLOCK_THREAD_CPUTIME_ID) - began_cpu_ns);
}

/* ZGC's heap is a file in shared memory, which the kernel counts apart, once for each view. */
static struct resident_size read_zgc(struct resident *resident, const struct jvm *jvm,
				     const struct process_status *status, int64_t committed)
{
	bool has_one_view = jvm_is_generational(jvm);
	int views = has_one_view ? 1 : Z_VIEWS;
	int64_t limit = known_or(committed, PLAUSIBLE_MAX);
	int64_t mapped = min64(status->shared + status->huge, views * limit);
	int64_t heap = mapped / views;

	if (!has_one_view && heap < limit) {
		measure_if_due(resident, jvm, status, committed);
		if (!resident->is_measured)
			return (struct resident_size){ UNKNOWN, UNKNOWN };
		heap = min64(llround((double)mapped / resident->views), limit);
	}
	return (struct resident_size){ status->resident - mapped + heap, heap };
}

struct resident_size resident_read(struct resident *resident, const struct jvm *jvm,
				   const struct process_status *status, int64_t committed)
{
	struct resident_size size = { status->resident, UNKNOWN };

	if (!known(status->resident))
		return size;
	if (heap_ops_of(jvm)->is_in_shared_memory)
		return read_zgc(resident, jvm, status, committed);
	if (jvm->depth != DEPTH_PERFDATA)
		measure_if_due(resident, jvm, status, committed);
	if (resident->is_measured)
		size.heap = min64(max64(status->resident - resident->outside, 0),
				  min64(max64(resident->heap_limit, committed), status->resident));
	return size;
}

int64_t resident_total(const struct jvm *jvm, const struct process_status *status,
		       int64_t committed)
{
	return heap_ops_of(jvm)->is_in_shared_memory
		       ? resident_read(&(struct resident){ 0 }, jvm, status, committed).total
		       : status->resident;
}
