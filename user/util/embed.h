/* SPDX-License-Identifier: MIT */
/* A file of the source tree as a string in the program. The Makefile must name the dependency. */
#pragma once

#define EMBED(name, path)                                                                          \
	__asm__(".pushsection .rodata\n" #name ": .incbin \"" path "\"\n.byte 0\n.popsection");    \
	extern const char(name)[] __attribute__((visibility("hidden")))
