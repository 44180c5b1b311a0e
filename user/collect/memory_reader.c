// SPDX-License-Identifier: MIT
#include "user/collect/memory_reader.h"

#include "model/text.h"
#include "user/collect/owner_counts.h"
#include "user/heap/heap_ops.h"
#include "user/heap/occupancy.h"
#include "user/native/nmt.h"
#include "user/native/resident_parts.h"
#include "user/util/system.h"

/*
 * By how much resident memory has moved: how many times as long as a measurement took must pass
 * before the next. The parts can also shift while their sum stays.
 */
static const struct {
	int64_t least_bytes;
	int64_t share; /* one part in so many of what lies outside the heap, if that is more */
	int64_t pause_factor;
} paces[] = { { 2 * MB, 25, 200 }, { 2 * MB, 400, 5000 }, { 0, INT64_MAX, 200000 } };

struct memory_reader {
	struct jvm *jvm;
	const struct cgroup *cgroup;
	bool is_whole;
	struct owner_counts *counts; /* or NULL */
	struct resident_parts state;
	/* The last measurement */
	struct memory_parts last;
	int64_t at_resident; /* the kernel's figure then; 0 before the first */
	int64_t at_ns;
	int64_t cost_ns;
};

struct memory_reader *memory_reader_open(struct jvm *jvm, const struct cgroup *cgroup,
					 enum memory_depth depth)
{
	struct memory_reader *reader = calloc(1, sizeof(*reader));

	if (!reader)
		return NULL;
	reader->jvm = jvm;
	reader->cgroup = cgroup;
	reader->is_whole = depth == MEMORY_WHOLE;
	reader->counts = jvm->depth == DEPTH_PERFDATA ? NULL : owner_counts_open(jvm);
	return reader;
}

void memory_reader_close(struct memory_reader *reader)
{
	if (!reader)
		return;
	owner_counts_close(reader->counts);
	resident_parts_free(&reader->state);
	free(reader);
}

static bool is_due(const struct memory_reader *reader, int64_t resident)
{
	int64_t moved = llabs(resident - reader->at_resident);
	int64_t passed_ns = clock_ns(CLOCK_MONOTONIC) - reader->at_ns;
	int64_t outside = reader->last.resident - known_or(reader->last.parts[PART_HEAP], 0);
	size_t i = 0;

	while (moved < max64(paces[i].least_bytes, outside / paces[i].share))
		i++;
	return reader->is_whole || !known(reader->last.resident) ||
	       passed_ns >= reader->cost_ns * paces[i].pause_factor;
}

static void measure(struct memory_reader *reader, int64_t resident, struct memory_parts *memory)
{
	int64_t began_cpu_ns = clock_ns(CLOCK_THREAD_CPUTIME_ID);

	resident_parts_measure(&reader->state, reader->jvm, reader->is_whole, memory);
	reader->last = *memory;
	reader->at_resident = resident;
	reader->at_ns = clock_ns(CLOCK_MONOTONIC);
	reader->cost_ns = clock_ns(CLOCK_THREAD_CPUTIME_ID) - began_cpu_ns;
}

/* What resident_parts_measure() set. */
static void recall(const struct memory_parts *last, struct memory_parts *memory)
{
	memory->resident = last->resident;
	memcpy(memory->parts, last->parts, sizeof(memory->parts));
	memory->stacks_reserved = last->stacks_reserved;
	memory->malloc = last->malloc;
	TEXT_COPY(memory->remark, last->remark);
}

static void read_container(const struct memory_reader *reader, const struct process_status *status,
			   struct memory_parts *memory)
{
	struct container_memory *container = &memory->container;
	/* ZGC allocates what it commits in its file, unless that is on hugetlbfs. */
	bool is_heap_tmpfs = heap_ops_of(reader->jvm)->is_in_shared_memory && !status->huge;

	cgroup_read_memory(reader->cgroup, reader->is_whole, container);
	container->others = container->other_processes
				    ? known_excess(container->anonymous, status->anonymous)
				    : 0;
	container->own_tmpfs =
		min64(is_heap_tmpfs ? memory->heap_committed : status->shared, container->tmpfs);
}

void memory_reader_read_given(struct memory_reader *reader, const struct process_status *status,
			      const struct occupancy *occupancy, struct memory_parts *memory)
{
	const struct jvm *jvm = reader->jvm;

	memory_parts_init(memory);
	memory->swapped = status->swapped;
	memory->threads = status->threads;
	memory->classes = occupancy_classes(jvm);
	memory->heap_used = occupancy->used.heap;
	memory->heap_committed = occupancy->capacity.heap;
	memory->heap_max = occupancy->max.heap;
	read_container(reader, status, memory);
	if (is_due(reader, status->resident)) {
		measure(reader, status->resident, memory);
	} else {
		recall(&reader->last, memory);
		resident_parts_update(&reader->state, jvm, status, memory);
	}
	if (!reader->counts)
		return;
	if (reader->is_whole) {
		owner_counts_read_whole(reader->counts, &memory->owners);
		nmt_read(jvm, &memory->owners.nmt);
	} else {
		owner_counts_read(reader->counts, &memory->owners);
	}
}

bool memory_reader_read(struct memory_reader *reader, struct memory_parts *memory)
{
	struct jvm *jvm = reader->jvm;
	struct process_status status;
	struct occupancy occupancy;

	perfdata_refresh(&jvm->perfdata);
	occupancy_read(&occupancy, jvm);
	process_status(&jvm->process, &status);
	if (!known(status.resident))
		return false;
	memory_reader_read_given(reader, &status, &occupancy, memory);
	return known(memory->resident) && !mapping_is_gone(&jvm->library_mapping, &jvm->process);
}
