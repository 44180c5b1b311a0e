// SPDX-License-Identifier: MIT
#include "user/gclog/parse_details.h"

#include <stdlib.h>

#define STOPPED "Total time for which application threads were stopped:"

static void read_threshold(struct run *run, struct collection *gc, const char *line)
{
	int64_t threshold = count_after(line, "new threshold");
	const char *limit = text_after(line, "(max");
	bool has_heading = take(&limit, "threshold ");
	int64_t most = take_count(&limit);

	gc->desired_survivor = count_after(line, "size");
	gc->threshold = threshold <= AGES ? threshold : UNKNOWN;
	if (known(most) && most <= AGES)
		run->jvm.max_threshold = most;
	/* A legacy age table has no heading, and may be empty. Parallel has no age table. */
	if (!has_heading && !traits_of(&run->jvm)->has_size_policy)
		gc->ages.known = true;
}

/* "  1:    4096 bytes" */
static void read_age(struct age_table *ages, const char *at)
{
	at = skip_spaces(at);

	int64_t age = take_count(&at);

	at = take(&at, ":") ? skip_spaces(at) : "";

	int64_t bytes = plausible(take_count(&at));

	if (age > 0 && age < AGES && known(bytes))
		ages->bytes[age] = bytes;
	else
		ages->known = false;
}

/* "[0x1000, 0x1800, 0x2000)": from the first address to the one `ahead` after it. */
static int64_t extent(const char *line, int ahead)
{
	char *end;
	uint64_t from = strtoull(text_after(line, "["), &end, 16), to = 0;

	for (; ahead && *end == ','; ahead--)
		to = strtoull(end + 1, &end, 16);
	return !ahead && from && to >= from ? plausible(to - from) : UNKNOWN;
}

static bool read_description(struct run *run, struct heap_description *heap, const char *line)
{
	if (begins(line, "eden space")) {
		heap->eden_capacity = size_after(line, "space");
	} else if (begins(line, "from space")) {
		heap->survivor_capacity = size_after(line, "space");
		heap->survivor = extent(line, 1);
	} else if (begins(line, "concurrent mark-sweep generation ") ||
		   begins(line, "tenured generation ") || begins(line, "ParOldGen  ") ||
		   begins(line, "PSOldGen  ") || begins(line, "Tenured  ")) {
		heap->old_capacity = size_after(line, "total");
		run->layout.old_max = known_or(extent(line, 2), run->layout.old_max);
	} else if (begins(line, "garbage-first heap")) {
		heap->heap = size_after(line, "used");
		run->jvm.max_heap =
			known_or(run->jvm.max_heap, known_or(extent(line, 2), extent(line, 1)));
	} else if (begins(line, "region size ")) {
		if (size_after(line, "size") > 0)
			run->jvm.region = size_after(line, "size");
	} else {
		return false;
	}
	return true;
}

bool details_take(struct run *run, struct gc_record *record, const char *line)
{
	if (take(&line, "- age ")) {
		read_age(&record->gc.ages, line);
	} else if (begins(line, "Desired survivor size ")) {
		read_threshold(run, &record->gc, line);
	} else if (begins(line, "Age table")) {
		record->gc.ages = (struct age_table){ .known = true };
	} else if (begins(line, "Max   Chunk Size:")) {
		if (record->in_free_lists)
			record->gc.old_largest_free = known_product(count_after(line, ":"), WORD);
		record->in_free_lists = false;
	} else if (begins(line, "After GC:")) {
		record->in_free_lists = !known(record->gc.old_largest_free);
	} else if (begins(line, "Heap after GC") || begins(line, "Heap before GC")) {
		record->in_heap_after = begins(line, "Heap after");
	} else {
		return read_description(
			run, record->in_heap_after ? &record->heap_after : &record->heap_before,
			line);
	}
	return true;
}

bool details_is_safepoint(const char *line)
{
	return begins(line, STOPPED) || begins(line, "Safepoint \"");
}

void details_take_safepoint(struct run *run, struct stamp stamp, const char *line)
{
	int64_t stopped_ns, reach_ns;

	if (take(&line, "Safepoint \"")) {
		COPY_PART(run->operation, line, strcspn(line, "\""));
		reach_ns = duration_after(line, "Reaching safepoint:");
		stopped_ns = duration_after(line, "Total:");
		run_hint_jdk(run, 17);
	} else {
		reach_ns = duration_after(line, "Stopping threads took:");
		stopped_ns = duration_after(line, "stopped:");
	}
	if (known(stopped_ns))
		run_safepoint(run, stamp, reach_ns, stopped_ns);
}
