/* SPDX-License-Identifier: MIT */
/*
 * The past of an old gen with free lists, which has no top to poll. Its objects do not move, so
 * those that a trace finds and the one before it did not have arrived between the two.
 */
#pragma once

#include "user/heap/layout.h"
#include "user/tracer/old_past.h"

/* Start it zeroed. */
struct old_arrivals {
	struct old_past past; /* a span for each run of objects that arrived together */
	bool has_trace;
	int64_t epoch; /* of the last trace */
	int64_t epoch_ns;
};

/* With too little memory or too many runs, it starts anew at the next trace. */
void old_arrivals_take(struct old_arrivals *arrivals, const struct graph *graph,
		       struct extent young);

/* Starts anew, as it must when a dead object's address may have been given to another. */
void old_arrivals_free(struct old_arrivals *arrivals);
