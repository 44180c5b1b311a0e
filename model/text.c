// SPDX-License-Identifier: MIT
#include "model/text.h"

#include <stdarg.h>
#include <stdio.h>
#include <stdlib.h>

void text_copy(char *to, size_t size, const char *from)
{
	size_t length = strnlen(from, size - 1);

	memmove(to, from, length);
	to[length] = 0;
}

bool text_ends(const char *text, const char *suffix)
{
	size_t length = strlen(text);
	size_t suffix_length = strlen(suffix);

	return length >= suffix_length && !strcmp(text + length - suffix_length, suffix);
}

void text_mask_digits(char *text)
{
	char *to = text;

	while (*text) {
		size_t digits = strspn(text, "0123456789");

		*to++ = digits ? '*' : *text;
		text += digits ?: 1;
	}
	*to = 0;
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
