// SPDX-License-Identifier: MIT
/* Any bytes as a library's USDT notes, symbols and .eh_frame, or as a probe's arguments. */
#include <stddef.h>
#include <string.h>

#include "tests/fuzz/fuzz.h"
#include "user/hotspot/processor.h"
#include "user/unwind/cfi.h"

#define NAMES "\0.note.stapsdt\0.symtab\0.eh_frame"

/* Everything up to the contents of its sections, which are the input. */
static const struct head {
	Elf64_Ehdr file;
	Elf64_Shdr sections[5];
	char names[40];
} blank = {
	{ { ELFMAG0, ELFMAG1, ELFMAG2, ELFMAG3, ELFCLASS64, ELFDATA2LSB, EV_CURRENT },
	  ET_DYN,
	  EM_X86_64,
	  EV_CURRENT,
	  .e_shoff = sizeof(Elf64_Ehdr),
	  .e_ehsize = sizeof(Elf64_Ehdr),
	  .e_shentsize = sizeof(Elf64_Shdr),
	  .e_shnum = 5,
	  .e_shstrndx = 1 },
	{ { 0 },
	  { 0, SHT_STRTAB, .sh_offset = offsetof(struct head, names), .sh_size = sizeof(NAMES) },
	  { 1, SHT_NOTE, .sh_offset = sizeof(struct head), .sh_addralign = 4 },
	  { 15, SHT_SYMTAB, .sh_offset = sizeof(struct head), .sh_link = 1,
	    .sh_entsize = sizeof(Elf64_Sym) },
	  { 23, SHT_PROGBITS, .sh_offset = sizeof(struct head) } },
	NAMES,
};

static void parse(const char *arguments)
{
	struct operand operands[USDT_MAX_ARGS];

	processor_usdt_operands(processor_of(EM_X86_64), arguments, operands);
	processor_usdt_operands(processor_of(EM_AARCH64), arguments, operands);
}

static void take_probe(void *letters, const struct usdt_probe *probe)
{
	*(size_t *)letters += strlen(probe->provider) + strlen(probe->name);
	parse(probe->arguments);
}

static void take_symbol(void *letters, const char *name, uint64_t address, uint64_t size)
{
	*(size_t *)letters += strlen(name) + (address < size);
}

static void read_rules(struct image *image)
{
	struct cfi *cfi = cfi_open(image, MB);

	for (uint64_t address = 1; cfi && address; address *= 4)
		cfi_rule_at(cfi, address);
	cfi_close(cfi);
}

int LLVMFuzzerTestOneInput(const uint8_t *data, size_t size)
{
	struct head head = blank;
	struct image image;
	size_t letters = 0;
	char *text = strndup((const char *)data, size);

	head.sections[2].sh_size = head.sections[4].sh_size = size;
	head.sections[3].sh_size = size / sizeof(Elf64_Sym) * sizeof(Elf64_Sym);

	int fd = fuzz_file(&head, sizeof(head));

	if (!text || pwrite(fd, data, size, sizeof(head)) < 0 || image_open(&image, fd))
		abort();
	usdt_each_probe(&image, take_probe, &letters);
	image_each_symbol(&image, ".symtab", take_symbol, &letters);
	read_rules(&image);
	parse(text);
	free(text);
	return 0;
}
