/* SPDX-License-Identifier: MIT */
/* The references to objects that lie outside the heap. */
#pragma once

#include "model/array.h"
#include "model/events/heap.h"

#define NO_THREAD UINT32_MAX
#define NO_FRAME UINT32_MAX

/* Where several lead to an object, a path starts from the earliest kind. */
enum root_kind {
	ROOT_CLASS, /* the mirror of a class that is never unloaded */
	ROOT_THREAD,
	ROOT_JNI_GLOBAL,
	ROOT_LOCAL, /* of a Java frame, or a monitor that it holds */
	ROOT_JNI_LOCAL,
	ROOT_VM,
	ROOT_UNKNOWN, /* what a cut heap dump leaves without a holder */
};

struct root {
	uint64_t address;
	enum root_kind kind;
	uint32_t thread; /* or NO_THREAD */
	uint32_t frame;	 /* or NO_FRAME */
};

/* What the JVM keeps alive for as long as an object lives, as a loader's classes. */
struct root_link {
	uint64_t from;
	uint64_t to;
};

struct root_frame {
	char *method; /* shop.Export.collect */
	char *file;   /* or NULL */
	int64_t line;
};

struct root_thread {
	uint64_t address; /* of its java.lang.Thread; or 0 */
	char name[THREAD_NAME_BYTES];
	uint32_t first_frame; /* the innermost */
	uint32_t frame_count;
};

/* Start it zeroed. */
struct roots {
	ARRAY(struct root) list;
	ARRAY(struct root_link) links;
	ARRAY(struct root_thread) threads;
	ARRAY(struct root_frame) frames;
	int64_t conservative_threads;
};

/* Both ignore address 0, and return false without memory. */
bool roots_add(struct roots *roots, struct root root);
bool roots_link(struct roots *roots, uint64_t from, uint64_t to);

/* Whether it is unknown, the JDK's own, or of the class that the JVM makes for a lambda. */
bool roots_is_library_method(const char *method);

/* Leaves it zeroed. */
void roots_free(struct roots *roots);
