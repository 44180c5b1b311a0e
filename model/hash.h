/* SPDX-License-Identifier: MIT */
/* uthash, set up not to exit when memory runs out: the entry is then left out of its table. */
#pragma once

#include <stdlib.h>

#define HASH_NONFATAL_OOM 1
#include <uthash.h>

/* For entries that own nothing else. */
#define HASH_FREE_ALL(head)                                                                        \
	do {                                                                                       \
		__typeof__(head) hash_entry = (head);                                              \
                                                                                                   \
		HASH_CLEAR(hh, head);                                                              \
		while (hash_entry) {                                                               \
			void *hash_next = hash_entry->hh.next;                                     \
                                                                                                   \
			free(hash_entry);                                                          \
			hash_entry = hash_next;                                                    \
		}                                                                                  \
	} while (0)
