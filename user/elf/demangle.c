// SPDX-License-Identifier: MIT
#include "user/elf/demangle.h"

#include <setjmp.h>

#include "user/util/text.h"

#define MOST_NAME_BYTES 512
/* Every few references to an earlier part of a symbol can double the demangler's work. */
#define MOST_REFERENCES 32

/* What __cxa_demangle() is built on. It allocates nothing, so its callback may jump out of it.
 * NOLINTNEXTLINE(bugprone-reserved-identifier) */
int __gcclibcxx_demangle_callback(const char *symbol, void (*take)(const char *, size_t, void *),
				  void *context);

struct demangled {
	jmp_buf when_full;
	char text[MOST_NAME_BYTES];
};

/* Substitutions and template parameters: S or T, a number in base 36, and an underscore. */
static int count_references(const char *symbol)
{
	int count = 0;

	while ((symbol = strpbrk(symbol, "ST"))) {
		symbol += strspn(symbol, "0123456789ABCDEFGHIJKLMNOPQRSTUVWXYZ");
		count += *symbol == '_';
	}
	return count;
}

static void take_piece(const char *piece, size_t length, void *context)
{
	struct demangled *name = context;

	TEXT_ADD(name->text, "%.*s", (int)length, piece);
	if (strlen(name->text) == sizeof(name->text) - 1)
		longjmp(name->when_full, 1);
}

static bool run_demangler(struct demangled *name, const char *symbol)
{
	if (setjmp(name->when_full))
		return true;
	return !__gcclibcxx_demangle_callback(symbol, take_piece, name);
}

char *demangle(const char *symbol)
{
	struct demangled name = { .text = "" };

	if (!text_starts(symbol, "_Z") || count_references(symbol) > MOST_REFERENCES ||
	    !run_demangler(&name, symbol))
		return NULL;
	return strndup(name.text, *name.text == '(' ? sizeof(name.text) : strcspn(name.text, "("));
}
