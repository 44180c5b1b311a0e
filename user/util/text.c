// SPDX-License-Identifier: MIT
#include "user/util/text.h"

#include <limits.h>
#include <wchar.h>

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

bool has_extension(const char *path, const char *extension)
{
	const char *dot = path ? strrchr(path, '.') : NULL;

	return dot && !strcasecmp(dot, extension);
}
