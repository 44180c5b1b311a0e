/* SPDX-License-Identifier: MIT */
/* OopStorage, where a JVM from JDK 11 keeps JNI global references and most of its own. */
#pragma once

#include "model/array.h"
#include "user/heap/references.h"

#define MOST_STORAGES 32

struct address_list {
	ARRAY(uint64_t) addresses;
};

/* Ignores address 0. False without memory. */
bool address_list_add(struct address_list *list, uint64_t address);

/* Appends its objects. -EAGAIN: it changed meanwhile, or is no OopStorage. */
int oop_storage_read(const struct references *references, uint64_t address,
		     struct address_list *objects);

/* The strong ones in JDK 14's OopStorageSet, "VM Global" first. Returns how many; 0 without it. */
size_t oop_storage_find_strong(const struct jvm *jvm, uint64_t storages[MOST_STORAGES]);
