/* SPDX-License-Identifier: MIT */
/* The large chunks that glibc gives a mapping each. It counts their bytes, but keeps no list. */
#pragma once

#include "user/native/glibc.h"

/* Looks for their headers in `gaps`, until it has the `expected` bytes, which may be UNKNOWN. */
void glibc_find_mmapped(struct glibc *glibc, const struct range_list *gaps, int64_t expected);
