/* SPDX-License-Identifier: MIT */
/* Bytes and objects summed by class. A histogram is a pointer to its first sum, NULL if empty. */
#pragma once

#include "model/events/observation.h"
#include "model/hash.h"

/* A sum that is added with an empty name has this much room, for the name to be filled in later. */
#define LATE_NAME_BYTES 256

struct class_key {
	uint64_t class; /* its address in the JVM, or a hash of its name */
	int64_t group;	/* also keeps sums apart; an enum share_kind in a histogram that is sent */
	int64_t size;	/* class_histogram_size_class() of its objects, or 0 for all sizes */
	int64_t tid;
};

/* Divides `amount` in proportion to weights that add up to `weights`, with no rounding error. */
struct division {
	int64_t amount;
	int64_t weights;
	int64_t weighed; /* so far */
	int64_t given;
};

struct class_sum {
	UT_hash_handle hh;
	struct class_key key;
	union {
		int64_t bytes;
		int64_t cpu_ns; /* of SHARE_CPU */
	};
	int64_t objects;	  /* UNKNOWN until some are counted */
	int64_t largest;	  /* the same */
	struct division division; /* where its bytes are divided among sites */
	char name[];		  /* a copy, since the class may be unloaded before it is shown */
};

int64_t division_next(struct division *division, int64_t weight);

/* Both return the division of the sum with that key, or NULL. The first adds to its weights. */
struct division *class_histogram_add_weight(struct class_sum **table, struct class_key key,
					    int64_t weight);
struct division *class_histogram_division(struct class_sum *table, struct class_key key);

/* The key under which a sum is, or would be, in a histogram that knows classes only by name. */
struct class_key class_histogram_name_key(struct class_sum *table, enum share_kind kind,
					  int64_t tid, const char *name);

/* NULL if it is not there. */
struct class_sum *class_histogram_get(struct class_sum *table, struct class_key key);

/* NULL without memory. */
struct class_sum *class_histogram_add(struct class_sum **table, struct class_key key,
				      const char *name, int64_t bytes);

/* Adds to a sum, unless that is NULL. Bytes in an unknown number of objects make its count so. */
void class_histogram_count(struct class_sum *sum, int64_t bytes, int64_t objects, int64_t largest);

/* Adds each of `from` to `table`. */
void class_histogram_merge(struct class_sum **table, const struct class_sum *from);

/* Adds exactly `bytes` to `table`, in the proportions of `weights`, which must have some. */
void class_histogram_spread(struct class_sum **table, const struct class_sum *weights,
			    int64_t bytes);

/* Rounds an object's size up to 2, 3, 4, 6, 8, 12 and so on. */
int64_t class_histogram_size_class(int64_t bytes);

int64_t class_histogram_bytes(const struct class_sum *table);

/*
 * Sends each sum that has bytes, as an observation with the time of `stamp`. With a division, each
 * is scaled to its part of that.
 */
void class_histogram_send(const struct class_sum *table, struct division *division,
			  const struct observation *stamp, struct sink sink);
void class_histogram_free(struct class_sum **table);
