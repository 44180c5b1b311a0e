/* SPDX-License-Identifier: MIT */
/* Demangling untrusted C++ symbols, in bounded time. */
#pragma once

/* The name without parameters, cut to a few hundred bytes; free() it. NULL if not mangled. */
char *demangle(const char *symbol);
