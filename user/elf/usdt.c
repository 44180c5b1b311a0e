// SPDX-License-Identifier: MIT
#include "user/elf/usdt.h"

#include <ctype.h>
#include <stdlib.h>
#include <string.h>

#include "model/number.h"

#define NOTE_STAPSDT 3
#define MAX_NOTES_BYTES (16 * MB)

bool usdt_skip(const char **text, char expected)
{
	if (**text != expected)
		return false;
	++*text;
	return true;
}

bool usdt_take_number(const char **text, int64_t *value)
{
	char *end;

	if (!isdigit((unsigned char)(*text)[**text == '-']))
		return false;
	*value = strtoll(*text, &end, 0);
	*text = end;
	return true;
}

void usdt_parse_operands(const char *text, usdt_operand_parser *parse,
			 struct operand operands[USDT_MAX_ARGS])
{
	memset(operands, 0, USDT_MAX_ARGS * sizeof(*operands));
	for (int i = 0; i < USDT_MAX_ARGS && *text; i++) {
		struct operand *operand = &operands[i];
		int64_t size = 0;

		operand->is_signed = usdt_skip(&text, '-');
		if (usdt_take_number(&text, &size) && usdt_skip(&text, '@') &&
		    (size == 1 || size == 2 || size == 4 || size == 8)) {
			operand->size = (int)size;
			operand->type = parse(&text, operand);
		}
		/* An operand ends at a space, unless a comma stands before it: [sp, 16]. */
		for (; *text && (*text != ' ' || (size && text[-1] == ',')); text++)
			operand->type = OPERAND_UNKNOWN;
		usdt_skip(&text, ' ');
	}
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
	struct image temporary = { .elf = elf_begin(image->fd, ELF_C_READ, NULL) };
	GElf_Shdr header;
	uint64_t base = image_section(&temporary, ".stapsdt.base", &header) ? header.sh_addr : 0;
	Elf_Scn *section = image_section(&temporary, ".note.stapsdt", &header);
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
	elf_end(temporary.elf);
}
