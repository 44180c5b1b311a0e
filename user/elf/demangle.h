/* SPDX-License-Identifier: MIT */
/* C++ symbols that somebody else chose, as people write them. */
#pragma once

/* The name without its parameters, cut to a few hundred bytes, to be freed. NULL for any other
 * text. */
char *demangle(const char *symbol);
