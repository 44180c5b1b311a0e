// SPDX-License-Identifier: MIT
#include "user/elf/usdt.h"

#include <ctype.h>
#include <stdlib.h>
#include <string.h>

#include "model/number.h"

#define NOTE_STAPSDT 3
#define MAX_NOTES_BYTES (16 * MB)
#define ARM_SP 31

/* In the order of struct pt_regs, each with its narrower names. NULL: never an operand. */
static const char *const x86_registers[] = {
	" r15 r15d r15w r15b ",	   " r14 r14d r14w r14b ", " r13 r13d r13w r13b ",
	" r12 r12d r12w r12b ",	   " rbp ebp bp bpl ",	   " rbx ebx bx bl ",
	" r11 r11d r11w r11b ",	   " r10 r10d r10w r10b ", " r9 r9d r9w r9b ",
	" r8 r8d r8w r8b ",	   " rax eax ax al ",	   " rcx ecx cx cl ",
	" rdx edx dx dl ",	   " rsi esi si sil ",	   " rdi edi di dil ",
	[19] = " rsp esp sp spl ",
};

static bool skip(const char **text, char expected)
{
	if (**text != expected)
		return false;
	++*text;
	return true;
}

static bool take_number(const char **text, int64_t *value)
{
	char *end;

	if (!isdigit((unsigned char)(*text)[**text == '-']))
		return false;
	*value = strtoll(*text, &end, 0);
	*text = end;
	return true;
}

static bool take_x86_register(const char **text, struct operand *operand)
{
	char name[8] = " ";
	size_t length = 1;

	if (!skip(text, '%'))
		return false;
	while (isalnum((unsigned char)**text) && length < sizeof(name) - 2)
		name[length++] = *(*text)++;
	name[length] = ' ';
	for (size_t i = 0; i < COUNT(x86_registers); i++) {
		if (x86_registers[i] && strstr(x86_registers[i], name)) {
			operand->register_offset = (int)i * WORD;
			return true;
		}
	}
	return false;
}

static enum operand_type take_x86_operand(const char **text, struct operand *operand)
{
	if (skip(text, '$'))
		return take_number(text, &operand->value) ? OPERAND_CONSTANT : OPERAND_UNKNOWN;
	if (**text == '%')
		return take_x86_register(text, operand) ? OPERAND_REGISTER : OPERAND_UNKNOWN;
	take_number(text, &operand->value);
	return skip(text, '(') && take_x86_register(text, operand) && skip(text, ')')
		       ? OPERAND_MEMORY
		       : OPERAND_UNKNOWN;
}

static bool take_arm_register(const char **text, struct operand *operand)
{
	int64_t number = ARM_SP;

	if (!strncmp(*text, "sp", 2))
		*text += 2;
	else if (!(skip(text, 'x') || skip(text, 'w')) || !take_number(text, &number) ||
		 number < 0 || number >= ARM_SP)
		return false;
	operand->register_offset = (int)number * WORD;
	return true;
}

static enum operand_type take_arm_operand(const char **text, struct operand *operand)
{
	if (take_number(text, &operand->value))
		return OPERAND_CONSTANT;
	if (!skip(text, '['))
		return take_arm_register(text, operand) ? OPERAND_REGISTER : OPERAND_UNKNOWN;
	if (!take_arm_register(text, operand))
		return OPERAND_UNKNOWN;
	if (skip(text, ',')) {
		skip(text, ' ');
		skip(text, '#');
		take_number(text, &operand->value);
	}
	return skip(text, ']') ? OPERAND_MEMORY : OPERAND_UNKNOWN;
}

void usdt_parse_arguments(const char *text, int machine, struct operand operands[USDT_MAX_ARGS])
{
	memset(operands, 0, USDT_MAX_ARGS * sizeof(*operands));
	for (int i = 0; i < USDT_MAX_ARGS && *text; i++) {
		struct operand *operand = &operands[i];
		int64_t size = 0;

		operand->is_signed = skip(&text, '-');
		if (take_number(&text, &size) && skip(&text, '@') &&
		    (size == 1 || size == 2 || size == 4 || size == 8)) {
			operand->size = (int)size;
			operand->type = machine == EM_AARCH64 ? take_arm_operand(&text, operand)
							      : take_x86_operand(&text, operand);
		}
		/* An operand ends at a space, unless a comma stands before it: [sp, 16]. */
		for (; *text && (*text != ' ' || (size && text[-1] == ',')); text++)
			operand->type = OPERAND_UNKNOWN;
		skip(&text, ' ');
	}
}

struct operand function_argument(int machine, int index)
{
	static const char x86[] = "8@%rdi 8@%rsi 8@%rdx 8@%rcx 8@%r8 8@%r9 8@8(%rsp) 8@16(%rsp)";
	static const char arm[] = "8@x0 8@x1 8@x2 8@x3 8@x4 8@x5 8@x6 8@x7";
	struct operand operands[USDT_MAX_ARGS];

	usdt_parse_arguments(machine == EM_AARCH64 ? arm : x86, machine, operands);
	return operands[index];
}

/* Three addresses (site, base, semaphore), then three strings. */
static bool parse_note(const char *note, size_t size, uint64_t base, struct usdt_probe *probe)
{
	const char **strings[] = { &probe->provider, &probe->name, &probe->arguments };
	uint64_t addresses[3];
	size_t at = sizeof(addresses);

	if (size < at)
		return false;
	memcpy(addresses, note, at);
	/* Prelinking moves the code and .stapsdt.base alike, but leaves the notes alone. */
	probe->address = addresses[0] + (base && addresses[1] ? base - addresses[1] : 0);
	probe->semaphore = addresses[2];
	for (size_t i = 0; i < COUNT(strings); i++) {
		*strings[i] = note + at;
		at += strnlen(note + at, size - at) + 1;
		if (at > size)
			return false;
	}
	return true;
}

void usdt_each_probe(const struct image *image,
		     void (*each)(void *context, const struct usdt_probe *probe), void *context)
{
	/* libelf keeps what it has read for as long as its descriptor. */
	struct image brief = { .elf = elf_begin(image->fd, ELF_C_READ, NULL) };
	GElf_Shdr header;
	uint64_t base = image_section(&brief, ".stapsdt.base", &header) ? header.sh_addr : 0;
	Elf_Scn *section = image_section(&brief, ".note.stapsdt", &header);
	Elf_Data *data =
		section && header.sh_size <= MAX_NOTES_BYTES ? elf_getdata(section, NULL) : NULL;
	GElf_Nhdr note;
	size_t owner;
	size_t body;

	for (size_t at = 0; data && (at = gelf_getnote(data, at, &note, &owner, &body));) {
		const char *bytes = data->d_buf;
		struct usdt_probe probe;

		if (note.n_type == NOTE_STAPSDT && note.n_namesz == sizeof("stapsdt") &&
		    !memcmp(bytes + owner, "stapsdt", sizeof("stapsdt")) &&
		    parse_note(bytes + body, note.n_descsz, base, &probe))
			each(context, &probe);
	}
	elf_end(brief.elf);
}
