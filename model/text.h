/* SPDX-License-Identifier: MIT */
/* Copying, appending, matching and hashing strings. */
#pragma once

#include <string.h>

#include "model/number.h"

/* Copies as much as fits. The source need not be terminated within `size`. */
void text_copy(char *to, size_t size, const char *from);
#define TEXT_COPY(array, from) text_copy(array, sizeof(array), from)

static inline bool text_starts(const char *text, const char *prefix)
{
	return !strncmp(text, prefix, strlen(prefix));
}
bool text_ends(const char *text, const char *suffix);

/* Replaces each run of digits by one '*'. The threads of a pool then have one name. */
void text_mask_digits(char *text);

/* 64-bit FNV-1a, but never 0. Among a few thousand names, a collision has odds of 1 in 10^12. */
uint64_t text_hash(const char *text, size_t length);

/* The whole number after the first `key` and any blanks, as in the kernel's files; or UNKNOWN. */
int64_t text_number(const char *text, const char *key);

/* Appends as much as fits. */
void text_add(char *to, size_t size, const char *format, ...) __attribute__((format(printf, 3, 4)));
#define TEXT_ADD(array, ...) text_add(array, sizeof(array), __VA_ARGS__)
