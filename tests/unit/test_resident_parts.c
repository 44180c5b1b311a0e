// SPDX-License-Identifier: MIT
#include "tests/unit/unit.h"

#include <pthread.h>
#include <sys/mman.h>
#include <unistd.h>

#include "user/native/jvm_ranges.h"
#include "user/native/resident_parts.h"
#include "user/native/stack_ranges.h"

#define PAGE (4 * KB)
#define BASE (64 * GB)

/* This process stands in for a JVM without vmStructs. */
static struct jvm *open_self(void)
{
	static struct jvm jvm;
	struct fault fault;

	jvm = (struct jvm){ .memory = &jvm.process.memory };
	assert_int_equal(process_open(&jvm.process, getpid(), &fault), 0);
	return &jvm;
}

static void add(struct span_map *map, int64_t start, int64_t end, const char *permissions,
		const char *path)
{
	struct vma vma = { BASE + start, BASE + end, 0, permissions, path };

	assert_true(span_map_add(map, &vma));
}

static int64_t bytes_of(const struct span_map *map, enum memory_part part)
{
	uint64_t bytes = 0;

	for (size_t i = 0; i < map->spans.count; i++)
		if (map->spans.items[i].part == part)
			bytes += map->spans.items[i].end - map->spans.items[i].start;
	return (int64_t)bytes;
}

TEST(claims_split_a_merged_mapping_and_the_first_part_keeps_a_page)
{
	struct span_map map = { PAGE };

	add(&map, 0, 10 * PAGE, "rw-p", "");
	add(&map, 10 * PAGE, 20 * PAGE, "---p", "");
	add(&map, 30 * PAGE, 32 * PAGE, "rw-p", "[anon:named]");
	span_map_claim(&map, BASE + 8 * PAGE, BASE + 31 * PAGE);
	span_map_claim(&map, BASE + 2 * PAGE + 1, BASE + 3 * PAGE + 1);
	span_map_claim(&map, BASE + 9 * PAGE, BASE + 11 * PAGE);
	span_map_claim(&map, BASE + PAGE, BASE);
	span_map_claim(&map, BASE, UINT64_MAX);
	span_map_assign(&map, PART_CODE);
	assert_int_equal(bytes_of(&map, PART_CODE), (2 + 12 + 1) * PAGE);
	assert_true(span_map_is_unclaimed(&map, BASE + 4 * PAGE, BASE + 8 * PAGE));
	assert_false(span_map_is_unclaimed(&map, BASE, BASE + 8 * PAGE));
	assert_null(span_map_find(&map, BASE + 25 * PAGE));

	span_map_claim(&map, BASE, BASE + 32 * PAGE);
	span_map_assign(&map, PART_GC);
	assert_int_equal(bytes_of(&map, PART_CODE), 15 * PAGE);
	assert_int_equal(bytes_of(&map, PART_GC), 7 * PAGE);
	span_map_free(&map);
}

TEST(only_files_that_may_hold_private_copies_are_kept)
{
	struct span_map map = { PAGE };

	add(&map, 0, MB, "r-xp", "/lib/libjvm.so");
	add(&map, MB, 2 * MB, "r--p", "/lib/libjvm.so");
	add(&map, 2 * MB, 4 * MB, "rw-p", "/lib/classes.jsa");
	add(&map, 3 * MB, 4 * MB, "rw-p", "/lib/classes.jsa");
	add(&map, 4 * MB, 8 * MB, "rw-p", "/anon_hugepage (deleted)");
	add(&map, 8 * MB, GB, "r--p", "/data/index");
	assert_int_equal(bytes_of(&map, PART_FILES), 3 * MB);
	assert_int_equal(bytes_of(&map, PART_OTHER), 4 * MB);
	span_map_free(&map);
}

TEST(a_guard_marks_one_stack_and_not_what_was_merged_with_it)
{
	struct span_map map = { PAGE };

	add(&map, 0, 4 * PAGE, "---p", "");
	add(&map, 4 * PAGE, 100 * MB, "rw-p", "");
	add(&map, 100 * MB, 164 * MB, "---p", "");
	add(&map, 164 * MB, 165 * MB, "rw-p", "");
	stack_ranges_assign_guarded(&map, &(struct jvm){ 0 });
	assert_int_equal(bytes_of(&map, PART_STACKS), 4 * PAGE + MB);
	span_map_free(&map);
}

static void *wait_twice(void *barrier)
{
	pthread_barrier_wait(barrier);
	pthread_barrier_wait(barrier);
	return NULL;
}

TEST(a_running_threads_stack_ends_at_its_descriptor)
{
	struct span_map map = { sysconf(_SC_PAGESIZE) };
	char *block =
		mmap(NULL, 8 * MB, PROT_READ | PROT_WRITE, MAP_PRIVATE | MAP_ANONYMOUS, -1, 0);
	char *stack = block + MB;
	struct jvm *jvm = open_self();
	pthread_barrier_t barrier;
	pthread_attr_t attributes;
	pthread_t thread;

	assert_int_equal(mprotect(stack - map.page_bytes, map.page_bytes, PROT_NONE), 0);
	pthread_barrier_init(&barrier, NULL, 2);
	pthread_attr_init(&attributes);
	pthread_attr_setstack(&attributes, stack, 3 * MB);
	assert_int_equal(pthread_create(&thread, &attributes, wait_twice, &barrier), 0);
	pthread_attr_destroy(&attributes);
	pthread_barrier_wait(&barrier);
	assert_true(mappings_each_vma(&jvm->process, span_map_add, &map));
	stack_ranges_assign(&map, &jvm->process);
	pthread_barrier_wait(&barrier);
	pthread_join(thread, NULL);

	assert_int_equal(span_map_find(&map, (uint64_t)stack + 2 * MB)->part, PART_STACKS);
	assert_int_equal(span_map_find(&map, (uint64_t)stack + 3 * MB)->part, PART_OTHER);
	munmap(block, 8 * MB);
	span_map_free(&map);
	process_close(&jvm->process);
}

TEST(metaspaces_nodes_are_read_in_each_layout_and_a_loop_ends)
{
	/* JDK 8 has a MemRegion first, and JDK 11 a flag with whatever was in its padding. */
	uint64_t in_11[8] = { 0, 0x7f0000001000, BASE + 8 * MB, 2 * MB };
	uint64_t in_8[8] = { (uint64_t)in_11, BASE, MB / WORD, BASE, MB };
	uint64_t in_17[8] = { (uint64_t)in_17, BASE + 16 * MB, 4 * MB };
	uint64_t old_list = (uint64_t)in_8;
	uint64_t list[] = { 1, 1, (uint64_t)in_17 };
	uint64_t context[] = { 1, (uint64_t)list };
	const uint64_t *statics[] = { &old_list, context };
	struct span_map map = { PAGE };
	struct jvm *jvm = open_self();

	add(&map, 0, GB, "rw-p", "");
	assert_false(jvm_ranges_metaspace(&map, jvm));
	jvm->symbols.addresses[SYMBOL_METASPACE_LIST] = (uint64_t)&statics[0];
	jvm->symbols.addresses[SYMBOL_CLASS_SPACE_CONTEXT] = (uint64_t)&statics[1];
	assert_true(jvm_ranges_metaspace(&map, jvm));
	assert_int_equal(bytes_of(&map, PART_METASPACE), 7 * MB);
	span_map_free(&map);
	process_close(&jvm->process);
}

TEST(a_collectors_pointers_give_a_table_its_bounds)
{
	/* A virtual space's bounds, a bitmap's MemRegion, and a table without a size */
	uint64_t object[] = { 0, BASE, BASE + MB, 0, BASE + 8 * MB, 16 * MB / WORD, BASE + 40 * MB,
			      0 };
	struct gc_tables tables = { .is_searched = true };
	struct span_map map = { PAGE };
	struct jvm *jvm = open_self();

	jvm->identity.max_heap = GB;
	for (size_t i = 0; i + 2 < COUNT(object); i++)
		tables.pointers[tables.count++] = (uint64_t)&object[i];
	add(&map, 0, 42 * MB, "rw-p", "");
	add(&map, 42 * MB, 50 * MB, "---p", "");
	gc_tables_assign(&tables, &map, jvm, NULL);
	assert_int_equal(bytes_of(&map, PART_GC), 17 * MB);
	gc_tables_assign_unsized(&tables, &map, jvm);
	assert_int_equal(bytes_of(&map, PART_GC), 19 * MB);
	span_map_free(&map);
	process_close(&jvm->process);
}

TEST(a_page_that_was_only_read_is_not_resident)
{
	struct jvm *jvm = open_self();
	struct page_count count = page_count_begin(0, true);
	struct pagemap pages;

	assert_true(pagemap_open_entries(&pages, &jvm->process));

	int64_t page = pages.page_bytes;
	volatile char *block =
		mmap(NULL, 8 * page, PROT_READ | PROT_WRITE, MAP_PRIVATE | MAP_ANONYMOUS, -1, 0);

	madvise((void *)block, 8 * page, MADV_NOHUGEPAGE);
	block[0] = block[page];
	block[5 * page] = 1;
	page_count_add(&count, &pages, (uint64_t)block / page, (uint64_t)block / page + 8);
	assert_int_equal(page_count_total(&count), 2);
	munmap((void *)block, 8 * page);
	pagemap_close(&pages);
	process_close(&jvm->process);
}

TEST(between_measurements_the_heap_takes_a_change_up_to_what_is_committed)
{
	struct resident_parts kept = { 0 };
	struct jvm jvm = { 0 };
	struct memory_parts memory;

	memory_parts_init(&memory);
	memory.resident = 100 * MB;
	memory.parts[PART_HEAP] = 60 * MB;
	memory.parts[PART_MALLOC_USED] = 39 * MB;
	memory.parts[PART_OTHER] = MB;
	memory.heap_committed = 64 * MB;
	resident_parts_update(&kept, &jvm, &(struct process_status){ .resident = 110 * MB },
			      &memory);
	assert_int_equal(memory.resident, 110 * MB);
	assert_int_equal(memory.parts[PART_HEAP], 64 * MB);
	assert_int_equal(memory.parts[PART_OTHER], 7 * MB);
	assert_int_equal(memory.parts[PART_GC], UNKNOWN);
}
