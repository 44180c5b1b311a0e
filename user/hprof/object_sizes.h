/* SPDX-License-Identifier: MIT */
/* A dump has no object sizes. They follow from the JVM's layout, which its addresses give away. */
#pragma once

#include "model/graph/graph.h"

/*
 * Sets the classes' sizes and alignment by the layout that best explains the distances between the
 * samples, which it sorts. A superclass comes before its subclasses. Returns the size of a
 * reference in the heap, or -ENOMEM.
 */
int hprof_infer_sizes(struct java_classes *classes, struct graph_object *samples, size_t count,
		      uint32_t id_bytes);
