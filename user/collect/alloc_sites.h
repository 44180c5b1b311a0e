/* SPDX-License-Identifier: MIT */
/* Where objects were allocated: each class's bytes, divided among the stacks that allocate it. */
#pragma once

#include "user/collect/class_lookup.h"
#include "user/probe/alloc_probes.h"

struct alloc_sites;

/* The probes must be opened with stacks before any other call, and outlast this. */
int alloc_sites_open(struct alloc_sites **opened, struct jvm *jvm, struct alloc_probes *probes,
		     struct fault *fault);
void alloc_sites_close(struct alloc_sites *sites);

/* Before each drain of the probes. */
void alloc_sites_pump(struct alloc_sites *sites);

/* Chooses the thread whose consecutive allocations are watched next. Each sample does so too. */
void alloc_sites_watch_next(struct alloc_sites *sites, int64_t tid, uint64_t thread);

/* The site of a sample by the thread `tid`, to be the kind of its key. */
int64_t alloc_sites_locate(struct alloc_sites *sites, const struct jgc_stack *stack, int64_t tid,
			   const char *class);

/* Sends `classes` (by class and size) as a call tree. Changes it and `samples` (by site too). */
void alloc_sites_send(struct alloc_sites *sites, struct class_sum *classes,
		      struct class_sum **samples, const struct observation *stamp,
		      struct sink sink);

/* Forgets all sites if there are too many. If so, no key that holds one may be used again. */
bool alloc_sites_trim(struct alloc_sites *sites);
