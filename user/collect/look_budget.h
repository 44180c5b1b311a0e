/* SPDX-License-Identifier: MIT */
/* The CPU time and the child processes that looks may use: a token bucket, which threads share. */
#pragma once

#include <pthread.h>

#include "model/number.h"

/* As the option's words, from 1. */
enum lookahead_mode {
	LOOKAHEAD_UNSET, /* the command shows no forecast, and never looks */
	LOOKAHEAD_AUTO,
	LOOKAHEAD_ALWAYS,
	LOOKAHEAD_NEVER,
};

struct look_limits {
	double share;	      /* of a core */
	int64_t capacity_ns;  /* the most CPU time that can be saved up */
	int64_t memory_bytes; /* of each child */
	int most_children;
	bool only_near_trouble;
};

struct look_budget {
	struct look_limits limits;
	pthread_mutex_t lock; /* of all below */
	int64_t balance_ns;
	int64_t updated_ns;
	int children;
	_Atomic int64_t children_cpu_ns; /* in all */
};

/* For one JVM, or for all those of a host. */
void look_budget_init(struct look_budget *budget, enum lookahead_mode mode, bool is_for_host,
		      int64_t now_ns);

/* Returns the balance afterwards. A negative amount returns what was set aside and not used. */
int64_t look_budget_spend(struct look_budget *budget, int64_t cpu_ns, int64_t now_ns);

/* Whether another child may start, which is then counted. The last place is for an urgent one. */
bool look_budget_add_child(struct look_budget *budget, bool is_urgent);
void look_budget_remove_child(struct look_budget *budget);

int look_budget_children(struct look_budget *budget);
