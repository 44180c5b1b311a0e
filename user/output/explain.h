/* SPDX-License-Identifier: MIT */
/* The model's conclusions as plain sentences, with their numbers. */
#pragma once

#include "model/analysis/analysis.h"
#include "user/output/field.h"

/* Why a full collection ran. */
struct sentence explain_full(const struct collection *gc, const struct analysis *analysis);

/* What the rules made of a young collection. */
struct sentence explain_young(const struct collection *gc, const struct analysis *analysis);

/* Why the next young collection may fail. */
struct sentence explain_warning(const struct analysis *analysis);

/* How old's live size is rising, and when it will reach the limit. */
struct sentence explain_leak(const struct forecast *forecast);

/* The next young collection, and how exposed old is to a burst. */
struct sentence explain_outlook(const struct forecast *forecast);

struct sentence explain_move(const struct move *move);
const char *explain_rule_name(enum move_rule rule);

/* Who it is, in a line. */
struct sentence explain_jvm(const struct jvm_identity *jvm);

/* A failed collection, a long stop, a stall or an OutOfMemoryError. */
struct sentence explain_trouble(const struct observation *observation,
				const struct jvm_identity *jvm);

struct sentence explain_loss(int64_t events, int64_t collections);

struct sentence explain_ending(const struct ending *ending);
