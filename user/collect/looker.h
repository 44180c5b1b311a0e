/* SPDX-License-Identifier: MIT */
/*
 * Looks at a JVM's young gen between its collections. It polls eden while look_plan.c sees a need,
 * has a child process (look_worker.c) trace what is live, and sends the result to the sink.
 */
#pragma once

#include "user/collect/look_budget.h"
#include "user/hotspot/jvm.h"

struct looker;

struct looker_request {
	enum lookahead_mode mode;
	struct look_budget *budget; /* one that is shared with other JVMs, or NULL */
	int *wait_set;		    /* is made readable whenever looker_pump() has work */
	struct sink sink;
	/* Sends every collection that has ended. False: one is still to come out. */
	bool (*catch_up)(void *context);
	void *context;
};

/* Leaves NULL where there is nothing to look at. -EPERM: the JVM's memory may not be read. */
int looker_open(struct looker **opened, const struct jvm *jvm, const struct looker_request *request,
		struct fault *fault);
void looker_close(struct looker *looker);

/* Sets its `look`. */
void looker_take_collection(struct looker *looker, struct collection *gc);

/* Whenever the source is pumped, which is at least once a second, and always on the same thread. */
void looker_pump(struct looker *looker);
