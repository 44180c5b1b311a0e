/* SPDX-License-Identifier: MIT */
/* Who holds the objects that own native memory, from a trace of the heap in a child process. */
#pragma once

#include "model/events/native_owners.h"
#include "user/hotspot/jvm.h"
#include "user/linux/host_workspace.h"

/*
 * Waits for the child, which alone has its priority lowered. The JVM is at DEPTH_SYMBOLS.
 * -ECANCELED: a blocked SIGINT, SIGTERM or SIGHUP is pending.
 */
int owner_search_run(struct native_holders *holders, struct jvm *jvm,
		     const struct workspace_request *request, struct fault *fault);
