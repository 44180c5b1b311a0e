// SPDX-License-Identifier: MIT
#include "tests/unit/unit.h"

#include <sys/mman.h>
#include <unistd.h>

#include "tests/unit/mock_core.h"

#define MANY_SEGMENTS 70000

static int file_of(const void *bytes, size_t size)
{
	int fd = memfd_create("core", 0);

	assert_int_equal(write(fd, bytes, size), size);
	return fd;
}

static struct core_file *opened(int fd)
{
	struct core_file *core;
	struct fault fault;

	assert_int_equal(core_file_open(&core, fd, "core", &fault), 0);
	return core;
}

static void assert_refused(const struct mock_core *mock, size_t size, const char *cause)
{
	struct core_file *core;
	struct fault fault;

	assert_true(core_file_open(&core, file_of(mock, size), "core", &fault) < 0);
	assert_null(core);
	assert_non_null(strstr(fault.text, cause));
}

static void fill_with_z(struct core_file *core)
{
	char file[2 * MOCK_PAGE];

	memset(file, 'y', MOCK_PAGE);
	memset(file + MOCK_PAGE, 'z', MOCK_PAGE);
	assert_int_equal(core_file_fill(core, MOCK_PATH, file_of(file, sizeof(file))), 0);
}

TEST(a_read_spans_segments_and_stops_where_they_end)
{
	struct mock_core mock = mock_core();
	struct core_file *core = opened(file_of(&mock, sizeof(mock)));
	char bytes[4];

	assert_true(memory_read(&core->memory, MOCK_DUMPED + MOCK_PAGE - 2, bytes, 4));
	assert_memory_equal(bytes, "aabb", 4);
	assert_false(memory_read(&core->memory, MOCK_DUMPED - 1, bytes, 2));
	assert_false(memory_read(&core->memory, MOCK_MAPPED - 2, bytes, 4));
	assert_false(memory_read(&core->memory, UINT64_MAX - 1, bytes, 4));
	assert_int_equal(core->cut_bytes, 0);
	assert_int_equal(core->threads.count, 1);
	assert_int_equal(core->threads.items[0].tid, MOCK_TID);
	assert_string_equal(core_file_mapping_at(core, MOCK_MAPPED)->path, MOCK_PATH);
	assert_null(core_file_mapping_at(core, MOCK_DUMPED));
	core_file_close(core);
}

TEST(a_mapped_file_gives_only_what_the_core_leaves_out)
{
	struct mock_core mock = mock_core();
	struct core_file *core = opened(file_of(&mock, sizeof(mock)));
	char bytes[4];

	fill_with_z(core);
	assert_true(memory_read(&core->memory, MOCK_MAPPED - 2, bytes, 4));
	assert_memory_equal(bytes, "bbzz", 4);
	assert_true(core_file_holds(core, MOCK_DUMPED, 3 * MOCK_PAGE));
	assert_false(core_file_holds(core, MOCK_DUMPED, 3 * MOCK_PAGE + 1));
	core_file_close(core);
}

TEST(what_is_cut_off_is_neither_zeros_nor_the_mapped_files_bytes)
{
	struct mock_core mock = mock_core();
	struct core_file *core = opened(file_of(&mock, offsetof(struct mock_core, pages[1][10])));

	fill_with_z(core);
	assert_int_equal(core->cut_bytes, MOCK_PAGE - 10);
	assert_int_equal(memory_number(&core->memory, MOCK_DUMPED + MOCK_PAGE + 9, 1), 'b');
	assert_int_equal(memory_number(&core->memory, MOCK_DUMPED + MOCK_PAGE + 10, 1), UNKNOWN);
	assert_false(core_file_holds(core, MOCK_DUMPED, 2 * MOCK_PAGE));
	assert_false(core_file_leaves_out(core, MOCK_MAPPED - 1));
	core_file_close(core);
}

TEST(a_core_that_is_cut_anywhere_says_so)
{
	struct mock_core mock = mock_core();

	for (size_t size = EI_NIDENT + 2; size < offsetof(struct mock_core, pages[2]); size++) {
		struct core_file *core;
		struct fault fault;

		if (core_file_open(&core, file_of(&mock, size), "core", &fault))
			assert_non_null(strstr(fault.text, "cut short"));
		else
			assert_true(core->cut_bytes > 0);
		core_file_close(core);
	}
}

TEST(a_damaged_or_foreign_core_is_refused)
{
	struct mock_core mock = mock_core();

	mock.segments[1].p_vaddr--;
	assert_refused(&mock, sizeof(mock), "damaged");
	mock = mock_core();
	mock.notes.files[0] = 1ULL << 61;
	assert_refused(&mock, sizeof(mock), "damaged");
	mock.header.e_machine = EM_RISCV;
	assert_refused(&mock, sizeof(mock), "another processor");
	mock.header.e_ident[EI_CLASS] = ELFCLASS32;
	assert_refused(&mock, sizeof(mock), "32-bit");
	mock.header.e_type = ET_DYN;
	assert_refused(&mock, sizeof(mock), "not a core");
}

/* As the kernel lays it out: the table, the notes, a word for each segment, and their number. */
static int file_of_many_segments(bool is_cut)
{
	struct mock_core mock = mock_core();
	Elf64_Phdr *table = calloc(MANY_SEGMENTS + 1, sizeof(*table));
	uint64_t *words = calloc(MANY_SEGMENTS, WORD);
	size_t table_bytes = (MANY_SEGMENTS + 1) * sizeof(*table);
	size_t words_at = sizeof(mock.header) + table_bytes + sizeof(mock.notes);
	Elf64_Shdr section = { .sh_size = 1, .sh_info = MANY_SEGMENTS + 1 };

	assert_true(table && words);
	table[0] = mock.segments[0];
	table[0].p_offset = sizeof(mock.header) + table_bytes;
	for (size_t i = 0; i < MANY_SEGMENTS; i++) {
		words[i] = i;
		table[i + 1] = (Elf64_Phdr){
			PT_LOAD, PF_R, words_at + i * WORD, MOCK_DUMPED + i * MOCK_PAGE, 0,
			WORD,	 WORD
		};
	}
	mock.header.e_phnum = PN_XNUM;
	mock.header.e_shoff = words_at + (size_t)MANY_SEGMENTS * WORD;
	mock.header.e_shentsize = sizeof(section);
	mock.header.e_shnum = 1;

	int fd = file_of(&mock.header, sizeof(mock.header));
	struct iovec parts[] = { { table, table_bytes },
				 { &mock.notes, sizeof(mock.notes) },
				 { words, (size_t)MANY_SEGMENTS * WORD },
				 { &section, sizeof(section) } };

	assert_true(writev(fd, parts, COUNT(parts) - is_cut) > 0);
	free(table);
	free(words);
	return fd;
}

TEST(over_65535_segments_are_read_even_if_their_number_is_cut_off)
{
	for (int is_cut = 0; is_cut <= 1; is_cut++) {
		struct core_file *core = opened(file_of_many_segments(is_cut));

		for (int64_t i = MANY_SEGMENTS - 1; i >= 0; i -= 997)
			assert_int_equal(
				memory_number(&core->memory, MOCK_DUMPED + i * MOCK_PAGE, WORD), i);
		assert_int_equal(core->threads.count, 1);
		core_file_close(core);
	}
}
