/* SPDX-License-Identifier: MIT */
/* Queues whose consumer took nodes faster than they were read, so that their backlog is missing. */
#pragma once

#include "model/graph/graph.h"

/* The queues of java.util.concurrent make a node that was taken its own successor. */
bool cut_queues_is_successor(const struct java_class *class, uint32_t slot);

/* In a finished graph. */
bool cut_queues_exist(const struct graph *graph);
