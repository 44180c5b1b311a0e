/* SPDX-License-Identifier: MIT */
/* The threads or classes that were created in an interval, and how many of each site's stayed. */
#pragma once

#include "model/analysis/call_tree.h"
#include "model/array.h"

/* Beyond this, a random half of all ids is followed, and counts twice. */
#define MOST_CREATIONS (1 << 18)

struct creation {
	uint64_t id;	/* which a later one may have again, once this one is gone */
	uint64_t owner; /* the caller's */
	int64_t time_ns;
	struct call_node *site;
	double weight; /* how many it stands for */
	int64_t bytes; /* if it still exists at the end; else 0 */
};

/* Start it zeroed, and free() the list's items. */
struct creations {
	ARRAY(struct creation) list;
	int halvings;
};

/* Whether this id is followed. Only those may be added. */
bool creations_follow(const struct creations *creations, uint64_t id);
/* Sets its weight. False without memory. */
bool creations_add(struct creations *creations, struct creation creation);

/* Multiplies the weights of those that were created since then. */
void creations_extrapolate(struct creations *creations, int64_t since_ns, double factor);

/* Once all are added, this orders them by id for creations_find(). */
void creations_sort(struct creations *creations);
/* The latest with this id, or NULL. */
struct creation *creations_find(const struct creations *creations, uint64_t id);

/*
 * Once their `bytes` are set, adds those that stay to their sites' `samples` and `bytes`. What was
 * created after `middle_ns` may just not have ended yet, so no larger share of it counts than has
 * survived of the same site's earlier ones.
 */
void creations_credit_sites(struct creations *creations, int64_t middle_ns);
