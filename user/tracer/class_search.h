/* SPDX-License-Identifier: MIT */
/*
 * Finds the loaded classes that have only static fields, such as java.nio.Bits. That test needs no
 * name, so it is far cheaper than the class table. Each search goes on from the last.
 */
#pragma once

#include "user/heap/references.h"

struct found_class {
	uint64_t klass;
	uint64_t loader_data;
	const char *name; /* as in Java source */
};

struct class_search;

/* A class may be found more than once. NULL without memory, or if vmStructs is not enough. */
struct class_search *
class_search_open(const struct references *references,
		  void (*found)(void *context, const struct found_class *class), void *context);
void class_search_close(struct class_search *search);

/* Returns whether it saw every class. It does not read those that are swapped out. */
bool class_search_all(struct class_search *search);
/* The same for the boot loader, in one read if that has loaded nothing since the last search. */
bool class_search_boot(struct class_search *search);

/* As of the last class_search_all() that could list the loaders. */
bool class_search_has_loader(const struct class_search *search, uint64_t loader_data);

/* Makes the next class_search_all() look at every class again. */
void class_search_restart(struct class_search *search);
