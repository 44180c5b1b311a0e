/* SPDX-License-Identifier: MIT */
/* Strings, above all those that a JVM chose. Needs a UTF-8 LC_CTYPE, which main() sets. */
#pragma once

#include <stdbool.h>
#include <stddef.h>
#include <stdint.h>
#include <string.h>

#define BYTE_ORDER_MARK "\xef\xbb\xbf"

/* Copies as much as fits. The source need not be terminated within `size`. */
void text_copy(char *to, size_t size, const char *from);
#define TEXT_COPY(array, from) text_copy(array, sizeof(array), from)

/* The same, with '?' for each byte that is not UTF-8. */
void text_valid(char *to, size_t size, const char *from);

/*
 * The same, with '?' for anything that a terminal would act on, cut to at most `columns`. Returns
 * the columns that it takes.
 */
int text_inert(char *to, size_t size, const char *from, int columns);

static inline bool text_starts(const char *text, const char *prefix)
{
	return !strncmp(text, prefix, strlen(prefix));
}
bool text_ends(const char *text, const char *suffix);

/* Never 0. It can stand for a name: two of a few thousand share one once in a trillion sets. */
uint64_t text_hash(const char *text, size_t length);

/* The whole number after the first `key` and any blanks, as in the kernel's files; or UNKNOWN. */
int64_t text_number(const char *text, const char *key);

/* Appends as much as fits. */
void text_add(char *to, size_t size, const char *format, ...) __attribute__((format(printf, 3, 4)));
#define TEXT_ADD(array, ...) text_add(array, sizeof(array), __VA_ARGS__)
