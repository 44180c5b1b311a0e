// SPDX-License-Identifier: MIT
#include "user/native/stack_ranges.h"

#include <sys/syscall.h>
#include <unistd.h>

#include "user/linux/tasks.h"
#include "user/util/system.h"

/* HotSpot's red, yellow and reserved zones have up to 10, 7 and 11 pages, by their flags. */
#define MOST_GUARD_PAGES 32

static bool follows_guard(const struct span_map *map, const struct span *span)
{
	if (!span_is_unclaimed_data(span) || span == map->spans.items)
		return false;

	const struct span *guard = span - 1;

	return guard->kind == SPAN_RESERVED && guard->part == PART_OTHER &&
	       guard->end == span->start &&
	       guard->end - guard->start <= MOST_GUARD_PAGES * (uint64_t)map->page_bytes;
}

/*
 * glibc puts a thread's descriptor at the top of its stack, and gives the kernel the address of the
 * list of robust mutexes in there. The mapping may go on above it.
 */
static uint64_t descriptor_of(pid_t tid)
{
	uint64_t head = 0;
	size_t length;

	return tid && !syscall(SYS_get_robust_list, tid, &head, &length) ? head : 0;
}

void stack_ranges_assign(struct span_map *map, const struct process *process)
{
	DIR *folder = open_folder(process->directory, "task");
	const struct dirent *entry;

	if (!folder)
		return;
	for (int i = 0; i < MAX_TASKS && (entry = readdir(folder)); i++) {
		pid_t tid = (pid_t)strtol(entry->d_name, NULL, 10);
		/* The first thread's is elsewhere. */
		uint64_t top = tid == process->pid ? 0 : descriptor_of(tid);
		const struct span *span = span_map_find(map, top);

		if (follows_guard(map, span))
			span_map_claim(map, span[-1].start, top + 1);
	}
	closedir(folder);
	span_map_assign(map, PART_STACKS);
}

void stack_ranges_assign_guarded(struct span_map *map, const struct jvm *jvm)
{
	int64_t most = max64(known_product(flags_number(&jvm->flags, "ThreadStackSize"), KB), MB);

	for (size_t i = 0; i < map->spans.count; i++) {
		const struct span *span = &map->spans.items[i];

		if (follows_guard(map, span))
			span_map_claim(map, span[-1].start, min64(span->end, span->start + most));
	}
	span_map_assign(map, PART_STACKS);
}
