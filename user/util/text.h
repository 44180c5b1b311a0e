/* SPDX-License-Identifier: MIT */
/* Makes untrusted strings safe to print. Needs a UTF-8 LC_CTYPE, which main() sets. */
#pragma once

#include "model/text.h"

#define BYTE_ORDER_MARK "\xef\xbb\xbf"

/* Whether a file's name, which may be NULL, ends so, in either case. */
bool has_extension(const char *path, const char *extension);

/* As text_copy(), with '?' for each byte that is not UTF-8. */
void text_valid(char *to, size_t size, const char *from);

/*
 * The same, with '?' for anything that a terminal would act on, cut to at most `columns`. Returns
 * the columns that it takes.
 */
int text_inert(char *to, size_t size, const char *from, int columns);
