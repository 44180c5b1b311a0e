/* SPDX-License-Identifier: MIT */
/* glibc's arenas, and the heaps that each cuts its chunks from. */
#pragma once

#include "user/native/glibc.h"

/* Follows the ring of arenas. The main arena comes first, unless it cannot be read. */
void glibc_read_arenas(struct glibc *glibc);

/* Reads an arena's heaps again, and keeps the old ones if it cannot. */
void glibc_refresh_arena(struct glibc *glibc, struct arena *arena);

/*
 * Looks in memory that nothing accounts for, for the heaps that no link leads to: those behind a
 * header that is in swap, and the main arena's once sbrk() has failed.
 */
void glibc_find_unlinked_heaps(struct glibc *glibc, const struct range_list *gaps);

void glibc_free_arenas(struct glibc *glibc);
