/* SPDX-License-Identifier: MIT */
/* Reads the objects that a JVM's roots reach into a graph, while the JVM runs on. */
#pragma once

#include "user/hotspot/jvm.h"
#include "user/tracer/object_values.h"

/* Fills an empty graph, and finishes it. `values` is NULL unless they are to be kept. */
int tracer_read(struct graph *graph, struct jvm *jvm, struct object_values *values,
		struct fault *fault);
