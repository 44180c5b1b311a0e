/* SPDX-License-Identifier: MIT */
/* A small core file: two dumped pages in a row, a page of a mapped file, and one thread. */
#pragma once

#include <stddef.h>
#include <string.h>

#include "user/elf/core_file.h"
#include "user/elf/image.h"

#define MOCK_PAGE 256LL
#define MOCK_DUMPED 0x10000LL
#define MOCK_MAPPED (MOCK_DUMPED + 2 * MOCK_PAGE)
#define MOCK_PATH "/jdk/libjvm.so"
#define MOCK_TID 77

struct mock_note {
	Elf64_Nhdr header;
	char owner[8];
};

struct __attribute__((packed)) mock_notes {
	struct mock_note status_note;
	struct elf_prstatus status;
	struct mock_note files_note;
	uint64_t files[2 + 2 * 3];
	char paths[32];
};

struct mock_core {
	Elf64_Ehdr header;
	Elf64_Phdr segments[4];
	struct mock_notes notes;
	char pages[2][MOCK_PAGE];
};

/* The first page of the file is the second one that is dumped. Its second is left out. */
static inline struct mock_core mock_core(void)
{
	struct mock_core core = {
		{ { ELFMAG0, ELFMAG1, ELFMAG2, ELFMAG3, ELFCLASS64, ELFDATA2LSB, EV_CURRENT },
		  ET_CORE,
		  image_own_machine(),
		  EV_CURRENT,
		  .e_phoff = sizeof(Elf64_Ehdr),
		  .e_ehsize = sizeof(Elf64_Ehdr),
		  .e_phentsize = sizeof(Elf64_Phdr),
		  .e_phnum = 4 },
		{ { PT_NOTE, .p_offset = offsetof(struct mock_core, notes),
		    .p_filesz = sizeof(struct mock_notes) },
		  { PT_LOAD, PF_R, offsetof(struct mock_core, pages[1]), MOCK_DUMPED + MOCK_PAGE, 0,
		    MOCK_PAGE, MOCK_PAGE },
		  { PT_LOAD, PF_R, offsetof(struct mock_core, pages[0]), MOCK_DUMPED, 0, MOCK_PAGE,
		    MOCK_PAGE },
		  { PT_LOAD, PF_R, 0, MOCK_MAPPED, 0, 0, MOCK_PAGE } },
		{ { { 5, sizeof(struct elf_prstatus), NT_PRSTATUS }, "CORE" },
		  { .pr_pid = MOCK_TID },
		  { { 5, 8 * WORD + 32, NT_FILE }, "CORE" },
		  { 2, MOCK_PAGE, MOCK_DUMPED + MOCK_PAGE, MOCK_MAPPED, 0, MOCK_MAPPED,
		    MOCK_MAPPED + MOCK_PAGE, 1 },
		  MOCK_PATH "\0" MOCK_PATH },
	};

	memset(core.pages[0], 'a', MOCK_PAGE);
	memset(core.pages[1], 'b', MOCK_PAGE);
	return core;
}
