/* SPDX-License-Identifier: MIT */
/* Sums by class, for one interval or one collection. */
#pragma once

#include "user/base/hash.h"
#include "user/jvm/classes.h"
#include "user/jvm/jvm.h"

struct tally_key {
	uint64_t class;
	int64_t kind; /* enum share_kind; or, in a table that is never sent, any other part of the
			 key */
};

struct class_tally {
	UT_hash_handle hh;
	struct tally_key key;
	int64_t bytes;
	int64_t objects; /* UNKNOWN until some are added */
	int64_t largest; /* the same */
	char name[CLASS_NAME_BYTES];
};

/* Reads the name when it first meets a class. NULL without memory. */
struct class_tally *tallies_find(struct class_tally **table, const struct jvm *jvm, int64_t kind,
				 uint64_t class);

int64_t tallies_bytes(const struct class_tally *table);

/* Each as an observation with the time of `stamp`. */
void tallies_send(const struct class_tally *table, const struct observation *stamp,
		  struct sink sink);
void tallies_free(struct class_tally **table);
