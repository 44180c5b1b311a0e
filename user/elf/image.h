/* SPDX-License-Identifier: MIT */
/* An untrusted ELF file. It is read and never mapped, so truncating it cannot raise SIGBUS. */
#pragma once

#include <gelf.h>
#include <stdbool.h>
#include <stdint.h>

struct image {
	int fd;
	Elf *elf;
	GElf_Ehdr header;
};

/* Takes over the descriptor. Close the image even when this fails. */
int image_open(struct image *image, int fd);
void image_close(struct image *image);

/* The processor that jgctop was built for, as an EM_ value. */
int image_own_machine(void);

Elf_Scn *image_section(const struct image *image, const char *name, GElf_Shdr *header);

/* The file offset of an address in executable code, or -1. */
int64_t image_code_offset(const struct image *image, uint64_t address);

/* What to add to the file's addresses, given where an offset in it is mapped. */
bool image_load_bias(const struct image *image, uint64_t mapped_at, uint64_t offset,
		     uint64_t *bias);

/* Calls back for each defined symbol of a table (".symtab" or ".dynsym"). Long names are cut. */
int image_each_symbol(const struct image *image, const char *table,
		      void (*each)(void *context, const char *name, uint64_t address,
				   uint64_t size),
		      void *context);
