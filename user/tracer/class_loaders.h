/* SPDX-License-Identifier: MIT */
/* A JVM's list of ClassLoaderData, and the handles through which each keeps objects alive. */
#pragma once

#include "model/array.h"
#include "user/heap/references.h"
#include "user/tracer/address_map.h"

#define HANDLES_PER_CHUNK 32

/* A chunk of a ClassLoaderData's handles, which a JNIHandleBlock also starts with. */
struct handle_chunk {
	uint64_t handles[HANDLES_PER_CHUNK];
	uint32_t count;
	uint64_t next;
};

struct class_entry;

/* A class loader has one, and so has each class that can be unloaded on its own. */
struct loader_data {
	uint64_t address;
	uint64_t loader;       /* the object; 0: the boot loader */
	bool is_of_one_class;  /* a weak hidden class, or before JDK 15 an anonymous one */
	uint64_t newest_class; /* the head of its list */
	uint64_t newest_chunk;
	uint64_t dependencies; /* up to JDK 10: an array of the loaders that it uses */
	bool is_listed;
	ARRAY(uint64_t) chunks; /* the oldest first */

	/* The class table's */
	enum {
		LIFETIME_UNKNOWN,
		LIFETIME_PERMANENT,
		LIFETIME_UNLOADABLE
	} lifetime;
	struct class_entry *oldest; /* of its classes */
	struct class_entry *newest;
	ARRAY(uint64_t) unfinished; /* classes that were still being defined */
};

struct class_loaders {
	const struct references *references;
	struct {
		int64_t size, loader, next, classes, handles, unloading, of_one_class, dependencies;
	} at;
	/* Otherwise a Klass, or a ClassLoaderData, points to its object itself. */
	bool has_mirror_handles;
	bool has_loader_handles;
	ARRAY(struct loader_data *) list; /* the newest first, so the boot loader's is last */
	struct address_map by_address;
	int64_t unread; /* lists of handles, in the last call that read them */
};

/* False if vmStructs does not describe them. */
bool class_loaders_init(struct class_loaders *loaders, const struct references *references);
void class_loaders_free(struct class_loaders *loaders);

/* Calls `gone` before it frees one that was unloaded. -EAGAIN: the list kept changing. */
int class_loaders_refresh(struct class_loaders *loaders,
			  void (*gone)(void *context, struct loader_data *data), void *context);

/* Calls `found` with the address of each handle and its object, which may be 0, until it fails. */
int class_loaders_each_handle(struct class_loaders *loaders,
			      int (*found)(void *context, struct loader_data *data, uint64_t handle,
					   uint64_t object),
			      void *context);
