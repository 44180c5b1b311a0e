/* SPDX-License-Identifier: MIT */
/* A young or mixed pause in a replay of G1. */
#pragma once

#include "model/tune/g1_heap.h"

/*
 * Moves the bytes, counts the pause and tells the policy. `last` has the ages that the pause before
 * left, and gets this one's. `pause` comes with its cause and mutator time, and is completed.
 */
void g1_evacuate(struct g1_heap *heap, struct replay *run, double eden, struct copying *last,
		 struct g1_pause *pause);
