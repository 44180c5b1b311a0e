// SPDX-License-Identifier: MIT
#include "user/elf/code.h"

#include <string.h>
#include <unistd.h>

#include "model/array.h"
#include "user/elf/imports.h"

#define MOST_CODE_BYTES (64 * MB)
#define MOST_INSTRUCTION_BYTES 15
#define REX_W 8
#define REX_R 4
#define REX_B 1
/* Version 1, with the encodings that every linker uses: a table of 32-bit offsets from itself. */
#define FRAME_INDEX_FORMAT 0x3b031b01

enum mark {
	STARTS_FUNCTION = 1,
	STARTS_INSTRUCTION = 2,
	IN_INSTRUCTION = 4,
};

/*
 * What follows each opcode, sixteen to a row:
 *   .  nothing     m  ModRM                t  ModRM, and for `test` an immediate
 *   b  one byte    B  ModRM and one byte   z  two or four bytes   Z  ModRM, and two or four
 *   d  four bytes  v  two, four or eight   ?  unknown, or a prefix
 */
static const char one_byte_forms[] = "mmmmbz??mmmmbz??"
				     "mmmmbz??mmmmbz??"
				     "mmmmbz??mmmmbz??"
				     "mmmmbz??mmmmbz??"
				     "????????????????"
				     "................"
				     "???m????zZbB????"
				     "bbbbbbbbbbbbbbbb"
				     "BZ?Bmmmmmmmmmmm?"
				     "..........??...."
				     "????....bz......"
				     "bbbbbbbbvvvvvvvv"
				     "BB?.??BZ?.??.???"
				     "mmmm????mmmmmmmm"
				     "????????dd?b????"
				     "????..tt..??..mm";

/* After 0F. */
static const char two_byte_forms[] = "?m???.?????.?m??"
				     "mmmmmmmmmmmmmmmm"
				     "????????mmmmmmmm"
				     "?.??????????????"
				     "mmmmmmmmmmmmmmmm"
				     "mmmmmmmmmmmmmmmm"
				     "mmmmmmmmmmmmmmmm"
				     "BBBBmmm.????mmmm"
				     "dddddddddddddddd"
				     "mmmmmmmmmmmmmmmm"
				     "??.mBm?????mBmmm"
				     "mm?m??mmm?Bmmmmm"
				     "mmBmBBBm........"
				     "mmmmmmmmmmmmmmmm"
				     "mmmmmmmmmmmmmmmm"
				     "mmmmmmmmmmmmmmm?";

struct x86_instruction {
	int length; /* 0: unknown */
	int map;    /* 0 for one-byte opcodes; then 0F, 0F 38 and 0F 3A */
	uint8_t opcode;
	uint8_t rex;
	uint8_t modrm;
	uint8_t extension; /* the middle of ModRM */
	int32_t distance;  /* of a relative branch */
};

static bool is_prefix(uint8_t byte)
{
	return byte && strchr("\x26\x2e\x36\x3e\x64\x65\x66\x67\xf0\xf2\xf3", byte);
}

/* Returns the address of the opcode, past any escape bytes or VEX or EVEX prefix. */
static const uint8_t *skip_escape(const uint8_t *at, int *map)
{
	switch (*at) {
	case 0x0f:
		*map = at[1] == 0x38 ? 2 : at[1] == 0x3a ? 3 : 1;
		return at + 1 + (*map > 1);
	case 0xc5:
		*map = 1;
		return at + 2;
	case 0xc4:
		*map = at[1] & 0x1f ?: -1;
		return at + 3;
	case 0x62:
		*map = at[1] & 0x0f ?: -1;
		return at + 4;
	default:
		*map = 0;
		return at;
	}
}

static int form_of(int map, uint8_t opcode)
{
	if (map == 0 || map == 1)
		return (map ? two_byte_forms : one_byte_forms)[opcode];
	return map == 2 ? 'm' : map == 3 ? 'B' : '?';
}

/* With its SIB byte and displacement. */
static int modrm_bytes(const uint8_t *modrm)
{
	int mode = *modrm >> 6;
	bool has_sib = mode != 3 && (*modrm & 7) == 4;
	bool lacks_base = mode == 0 && (modrm[has_sib] & 7) == 5;

	return 1 + has_sib + (mode == 1 ? 1 : mode == 2 || lacks_base ? 4 : 0);
}

static int immediate_bytes(int form, const struct x86_instruction *instruction, int operand_bytes)
{
	if (form == 't' && instruction->extension < 2)
		form = instruction->opcode & 1 ? 'z' : 'b';
	if (form == 'z' || form == 'Z')
		return (int)min64(operand_bytes, 4);
	return form == 'b' || form == 'B' ? 1 : form == 'd' ? 4 : form == 'v' ? operand_bytes : 0;
}

static struct x86_instruction decode(const uint8_t *code, size_t size)
{
	uint8_t bytes[3 * MOST_INSTRUCTION_BYTES] = { 0 };
	struct x86_instruction instruction = { 0 };
	const uint8_t *at = bytes;
	int operand_bytes = 4;

	size = min64((int64_t)size, MOST_INSTRUCTION_BYTES);
	memcpy(bytes, code, size);
	for (; is_prefix(*at); at++)
		operand_bytes = *at == 0x66 ? 2 : operand_bytes;
	if ((*at & 0xf0) == 0x40)
		instruction.rex = *at++;
	if (instruction.rex & REX_W)
		operand_bytes = 8;
	at = skip_escape(at, &instruction.map);
	instruction.opcode = *at++;

	int form = form_of(instruction.map, instruction.opcode);

	/* Processors disagree on a branch with a 16-bit operand. */
	if (form == '?' || (form == 'd' && operand_bytes == 2))
		return instruction;
	if (strchr("mtBZ", form)) {
		instruction.modrm = *at;
		instruction.extension = *at >> 3 & 7;
		at += modrm_bytes(at);
	}
	if (form == 'd')
		memcpy(&instruction.distance, at, sizeof(instruction.distance));
	else
		instruction.distance = *at - (*at & 0x80) * 2;
	at += immediate_bytes(form, &instruction, operand_bytes);
	instruction.length = at <= bytes + size ? (int)(at - bytes) : 0;
	return instruction;
}

static bool is(const struct x86_instruction *instruction, int map, uint8_t opcode)
{
	return instruction->map == map && instruction->opcode == opcode;
}

static bool is_return(const struct x86_instruction *instruction)
{
	return is(instruction, 0, 0xc3);
}

static bool is_jump(const struct x86_instruction *instruction)
{
	return is(instruction, 0, 0xe9) || is(instruction, 0, 0xeb);
}

static bool is_conditional_jump(const struct x86_instruction *instruction)
{
	return instruction->map <= 1 &&
	       (instruction->opcode & 0xf0) == (instruction->map ? 0x80 : 0x70);
}

/* The last three are int3, hlt and ud2. */
static bool ends_flow(const struct x86_instruction *instruction)
{
	return is_return(instruction) || is_jump(instruction) ||
	       (is(instruction, 0, 0xff) && instruction->extension / 2 == 2) ||
	       is(instruction, 0, 0xcc) || is(instruction, 0, 0xf4) || is(instruction, 1, 0x0b);
}

/* With a push of any register, and a call. */
static bool is_emulated(const struct x86_instruction *instruction)
{
	return is_jump(instruction) || is_conditional_jump(instruction) ||
	       is(instruction, 0, 0xe8) ||
	       (!instruction->map && (instruction->opcode & 0xf8) == 0x50);
}

/* endbr64 */
static bool is_branch_target_mark(const struct x86_instruction *instruction)
{
	return is(instruction, 1, 0x1e) && instruction->modrm == 0xfa;
}

/* A bit for each register that it writes; all bits if that is not known. */
static uint32_t written_registers(const struct x86_instruction *instruction)
{
	uint32_t in_reg = 1U << (instruction->extension + (instruction->rex & REX_R ? 8 : 0));
	uint32_t in_rm =
		instruction->modrm >> 6 != 3
			? 0
			: 1U << ((instruction->modrm & 7) + (instruction->rex & REX_B ? 8 : 0));

	if (instruction->map)
		return is_branch_target_mark(instruction) ? 0 : UINT32_MAX;
	switch (instruction->opcode) {
	case 0x39: /* cmp */
	case 0x3b:
	case 0x85: /* test */
		return 0;
	case 0x80: /* arithmetic with a constant, of which the last is cmp */
		return instruction->extension == 7 || !in_rm ? 0 : UINT32_MAX;
	case 0x81:
	case 0x83:
		return instruction->extension == 7 ? 0 : in_rm;
	case 0x01: /* add */
	case 0x31: /* xor */
	case 0x89: /* mov */
	case 0xc1: /* shifts */
		return in_rm;
	case 0x03:
	case 0x33:
	case 0x8b:
	case 0x8d: /* lea */
		return in_reg;
	default:
		return UINT32_MAX;
	}
}

uint64_t code_find_emulated_entry(const struct code *code, uint64_t function, int arguments)
{
	/* rsp; then rdi, rsi, rdx and rcx */
	static const uint32_t needed[] = { 0x10, 0x90, 0xd0, 0xd4, 0xd6 };

	for (uint64_t at = function - code->address; at < code->size;) {
		struct x86_instruction instruction = decode(code->bytes + at, code->size - at);

		if (instruction.length && is_emulated(&instruction))
			return code->address + at;
		if (!instruction.length || written_registers(&instruction) & needed[arguments])
			break;
		at += instruction.length;
	}
	return 0;
}

/* A function may end in a call that does not return, so only .eh_frame_hdr tells where it ends. */
static void mark_functions(struct code *code, const struct image *image)
{
	GElf_Shdr header;
	Elf_Scn *section = image_section(image, ".eh_frame_hdr", &header);
	Elf_Data *data =
		section && header.sh_size < MOST_CODE_BYTES ? elf_rawdata(section, NULL) : NULL;
	int32_t word = 0;

	if (data && data->d_buf && data->d_size >= sizeof(word))
		memcpy(&word, data->d_buf, sizeof(word));
	if (word != FRAME_INDEX_FORMAT)
		return;
	for (size_t at = 3 * sizeof(word); at + sizeof(word) <= data->d_size;
	     at += 2 * sizeof(word)) {
		memcpy(&word, (const char *)data->d_buf + at, sizeof(word));

		uint64_t start = header.sh_addr + word - code->address;

		if (start < code->size)
			code->marks[start] = STARTS_FUNCTION;
	}
}

bool code_read(struct code *code, const struct image *image, uint64_t address)
{
	GElf_Phdr segment;

	*code = (struct code){ 0 };
	for (int index = 0; gelf_getphdr(image->elf, index, &segment); index++) {
		size_t size = segment.p_filesz;

		if (segment.p_type != PT_LOAD || !(segment.p_flags & PF_X) ||
		    address - segment.p_vaddr >= size || size > MOST_CODE_BYTES)
			continue;
		*code = (struct code){ image, segment.p_vaddr, size, malloc(size),
				       calloc(size, 1) };
		if (image->header.e_machine != EM_X86_64 || !code->bytes || !code->marks ||
		    pread(image->fd, code->bytes, size, (off_t)segment.p_offset) != (ssize_t)size)
			return false;
		mark_functions(code, image);
		return true;
	}
	return false;
}

void code_free(struct code *code)
{
	free(code->bytes);
	free(code->marks);
}

/* Offsets in the code. */
struct search {
	ARRAY(uint64_t) branches; /* that are still to be followed */
	ARRAY(struct code_exit) exits;
	ARRAY(uint64_t) marked;
};

/* The slot that the code at that offset jumps through, as a stub in the PLT does; or 0. */
static uint64_t slot_jumped_through(const struct code *code, uint64_t at)
{
	for (int i = 0; i < 2 && at < code->size; i++) {
		struct x86_instruction instruction = decode(code->bytes + at, code->size - at);
		int32_t distance;

		at += instruction.length;
		if (instruction.length && is(&instruction, 0, 0xff) && instruction.modrm == 0x25) {
			memcpy(&distance, code->bytes + at - sizeof(distance), sizeof(distance));
			return code->address + at + distance;
		}
		if (!is_branch_target_mark(&instruction))
			break;
	}
	return 0;
}

/* libc calls its own string functions through slots that have no name. */
static bool returns_first_argument(const struct import *import)
{
	return !import->name || !strcmp(import->name, "memset") ||
	       !strcmp(import->name, "memcpy") || !strcmp(import->name, "memmove");
}

/* Notes where the instruction at that offset leads. Returns false without memory. */
static bool add_targets(const struct code *code, struct search *search, uint64_t at,
			const struct x86_instruction *instruction)
{
	uint64_t target = at + instruction->length + instruction->distance;
	uint64_t slot = ends_flow(instruction)
				? slot_jumped_through(code, is_jump(instruction) ? target : at)
				: 0;
	struct import import;

	if (is_return(instruction))
		return ARRAY_PUSH(&search->exits, (struct code_exit){ at });
	if (!slot)
		return !(is_jump(instruction) || is_conditional_jump(instruction)) ||
		       ARRAY_PUSH(&search->branches, target);
	if (!imports_describe_slot(code->image, slot, &import))
		return true;
	if (returns_first_argument(&import))
		return ARRAY_PUSH(&search->exits, (struct code_exit){ at, true });
	return !import.address || ARRAY_PUSH(&search->branches, import.address - code->address);
}

/* Returns false without memory. */
static bool follow(struct code *code, struct search *search, uint64_t at)
{
	while (at < code->size && !(code->marks[at] & STARTS_INSTRUCTION)) {
		struct x86_instruction instruction = decode(code->bytes + at, code->size - at);

		/* Zeros are padding between sections. */
		if (!instruction.length || (!code->bytes[at] && !code->bytes[at + 1]))
			break;
		if (!add_targets(code, search, at, &instruction))
			return false;
		for (int i = 0; i < instruction.length; i++, at++) {
			if (!ARRAY_PUSH(&search->marked, at))
				return false;
			code->marks[at] |= i ? IN_INSTRUCTION : STARTS_INSTRUCTION;
		}
		if (ends_flow(&instruction) || at == code->size ||
		    code->marks[at] & STARTS_FUNCTION)
			break;
	}
	return true;
}

int code_find_exits(struct code *code, uint64_t function, struct code_exit *exits, int most)
{
	struct search search = { 0 };
	bool is_sound = ARRAY_PUSH(&search.branches, function - code->address);

	while (is_sound && search.branches.count)
		is_sound = follow(code, &search, search.branches.items[--search.branches.count]) &&
			   search.exits.count <= (size_t)most;
	for (size_t i = 0; is_sound && i < search.exits.count; i++) {
		exits[i] = search.exits.items[i];
		is_sound = !(code->marks[exits[i].address] & IN_INSTRUCTION);
		exits[i].address += code->address;
	}
	for (size_t i = 0; i < search.marked.count; i++)
		code->marks[search.marked.items[i]] &= STARTS_FUNCTION;
	free(search.branches.items);
	free(search.exits.items);
	free(search.marked.items);
	return is_sound ? (int)search.exits.count : -1;
}
