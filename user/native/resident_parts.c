// SPDX-License-Identifier: MIT
#include "user/native/resident_parts.h"

#include "model/text.h"
#include "user/heap/heap_ops.h"
#include "user/heap/resident.h"
#include "user/native/jvm_ranges.h"
#include "user/native/stack_ranges.h"

struct measurement {
	struct resident_parts *state;
	struct jvm *jvm;
	struct memory_parts *memory;
	bool is_whole;
	struct pagemap pages;
	struct span_map map;
	bool is_found[MEMORY_PARTS];
	int64_t mapped[MEMORY_PARTS]; /* private and accessible */
	bool is_heap_shared;	      /* ZGC's, or with -XX:AllocateHeapAt or -XX:+UseSHM */
	int64_t metaspace_estimate;   /* where its ranges are not found; else UNKNOWN */
	bool is_rest_malloc;
};

static void assign_malloc(struct measurement *now)
{
	struct malloc_reader *reader = &now->state->malloc;
	struct span_map *map = &now->map;
	struct range_list unclaimed = { 0 };

	for (size_t i = 0; i < map->spans.count; i++) {
		const struct span *span = &map->spans.items[i];

		if (span_is_unclaimed_data(span))
			map->has_failed |= !range_list_add(&unclaimed, span->start, span->end);
	}
	malloc_find(reader, &now->jvm->process, &now->pages, unclaimed.items, unclaimed.count);
	free(unclaimed.items);
	for (size_t i = 0; i < reader->ranges.count; i++)
		span_map_claim(map, reader->ranges.items[i].start, reader->ranges.items[i].end);
	span_map_assign(map, PART_MALLOC_USED);
	now->is_found[PART_MALLOC_USED] = reader->has_ranges;
}

/* Another allocator's total is the writable anonymous memory that no other part has. */
static void assign_rest_to_malloc(struct measurement *now)
{
	for (size_t i = 0; i < now->map.spans.count; i++)
		if (span_is_unclaimed_data(&now->map.spans.items[i]))
			now->map.spans.items[i].part = PART_MALLOC_USED;
	now->is_found[PART_MALLOC_USED] = now->is_rest_malloc = true;
}

/* What is known exactly comes first, so that nothing that is merely likely can take it. */
static void assign_ranges(struct measurement *now)
{
	struct resident_parts *state = now->state;
	struct span_map *map = &now->map;
	const struct jvm *jvm = now->jvm;
	bool *is_found = now->is_found;

	now->is_heap_shared = heap_ops_of(jvm)->is_in_shared_memory;
	is_found[PART_HEAP] = now->is_heap_shared || jvm_ranges_heap(map, jvm);
	is_found[PART_METASPACE] = jvm_ranges_metaspace(map, jvm);
	/* What is committed of it is nearly all resident. The counter is 0 until a collection. */
	now->metaspace_estimate = is_found[PART_METASPACE] ? UNKNOWN : plausible(perfdata_number(&jvm->perfdata, "sun.gc.metaspace.capacity")) ?: UNKNOWN;
	is_found[PART_CODE] = jvm_ranges_code(map, jvm);
	is_found[PART_STACKS] = is_found[PART_FILES] = is_found[PART_OTHER] = true;
	/* Nothing but symbols leads to the tables of Parallel's full collection. */
	is_found[PART_GC] =
		jvm->identity.collector != COLLECTOR_UNKNOWN &&
		!(jvm->identity.collector == COLLECTOR_PARALLEL && jvm->symbols.stripped);
	stack_ranges_assign(map, &jvm->process);
	gc_tables_assign(&state->tables, map, jvm, &now->pages);
	assign_malloc(now);
	if (state->malloc.has_ranges)
		gc_tables_assign_unsized(&state->tables, map, jvm);
	stack_ranges_assign_guarded(map, jvm);
	if (state->malloc.state.allocator > ALLOCATOR_GLIBC && is_found[PART_HEAP] &&
	    (is_found[PART_METASPACE] || known(now->metaspace_estimate)) && is_found[PART_GC])
		assign_rest_to_malloc(now);
}

static void add_up_mapped(struct measurement *now)
{
	now->memory->stacks_reserved = 0;
	for (size_t i = 0; i < now->map.spans.count; i++) {
		const struct span *span = &now->map.spans.items[i];
		int64_t bytes = (int64_t)(span->end - span->start);

		now->mapped[span->part] += span_is_private(span) ? bytes : 0;
		now->memory->stacks_reserved += span->part == PART_STACKS ? bytes : 0;
		now->is_heap_shared |= span->part == PART_HEAP && span->kind == SPAN_SHARED;
	}
}

/*
 * One part is not counted, but taken as what the others leave of the kernel's total: the heap,
 * which is large and changes fastest, or else a larger part that would have to be sampled.
 */
static enum memory_part choose_remainder(const struct measurement *now)
{
	const int64_t *mapped = now->mapped;
	enum memory_part largest =
		mapped[PART_MALLOC_USED] > mapped[PART_OTHER] ? PART_MALLOC_USED : PART_OTHER;

	if (!now->is_whole &&
	    mapped[largest] > max64(mapped[PART_HEAP], MOST_PAGES_READ * now->pages.page_bytes))
		return largest;
	return now->is_found[PART_HEAP] && !now->is_heap_shared ? PART_HEAP : PART_OTHER;
}

static int64_t count_anonymous(const struct measurement *now, enum memory_part part)
{
	int64_t page_bytes = now->pages.page_bytes;
	struct page_count count =
		page_count_begin(now->is_whole ? 0 : now->mapped[part] / page_bytes, true);

	for (size_t i = 0; i < now->map.spans.count; i++) {
		const struct span *span = &now->map.spans.items[i];

		if (span->part == part && span_is_private(span))
			page_count_add(&count, &now->pages, span->start / page_bytes,
				       span->end / page_bytes);
	}
	return page_count_total(&count) * page_bytes;
}

static int64_t count_private_huge(const struct measurement *now)
{
	const struct range_list *huge = &now->map.huge;
	int64_t page_bytes = now->pages.page_bytes;
	struct page_count count = page_count_begin(range_list_bytes(huge) / page_bytes, true);

	for (size_t i = 0; i < huge->count; i++)
		page_count_add(&count, &now->pages, huge->items[i].start / page_bytes,
			       huge->items[i].end / page_bytes);
	return page_count_total(&count) * page_bytes;
}

/* The kernel has one count for the huge pages of a shared heap and those of the code cache. */
static struct process_status with_heaps_huge_pages(const struct resident_parts *state,
						   struct process_status status)
{
	int64_t moved = min64(state->private_huge, status.huge);

	status.huge -= moved;
	status.anonymous += moved;
	return status;
}

/* The kernel counts the pages of files itself, however many gigabytes are mapped. */
static void add_files(struct measurement *now, struct process_status status)
{
	struct memory_parts *memory = now->memory;
	int64_t in_files = status.resident - status.anonymous - status.huge;

	memory->resident = status.resident;
	if (now->is_heap_shared) {
		now->state->private_huge = count_private_huge(now);
		status = with_heaps_huge_pages(now->state, status);

		struct resident_size size = resident_read(&now->state->resident, now->jvm, &status,
							  memory->heap_committed);
		int64_t in_all_views = status.resident - size.total + size.heap;

		memory->resident = size.total;
		memory->parts[PART_HEAP] = size.heap;
		in_files -= known(size.heap) ? max64(in_all_views - status.huge, 0) : status.shared;
	}
	memory->parts[PART_FILES] += max64(in_files, 0);
}

/* What the parts other than `left_out` hold. */
static int64_t sum_without(const struct memory_parts *memory, enum memory_part left_out)
{
	int64_t sum = 0;

	for (enum memory_part part = 0; part < MEMORY_PARTS; part++)
		sum += part == left_out ? 0 : known_or(memory->parts[part], 0);
	return sum;
}

/* Pages come and go while they are counted, so the parts may exceed the total by a little. */
static void balance(struct memory_parts *memory)
{
	int64_t named = sum_without(memory, PART_OTHER);

	memory->resident = max64(memory->resident, named);
	memory->parts[PART_OTHER] = memory->resident - named;
}

static void take_metaspace_estimate(const struct measurement *now)
{
	int64_t *parts = now->memory->parts;
	enum memory_part holder = now->is_rest_malloc ? PART_MALLOC_USED : PART_OTHER;

	if (!known(now->metaspace_estimate))
		return;
	parts[PART_METASPACE] = min64(now->metaspace_estimate, parts[holder]);
	parts[holder] -= parts[PART_METASPACE];
}

static void count_parts(struct measurement *now)
{
	struct malloc_reader *reader = &now->state->malloc;
	struct memory_parts *memory = now->memory;
	enum memory_part remainder = choose_remainder(now);
	struct process_status status;

	if (now->is_whole && reader->has_ranges)
		malloc_measure(reader, &now->jvm->process, &now->pages);
	memory->malloc = reader->state;
	if (known(reader->state.used) && known(reader->state.free)) {
		memory->parts[PART_MALLOC_USED] = reader->state.used;
		memory->parts[PART_MALLOC_FREE] = reader->state.free;
	}
	/* The ranges that were found of an unknown part count for PART_OTHER. */
	for (enum memory_part part = 0; part < MEMORY_PARTS; part++) {
		bool is_counted = part == PART_MALLOC_FREE ||
				  (part == PART_MALLOC_USED && known(memory->parts[part]));

		if (part != remainder && !is_counted)
			add_known(&memory->parts[now->is_found[part] ? part : PART_OTHER],
				  count_anonymous(now, part));
	}
	process_status(&now->jvm->process, &status);
	add_files(now, status);
	if (!known(memory->resident))
		return;
	memory->parts[remainder] =
		min64(max64(memory->resident - sum_without(memory, remainder), 0),
		      now->mapped[remainder]);
	balance(memory);
	take_metaspace_estimate(now);
}

static void remark_shortcomings(const struct measurement *now)
{
	struct memory_parts *memory = now->memory;
	bool is_estimate = known(now->metaspace_estimate);
	char names[80] = "";

	for (enum memory_part part = 0; part < MEMORY_PARTS; part++)
		if (part != PART_MALLOC_FREE && !known(memory->parts[part]))
			TEXT_ADD(names, "%s%s", *names ? ", " : "",
				 part == PART_MALLOC_USED ? "malloc" : memory_part_names[part]);
	if (!*names && !is_estimate)
		return;
	TEXT_ADD(memory->remark, "%s, so ",
		 now->jvm->symbols.stripped ? "libjvm.so is stripped"
					    : "Some ranges were not found");
	if (is_estimate)
		TEXT_ADD(memory->remark, "metaspace is what was committed at the last collection%s",
			 *names ? ", and " : "");
	if (*names)
		TEXT_ADD(memory->remark, "\"other\" includes %s", names);
}

/* Only the heap is told from the rest, where that is possible. */
static void leave_undivided(struct measurement *now, const char *why)
{
	struct memory_parts *memory = now->memory;
	struct process_status status;

	process_status(&now->jvm->process, &status);

	struct resident_size size =
		resident_read(&now->state->resident, now->jvm, &status, memory->heap_committed);

	memory->resident = size.total;
	memory->parts[PART_HEAP] = size.heap;
	memory->parts[PART_OTHER] = known_excess(size.total, known_or(size.heap, 0));
	TEXT_COPY(memory->remark, why);
}

/* Returns why it cannot, or NULL. */
static const char *map_parts(struct measurement *now)
{
	const struct process *process = &now->jvm->process;
	bool is_open = pagemap_open_entries(&now->pages, process);

	now->map.page_bytes = now->pages.page_bytes;
	if (now->jvm->depth == DEPTH_PERFDATA)
		return "The JVM's memory may not be read: run as root";
	if (!is_open || !mappings_each_vma(process, span_map_add, &now->map))
		return "The JVM's maps and pagemap in /proc cannot be read";
	assign_ranges(now);
	add_up_mapped(now);
	return now->map.has_failed ? "jgctop ran out of memory" : NULL;
}

void resident_parts_measure(struct resident_parts *state, struct jvm *jvm, bool is_whole,
			    struct memory_parts *memory)
{
	struct measurement now = { state, jvm, memory, is_whole };
	const char *why_not = map_parts(&now);

	if (is_whole)
		state->resident = (struct resident){ .is_thorough = true };
	if (why_not) {
		leave_undivided(&now, why_not);
	} else {
		count_parts(&now);
		remark_shortcomings(&now);
	}
	span_map_free(&now.map);
	pagemap_close(&now.pages);
}

void resident_parts_update(struct resident_parts *state, const struct jvm *jvm,
			   const struct process_status *status, struct memory_parts *memory)
{
	int64_t *heap = &memory->parts[PART_HEAP];
	struct resident_size size = { status->resident,
				      *heap + status->resident - memory->resident };

	if (heap_ops_of(jvm)->is_in_shared_memory) {
		struct process_status of_heap = with_heaps_huge_pages(state, *status);

		size = resident_read(&state->resident, jvm, &of_heap, memory->heap_committed);
	}
	if (known(*heap) && known(size.total))
		*heap = min64(max64(size.heap, 0), max64(*heap, memory->heap_committed));
	memory->resident = size.total;
	if (known(size.total))
		balance(memory);
}

void resident_parts_free(struct resident_parts *state)
{
	malloc_reader_free(&state->malloc);
}
