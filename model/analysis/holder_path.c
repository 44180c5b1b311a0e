// SPDX-License-Identifier: MIT
#include "model/analysis/holder_path.h"

#include "model/text.h"

bool holder_path_is_internal(const char *step)
{
	static const char *const words[] = { "Map",	  "Set",	  "List",
					     "Queue",	  "Deque",	  "Vector",
					     "Hashtable", "Collections$", "Atomic" };
	const char *field = strrchr(step, '.');

	for (size_t i = 0; i < COUNT(words) && text_starts(step, "java.util."); i++) {
		const char *word = strstr(step, words[i]);

		if (word && word < field)
			return true;
	}
	return false;
}

/*
 * Ends each step with a separator. The first names one thread or its pool, by how the bytes are
 * spread, so it loses its digits.
 */
static void normalize(char to[PATH_BYTES], const char *path, bool keeps_internal)
{
	char step[PATH_BYTES];

	for (to[0] = 0; *path;) {
		path = path_step(step, path);
		if (text_ends(step, "[]"))
			step[strlen(step) - 2] = 0;
		if (!to[0] && !text_starts(step, "static "))
			text_mask_digits(step);
		if (keeps_internal || !holder_path_is_internal(step))
			text_add(to, PATH_BYTES, "%s%c", step, PATH_SEPARATOR);
	}
}

bool holder_path_continues(const char *inner, const char *outer)
{
	char longer[PATH_BYTES];
	char shorter[PATH_BYTES];

	/* Most pairs differ before the first digit. */
	if (strncmp(inner, outer, strcspn(outer, "0123456789*[\n")) != 0)
		return false;
	normalize(longer, inner, true);
	normalize(shorter, outer, true);
	if (!strcmp(longer, shorter))
		return text_ends(inner, "[]") || !text_ends(outer, "[]");
	if (text_starts(longer, shorter))
		return true;
	normalize(longer, inner, false);
	normalize(shorter, outer, false);
	return text_starts(longer, shorter) && strcmp(longer, shorter) != 0;
}

const char *holder_path_end(const char *path)
{
	const char *end = path;
	char step[PATH_BYTES];

	for (const char *at = path, *next; *at; at = next) {
		next = path_step(step, at);
		if (!holder_path_is_internal(step) && !text_starts(step, "java.lang."))
			end = at;
	}
	return end;
}

bool holder_ends_alike(const struct holder *a, const struct holder *b)
{
	return !strcmp(a->class, b->class) &&
	       !strcmp(holder_path_end(a->path), holder_path_end(b->path));
}
