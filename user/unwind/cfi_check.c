// SPDX-License-Identifier: MIT
#include "user/unwind/cfi_check.h"

#include <dwarf.h>
#include <elfutils/libdw.h>
#include <string.h>

#include "model/number.h"

#define MOST_ENTRY_BYTES (256 * KB)
#define MOST_REMEMBERED 4096
#define MOST_LEB_BYTES 9
/* .eh_frame_hdr: four bytes of format, two 32-bit numbers, and then pairs of an address and FDE. */
#define INDEX_HEADER_BYTES 12

/* r: a register; n: any LEB128 number; b: a block; a digit: so many bytes. NULL: refused. */
static const char *const operands[DW_CFA_advance_loc] = {
	[DW_CFA_nop] = "",
	[DW_CFA_advance_loc1] = "1",
	[DW_CFA_advance_loc2] = "2",
	[DW_CFA_advance_loc4] = "4",
	[DW_CFA_offset_extended] = "rn",
	[DW_CFA_restore_extended] = "r",
	[DW_CFA_undefined] = "r",
	[DW_CFA_same_value] = "r",
	[DW_CFA_register] = "rr",
	[DW_CFA_remember_state] = "",
	[DW_CFA_restore_state] = "",
	[DW_CFA_def_cfa] = "rn",
	[DW_CFA_def_cfa_register] = "r",
	[DW_CFA_def_cfa_offset] = "n",
	[DW_CFA_def_cfa_expression] = "b",
	[DW_CFA_expression] = "rb",
	[DW_CFA_offset_extended_sf] = "rn",
	[DW_CFA_def_cfa_sf] = "rn",
	[DW_CFA_def_cfa_offset_sf] = "n",
	[DW_CFA_val_offset] = "rn",
	[DW_CFA_val_offset_sf] = "rn",
	[DW_CFA_val_expression] = "rb",
	[DW_CFA_GNU_args_size] = "n",
	[DW_CFA_GNU_negative_offset_extended] = "rn",
};

struct span {
	const uint8_t *at;
	const uint8_t *end;
};

struct checker {
	const unsigned char *ident;
	Elf_Data *frames;
	int64_t budget; /* bytes that may still be scanned */
	/* Of the CIE that was checked last */
	Dwarf_Off cie;
	int address_bytes;
	bool has_augmentation;
};

static bool skip(struct span *span, uint64_t bytes)
{
	if (bytes > (uint64_t)(span->end - span->at))
		return false;
	span->at += bytes;
	return true;
}

static bool skip_operand(struct span *span, char kind)
{
	uint64_t number = 0;

	if (kind <= '9')
		return skip(span, kind - '0');
	for (int i = 0; i < (kind == 'r' ? 1 : MOST_LEB_BYTES) && span->at < span->end; i++) {
		number |= (uint64_t)(*span->at & 0x7f) << 7 * i;
		if (*span->at++ < 0x80)
			return kind != 'b' || skip(span, number);
	}
	return false;
}

static bool check_instructions(struct checker *checker, struct span span)
{
	int remembered = 0;

	checker->budget -= span.end - span.at;
	if (span.end - span.at > MOST_ENTRY_BYTES || checker->budget < 0)
		return false;
	while (span.at < span.end) {
		uint8_t opcode = *span.at++;
		const char *kinds = opcode < DW_CFA_advance_loc	       ? operands[opcode]
				    : (opcode & 0xc0) == DW_CFA_offset ? "n"
								       : "";

		remembered += opcode == DW_CFA_remember_state;
		if (!kinds || remembered > MOST_REMEMBERED)
			return false;
		for (; *kinds; kinds++)
			if (!skip_operand(&span, *kinds))
				return false;
	}
	return true;
}

/* 0 for an encoding of no fixed size. */
static int pointer_bytes(uint8_t encoding)
{
	static const int sizes[8] = { [DW_EH_PE_absptr] = 8,
				      [DW_EH_PE_udata2] = 2,
				      [DW_EH_PE_udata4] = 4,
				      [DW_EH_PE_udata8] = 8 };

	return (encoding & 0x70) == DW_EH_PE_aligned ? 0 : sizes[encoding & 7];
}

/* The size of its FDEs' addresses, or 0. */
static int address_bytes_of(const Dwarf_CIE *cie)
{
	struct span data = { cie->augmentation_data,
			     cie->augmentation_data + cie->augmentation_data_size };
	int bytes = pointer_bytes(DW_EH_PE_absptr);

	if (*cie->augmentation != 'z')
		return *cie->augmentation ? 0 : bytes;
	for (const char *letter = cie->augmentation + 1; *letter; letter++) {
		if (*letter == 'S')
			continue;

		int size = skip(&data, 1) ? pointer_bytes(data.at[-1]) : 0;

		if (*letter == 'R')
			bytes = size;
		else if (*letter != 'L' && (*letter != 'P' || !size || !skip(&data, size)))
			return 0;
	}
	return bytes;
}

/* 0 for an entry, 1 at the end, or -1. */
static int read_entry(const struct checker *checker, Dwarf_Off offset, Dwarf_Off *next,
		      Dwarf_CFI_Entry *entry)
{
	return dwarf_next_cfi(checker->ident, checker->frames, true, offset, next, entry);
}

static bool check_cie(struct checker *checker, Dwarf_Off offset)
{
	Dwarf_CFI_Entry entry;
	Dwarf_Off next;

	if (offset == checker->cie && checker->address_bytes)
		return true;
	if (read_entry(checker, offset, &next, &entry) || !dwarf_cfi_cie_p(&entry))
		return false;
	checker->budget -= (int64_t)(next - offset);
	checker->cie = offset;
	checker->address_bytes = address_bytes_of(&entry.cie);
	checker->has_augmentation = *entry.cie.augmentation;
	return checker->address_bytes && entry.cie.return_address_register < 0x80 &&
	       check_instructions(checker, (struct span){ entry.cie.initial_instructions,
							  entry.cie.initial_instructions_end });
}

static bool check_fde(struct checker *checker, const Dwarf_FDE *fde)
{
	struct span span = { fde->start, fde->end };

	return check_cie(checker, fde->CIE_pointer) && skip(&span, 2ULL * checker->address_bytes) &&
	       (!checker->has_augmentation || skip_operand(&span, 'b')) &&
	       check_instructions(checker, span);
}

static bool check_in_order(struct checker *checker)
{
	Dwarf_CFI_Entry entry;
	Dwarf_Off offset = 0;
	int result;

	while (!(result = read_entry(checker, offset, &offset, &entry)))
		if (!dwarf_cfi_cie_p(&entry) && !check_fde(checker, &entry.fde))
			return false;
	return result > 0;
}

/* The index may point anywhere. `distance` is from .eh_frame to it. */
static bool check_indexed(struct checker *checker, const Elf_Data *index, uint64_t distance)
{
	static const uint8_t format[] = { 1, DW_EH_PE_pcrel | DW_EH_PE_sdata4, DW_EH_PE_udata4,
					  DW_EH_PE_datarel | DW_EH_PE_sdata4 };
	const uint8_t *bytes = index->d_buf;
	int32_t pair[2];
	uint32_t count;

	if (!bytes || index->d_size < sizeof(format))
		return false;
	if (bytes[2] == DW_EH_PE_omit)
		return true;
	if (index->d_size < INDEX_HEADER_BYTES || memcmp(bytes, format, sizeof(format)) != 0)
		return false;
	memcpy(&count, bytes + INDEX_HEADER_BYTES - sizeof(count), sizeof(count));
	if (count > (index->d_size - INDEX_HEADER_BYTES) / sizeof(pair))
		return false;
	for (size_t i = 0; i < count; i++) {
		Dwarf_CFI_Entry entry;
		Dwarf_Off next;

		memcpy(pair, bytes + INDEX_HEADER_BYTES + i * sizeof(pair), sizeof(pair));
		if (distance + pair[1] >= checker->frames->d_size ||
		    read_entry(checker, distance + pair[1], &next, &entry) ||
		    dwarf_cfi_cie_p(&entry) || !check_fde(checker, &entry.fde))
			return false;
	}
	return true;
}

/* Of several indexes, libdw would use another than the one that is checked. */
static bool has_later_index(const struct image *image, Elf_Scn *index)
{
	GElf_Shdr header;
	size_t names;

	if (elf_getshdrstrndx(image->elf, &names))
		return true;
	while ((index = elf_nextscn(image->elf, index)))
		if (gelf_getshdr(index, &header) &&
		    !strcmp(elf_strptr(image->elf, names, header.sh_name) ?: "", ".eh_frame_hdr"))
			return true;
	return false;
}

int64_t cfi_check(const struct image *image, int64_t most_bytes)
{
	GElf_Shdr frames_header;
	GElf_Shdr index_header;
	Elf_Scn *frames = image_section(image, ".eh_frame", &frames_header);
	Elf_Scn *index = image_section(image, ".eh_frame_hdr", &index_header);
	uint64_t index_bytes = index ? index_header.sh_size : 0;

	if (!frames || most_bytes <= 0 || image->header.e_ident[EI_CLASS] != ELFCLASS64 ||
	    image->header.e_ident[EI_DATA] != ELFDATA2LSB ||
	    frames_header.sh_size > (uint64_t)most_bytes ||
	    index_bytes > most_bytes - frames_header.sh_size ||
	    (index && has_later_index(image, index)))
		return UNKNOWN;

	/* libelf keeps these copies, so libdw gets the very bytes that were checked. */
	struct checker checker = { image->header.e_ident, elf_rawdata(frames, NULL),
				   8 * (int64_t)frames_header.sh_size };
	const Elf_Data *table = index ? elf_rawdata(index, NULL) : NULL;

	if (!checker.frames || !checker.frames->d_buf || !check_in_order(&checker) ||
	    (index && (!table || !check_indexed(&checker, table,
						index_header.sh_addr - frames_header.sh_addr))))
		return UNKNOWN;
	return (int64_t)(frames_header.sh_size + index_bytes);
}
