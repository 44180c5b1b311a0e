// SPDX-License-Identifier: MIT
#include "user/elf/image.h"

#include <errno.h>
#include <stdlib.h>
#include <string.h>
#include <unistd.h>

#include "model/number.h"
#include "user/util/system.h"

/* A debug build of libjvm has about 300,000 symbols. */
#define MAX_SYMBOLS 4000000
#define MAX_NAME 256
#define MAX_SECTION_NAMES_BYTES MB
#define SYMBOLS_PER_READ 1024
#define WINDOW_BYTES 65536

/* Our own ELF header, from the linker. NOLINTNEXTLINE(bugprone-reserved-identifier) */
extern const Elf64_Ehdr __ehdr_start;

int image_own_machine(void)
{
	return __ehdr_start.e_machine;
}

int image_open(struct image *image, int fd)
{
	union {
		Elf64_Ehdr wide;
		Elf32_Ehdr narrow;
	} start;

	*image = (struct image){ .fd = fd };
	/* libelf allocates by the counts in the file, so refuse extended numbering. */
	if (pread(fd, &start, sizeof(start), 0) != sizeof(start) ||
	    (start.wide.e_ident[EI_CLASS] == ELFCLASS64
		     ? (!start.wide.e_shnum && start.wide.e_shoff) || start.wide.e_phnum == PN_XNUM
		     : (!start.narrow.e_shnum && start.narrow.e_shoff) ||
			       start.narrow.e_phnum == PN_XNUM))
		return -ENOEXEC;
	elf_version(EV_CURRENT);
	image->elf = elf_begin(fd, ELF_C_READ, NULL);
	return image->elf && gelf_getehdr(image->elf, &image->header) ? 0 : -ENOEXEC;
}

void image_close(struct image *image)
{
	elf_end(image->elf);
	image->elf = NULL;
	close_fd(&image->fd);
}

Elf_Scn *image_section(const struct image *image, const char *name, GElf_Shdr *header)
{
	size_t names;

	if (elf_getshdrstrndx(image->elf, &names) ||
	    !gelf_getshdr(elf_getscn(image->elf, names), header) ||
	    header->sh_size > MAX_SECTION_NAMES_BYTES || header->sh_flags & SHF_COMPRESSED)
		return NULL;
	for (Elf_Scn *section = NULL; (section = elf_nextscn(image->elf, section));) {
		if (!gelf_getshdr(section, header))
			continue;

		const char *found = elf_strptr(image->elf, names, header->sh_name);

		if (found && !strcmp(found, name))
			return section;
	}
	return NULL;
}

int64_t image_code_offset(const struct image *image, uint64_t address)
{
	GElf_Phdr segment;

	for (int index = 0; gelf_getphdr(image->elf, index, &segment); index++)
		if (segment.p_type == PT_LOAD && segment.p_flags & PF_X &&
		    address - segment.p_vaddr < segment.p_filesz)
			return plausible(address - segment.p_vaddr + segment.p_offset);
	return -1;
}

bool image_load_bias(const struct image *image, uint64_t mapped_at, uint64_t offset, uint64_t *bias)
{
	GElf_Phdr segment;

	for (int index = 0; gelf_getphdr(image->elf, index, &segment); index++) {
		if (segment.p_type == PT_LOAD &&
		    (!offset ||
		     (segment.p_flags & PF_X && offset < segment.p_offset + segment.p_filesz))) {
			*bias = mapped_at - offset + segment.p_offset - segment.p_vaddr;
			return true;
		}
	}
	return false;
}

/*
 * libelf would load both tables whole, five megabytes for a libjvm. Linkers store names in nearly
 * the order of their symbols, so a window that slides forwards serves almost all of them.
 */
struct names {
	int fd;
	GElf_Shdr section;
	uint64_t start;
	uint64_t length;
	int misses; /* in a row */
	char single[MAX_NAME + 1];
	char window[WINDOW_BYTES + 1];
};

static uint64_t read_names(const struct names *names, uint64_t at, char *to, uint64_t size)
{
	ssize_t length =
		max64(pread(names->fd, to, size, (off_t)(names->section.sh_offset + at)), 0);

	to[length] = 0;
	return length;
}

static const char *name_at(struct names *names, uint64_t at)
{
	if (at < names->start || at + MAX_NAME > names->start + names->length) {
		/* A tail-merged name lies far away, so move the window only after four misses. */
		if (++names->misses % 4) {
			read_names(names, at, names->single, MAX_NAME);
			return names->single;
		}
		names->start = at;
		names->length = read_names(names, at, names->window, WINDOW_BYTES);
	}
	names->misses = 0;
	return names->window + (at - names->start);
}

int image_each_symbol(const struct image *image, const char *table,
		      void (*each)(void *context, const char *name, uint64_t address,
				   uint64_t size),
		      void *context)
{
	GElf_Shdr section;
	GElf_Shdr strings;

	if (!image_section(image, table, &section) || section.sh_entsize != sizeof(Elf64_Sym) ||
	    !gelf_getshdr(elf_getscn(image->elf, section.sh_link), &strings))
		return -ENOENT;

	uint64_t count = section.sh_size / sizeof(Elf64_Sym);

	if (count > MAX_SYMBOLS)
		return -E2BIG;

	struct names *names = calloc(1, sizeof(*names));
	Elf64_Sym symbols[SYMBOLS_PER_READ];

	if (!names)
		return -ENOMEM;
	names->fd = image->fd;
	names->section = strings;
	for (uint64_t first = 0; first < count; first += SYMBOLS_PER_READ) {
		ssize_t length = pread(image->fd, symbols,
				       min64(count - first, SYMBOLS_PER_READ) * sizeof(*symbols),
				       (off_t)(section.sh_offset + first * sizeof(*symbols)));

		for (ssize_t i = 0; i < length / (ssize_t)sizeof(*symbols); i++)
			if (symbols[i].st_value && symbols[i].st_name < strings.sh_size)
				each(context, name_at(names, symbols[i].st_name),
				     symbols[i].st_value, symbols[i].st_size);
	}
	free(names);
	return 0;
}
