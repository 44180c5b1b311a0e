/* SPDX-License-Identifier: MIT */
/* Finding free chunks in a copy of the heaps, for lists that are too long or too busy to walk. */
#pragma once

#include "user/native/glibc_lists.h"

/* A rough count of the free chunks, from a few windows. 0 for a small arena. */
int64_t glibc_sample_heaps(const struct glibc *glibc, const struct arena *arena,
			   struct arena_pages *pages);

/*
 * Adds the chunks of the unwalked lists to the pages. Where they lie densely, only one window in
 * `stride` is read. Returns whether the count is exact.
 */
bool glibc_scan_heaps(const struct glibc *glibc, const struct arena *arena,
		      struct arena_pages *pages, struct unwalked unwalked, int stride);
