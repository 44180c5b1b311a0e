/* SPDX-License-Identifier: MIT */
/* Reading and comparing the paths of holders. */
#pragma once

#include "model/events/heap.h"

/* A field of one of the JDK's collections. A path has only those that it ends with. */
bool holder_path_is_internal(const char *step);

/* Whether `inner` is `outer`, or goes on from it, though it may name another thread of the pool. */
bool holder_path_continues(const char *inner, const char *outer);

/* The path from its last step that is neither internal nor java.lang's; or all of it. */
const char *holder_path_end(const char *path);

/* Where several paths lead to a holder, another may have become the shortest. */
bool holder_ends_alike(const struct holder *a, const struct holder *b);
