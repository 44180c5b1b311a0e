// SPDX-License-Identifier: MIT
#include "user/util/text.h"

#include <limits.h>
#include <stdarg.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <wchar.h>

#include "model/number.h"

void text_copy(char *to, size_t size, const char *from)
{
	size_t length = strnlen(from, size - 1);

	memmove(to, from, length);
	to[length] = 0;
}

/* Marks that reorder the text around them. */
static bool is_bidirectional(wchar_t wide)
{
	return (wide >= 0x202a && wide <= 0x202e) || (wide >= 0x2066 && wide <= 0x2069);
}

static int clean(char *to, size_t size, const char *from, int columns, bool inert)
{
	const char *end = from + strlen(from);
	int used = 0;

	while (from < end) {
		wchar_t wide = (unsigned char)*from;
		mbstate_t state = { 0 };
		size_t length = wide < 0x80 ? 1 : mbrtowc(&wide, from, end - from, &state);
		bool valid = length <= 4 && wide <= 0x10ffff;
		int width = !valid ? -1 : inert && !is_bidirectional(wide) ? wcwidth(wide) : -inert;
		size_t written = width < 0 ? 1 : length;
		int taken = width < 0 ? 1 : width;

		if (written >= size || taken > columns - used)
			break;
		memcpy(to, width < 0 ? "?" : from, written);
		to += written;
		size -= written;
		used += taken;
		from += valid ? length : 1;
	}
	*to = 0;
	return used;
}

void text_valid(char *to, size_t size, const char *from)
{
	clean(to, size, from, INT_MAX, false);
}

int text_inert(char *to, size_t size, const char *from, int columns)
{
	return clean(to, size, from, columns, true);
}

bool text_ends(const char *text, const char *suffix)
{
	size_t length = strlen(text);
	size_t suffix_length = strlen(suffix);

	return length >= suffix_length && !strcmp(text + length - suffix_length, suffix);
}

uint64_t text_hash(const char *text, size_t length)
{
	uint64_t hash = 0xcbf29ce484222325;

	while (length--)
		hash = (hash ^ (uint8_t)*text++) * 0x100000001b3;
	return hash | 1;
}

int64_t text_number(const char *text, const char *key)
{
	text = strstr(text, key);
	if (!text)
		return UNKNOWN;
	text += strlen(key);
	text += strspn(text, " \t");
	return *text >= '0' && *text <= '9' ? plausible(strtoull(text, NULL, 10)) : UNKNOWN;
}

void text_add(char *to, size_t size, const char *format, ...)
{
	size_t length = strlen(to);
	va_list args;

	va_start(args, format);
	vsnprintf(to + length, size - length, format, args);
	va_end(args);
}
