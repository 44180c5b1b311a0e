/* SPDX-License-Identifier: MIT */
/* Where objects were allocated: each class's bytes, divided among the stacks that allocate it. */
#pragma once

#include "user/collect/class_histogram.h"
#include "user/probe/alloc_probes.h"

struct sites;

/* The hooks must be opened with stacks before any other call, and outlast this. */
int sites_open(struct sites **opened, struct jvm *jvm, struct hooks *hooks, struct fault *fault);
void sites_close(struct sites *sites);

/* Before each drain of the hooks. */
void sites_pump(struct sites *sites);

/* Chooses the thread whose consecutive allocations are watched next. Each sample does so too. */
void sites_watch_next(struct sites *sites, int64_t tid, uint64_t thread);

/* The site of a sample by the thread `tid`, to be the kind of its key. */
int64_t sites_locate(struct sites *sites, const struct jgc_stack *stack, int64_t tid,
		     const char *class);

/*
 * Sends `classes`, which is by class and size, as a tree of calls. `samples` is by site too. Both
 * are changed.
 */
void sites_send(struct sites *sites, struct class_tally *classes, struct class_tally **samples,
		const struct observation *stamp, struct sink sink);

/* Forgets all sites if there are too many. If so, no key that holds one may be used again. */
bool sites_trim(struct sites *sites);
