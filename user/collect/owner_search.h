/* SPDX-License-Identifier: MIT */
/* Who holds the objects that own native memory, from a trace of the heap in a child process. */
#pragma once

#include "model/events/native_owners.h"
#include "user/hotspot/jvm.h"
#include "user/linux/host_workspace.h"

/* The child's command line is this word alone. */
#define OWNER_SEARCH_COMMAND "owner-search-worker"

/*
 * Waits for the child, which alone has its priority lowered. The JVM may be at any depth.
 * -ECANCELED: a blocked SIGINT, SIGTERM or SIGHUP is pending.
 */
int owner_search_run(struct native_holders *holders, const struct jvm *jvm,
		     const struct workspace_request *request, struct fault *fault);

/* The child's main(). */
int owner_search_work(struct fault *fault);
