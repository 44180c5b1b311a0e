/* SPDX-License-Identifier: MIT */
/* Some of a program's sites, which are attached together, and a token bucket for their hits. */
#pragma once

#include "user/probe/program.h"
#include "user/probe/sites.h"

struct probe_set {
	int first; /* in the list of sites */
	int count;
	struct attachment attachment;
	int64_t tokens; /* hits */
	int64_t refilled_ns;
};

/* The cookie of each site is its index in the list. */
int probe_set_attach(struct probe_set *set, const struct program *program,
		     const struct site_list *list, struct fault *fault);

void probe_set_refill(struct probe_set *set, int64_t per_second, int64_t most);
