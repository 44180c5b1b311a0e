/* SPDX-License-Identifier: MIT */
/* Keeps a sample of old's references from counting a target once for each slot that has it. */
#pragma once

#include "user/tracer/object_parser.h"
#include "user/tracer/old_to_young.h"

/*
 * Drops the sampled references of arrays that a longer one starts with, as those that a list has
 * outgrown. -EAGAIN: the epoch has ended.
 */
int shared_targets_drop_copies(struct old_references *references, struct heap_access *access,
			       const struct object_parser *parser);

/* Of the slots that were left out of the sample, the share whose target no other slot has. */
double shared_targets_novelty(const struct old_references *references);
