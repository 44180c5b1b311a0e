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

/* By its name if that is given, and else by its slot. Returns the slot, or 0. */
static uint64_t find_in(const struct image *image, const char *table, const char *function,
			uint64_t slot, struct import *import)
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

		*import = (struct import){ 0 };
		if (index && gelf_getsym(symbols, index, &symbol))
			*import =
				(struct import){ elf_strptr(image->elf, names, symbol.st_name),
						 symbol.st_shndx && GELF_ST_TYPE(symbol.st_info) ==
									    STT_FUNC
							 ? symbol.st_value
							 : 0 };
		if (function ? import->name && !strcmp(import->name, function)
			     : relocation.r_offset == slot)
			return relocation.r_offset;
	}
	return 0;
}

static uint64_t find(const struct image *image, const char *function, uint64_t slot,
		     struct import *import)
{
	return find_in(image, ".rela.plt", function, slot, import)
		       ?: find_in(image, ".rela.dyn", function, slot, import);
}

uint64_t imports_find_slot(const struct image *image, const char *function)
{
	return find(image, function, 0, &(struct import){ 0 });
}

bool imports_describe_slot(const struct image *image, uint64_t slot, struct import *import)
{
	return find(image, NULL, slot, import);
}
