/* SPDX-License-Identifier: MIT */
/* Sums by class, for one interval or one collection. */
#pragma once

#include "model/hash.h"
#include "user/hotspot/jvm.h"
#include "user/hotspot/klass.h"

struct tally_key {
	uint64_t class;
	int64_t kind; /* enum share_kind; or, in a table that is never sent, any other part of the
			 key */
	int64_t size; /* class_histogram_size_class() of its objects, or 0 for all sizes */
};

struct class_tally {
	UT_hash_handle hh;
	struct tally_key key;
	int64_t bytes;
	int64_t objects; /* UNKNOWN until some are added */
	int64_t largest; /* the same */
	char name[CLASS_NAME_BYTES];
};

/* Divides `amount` in proportion to weights that add up to `weights`, with no rounding error. */
struct division {
	int64_t amount;
	int64_t weights;
	int64_t weighed; /* so far */
	int64_t given;
};

int64_t division_next(struct division *division, int64_t weight);

/* A table of divisions. groups_add() adds to one's weights; both return NULL if there is none. */
struct class_group;

struct division *groups_add(struct class_group **groups, struct tally_key key, int64_t weight);
struct division *groups_get(struct class_group *groups, struct tally_key key);
void groups_free(struct class_group **groups);

/* Reads the name when it first meets a class. NULL without memory. */
struct class_tally *class_histogram_find(struct class_tally **table, const struct jvm *jvm,
					 int64_t kind, uint64_t class);

/* With the name given, since the class or the JVM may be gone by the time that it is shown. */
struct class_tally *class_histogram_add(struct class_tally **table, struct tally_key key,
					const char *name, int64_t bytes);

/* NULL if it is not there. */
struct class_tally *class_histogram_get(struct class_tally *table, struct tally_key key);

/* Adds each of `from` to `table`. */
void class_histogram_merge(struct class_tally **table, const struct class_tally *from);

/* Adds exactly `bytes` to `table`, in the proportions of `weights`, which must have some. */
void class_histogram_spread(struct class_tally **table, const struct class_tally *weights,
			    int64_t bytes);

/* Rounds an object's size up to 2, 3, 4, 6, 8, 12 and so on. */
int64_t class_histogram_size_class(int64_t bytes);

int64_t class_histogram_bytes(const struct class_tally *table);

/* Each as an observation with the time of `stamp`. */
void class_histogram_send(const struct class_tally *table, const struct observation *stamp,
			  struct sink sink);
void class_histogram_free(struct class_tally **table);
