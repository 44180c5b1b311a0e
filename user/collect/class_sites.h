/* SPDX-License-Identifier: MIT */
/* Which of the classes that were defined stay. Each is known by its Klass and ClassLoaderData. */
#pragma once

#include "model/analysis/creations.h"
#include "user/hotspot/jvm.h"

/*
 * Sets the `bytes` of those that are still loaded to the size of their metadata. `unloadable` gets
 * the sum of those that a collection could unload.
 */
int class_sites_weigh(struct creations *defined, const struct jvm *jvm, int64_t *unloadable,
		      struct fault *fault);

/*
 * Then clears the `bytes` of those that are no longer reachable, and only wait to be unloaded. It
 * traces the heap, and lowers this process's priority for good. If it fails, all stay as they are.
 */
int class_sites_drop_unreachable(struct creations *defined, struct jvm *jvm, struct fault *fault);
