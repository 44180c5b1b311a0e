/* SPDX-License-Identifier: MIT */
/*
 * The order of collections: the promotion guarantee, a young collection or its refusal, a full one
 * after it, and CMS's cycle. The simulator and tune's replay both follow it, and each moves its own
 * bytes.
 */
#pragma once

#include "model/policy/rules.h"

struct sequence {
	const struct sizing *sizing;
	struct average average;
	bool has_cycled;
	bool ignores_average; /* only a to-space in use refuses a young collection */
};

/* Bytes, between collections. */
struct sequence_spaces {
	int64_t young;
	int64_t to_space;
	int64_t old;
	int64_t old_committed;
};

struct sequence sequence_start(const struct sizing *sizing);

/* Whether a young collection would run, and not be refused. */
bool sequence_is_safe(const struct sequence *sequence, struct sequence_spaces now);

/* Feeds the promotion average. Returns whether a full collection must follow this young one. */
bool sequence_take(struct sequence *sequence, const struct collection *gc);

/* Why CMS would start a cycle, or MOVE_NONE. Its estimate from rates needs a clock: left out. */
enum move_rule sequence_cms_cycle(const struct sequence *sequence, struct sequence_spaces now);
