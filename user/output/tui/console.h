/* SPDX-License-Identifier: MIT */
/* top on a terminal. */
#pragma once

#include "user/output/tui/controls.h"
#include "user/source/source.h"

struct console_options {
	int64_t duration_ns; /* or UNKNOWN */
	int64_t count;	     /* of refreshes; or UNKNOWN */
	enum pane pane;
	enum alloc_mode alloc; /* while the allocation pane is open */
	bool sort_by_allocation;
	bool fold;
};

/* With a pid of 0, it opens on the host's list. */
int console_run(const struct console_options *options, struct source_request request,
		struct fault *fault);

/* Adds what top needs of a JVM. An interval of 0 is a second. */
struct source_request console_request(struct source_request request, int64_t interval_ns);
