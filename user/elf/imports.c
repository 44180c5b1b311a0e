// SPDX-License-Identifier: MIT
#include "user/elf/imports.h"

#include <string.h>

#include "model/number.h"

#define MOST_TABLE_BYTES (32 * MB)

static Elf_Data *read_table(Elf_Scn *section, GElf_Shdr *header)
{
	return section && gelf_getshdr(section, header) && header->sh_size < MOST_TABLE_BYTES &&
			       !(header->sh_flags & SHF_COMPRESSED)
		       ? elf_getdata(section, NULL)
		       : NULL;
}

static uint64_t find_in(const struct image *image, const char *table, const char *function)
{
	GElf_Shdr header;
	Elf_Data *relocations = read_table(image_section(image, table, &header), &header);
	Elf_Data *symbols =
		relocations ? read_table(elf_getscn(image->elf, header.sh_link), &header) : NULL;
	size_t names = symbols ? header.sh_link : 0;
	GElf_Rela relocation;
	GElf_Sym symbol;

	if (!symbols || !read_table(elf_getscn(image->elf, names), &header))
		return 0;
	for (int i = 0; gelf_getrela(relocations, i, &relocation); i++) {
		int index = (int)GELF_R_SYM(relocation.r_info);
		const char *name = index && gelf_getsym(symbols, index, &symbol)
					   ? elf_strptr(image->elf, names, symbol.st_name)
					   : NULL;

		if (name && !strcmp(name, function))
			return relocation.r_offset;
	}
	return 0;
}

uint64_t imports_find_slot(const struct image *image, const char *function)
{
	return find_in(image, ".rela.plt", function) ?: find_in(image, ".rela.dyn", function);
}
