/* SPDX-License-Identifier: MIT */
/* The model's conclusions as plain sentences, with their numbers. */
#pragma once

#include "model/analysis/analysis.h"
#include "user/output/field.h"

/* Appends an item to the list in an array of char. `format` is a literal, with arguments. */
#define LIST_ADD(list, separator, format, ...)                                                     \
	TEXT_ADD(list, "%s" format, *(list) ? (separator) : "", __VA_ARGS__)

/* Why a full collection ran; nothing for another kind. */
struct sentence explain_full(const struct collection *gc, const struct analysis *analysis);

/* A young collection's promotion guarantee, and why it promoted what it did. */
struct sentence explain_young(const struct collection *gc, const struct analysis *analysis);

/* Why the next young collection may fail. */
struct sentence explain_warning(const struct analysis *analysis);

/* "34.0M, held by a local of thread batch-3 in Export.collect"; nothing if that is not known. */
struct sentence explain_holder(const struct held *held);

/* Who held the live data in young gen, before the latest or the next collection. */
struct sentence explain_held(const struct analysis *analysis);

/* How fast live data is growing, and when it will fill old gen. */
struct sentence explain_leak(const struct forecast *forecast);

/* The next young collection's promotion, and the survival rate at which it would fail. */
struct sentence explain_forecast(const struct forecast *forecast, const struct jvm_identity *jvm);

struct move_text {
	const char *name;
	const char *text;   /* @ is the bytes; $ the figure as a size, and # as a number */
	bool is_allocation; /* and not a part of a collection */
};

extern const struct move_text move_texts[MOVE_RULES];

struct sentence explain_move(const struct move *move);

/* The pid, main class, JDK, collector and source. */
struct sentence explain_jvm(const struct jvm_identity *jvm);

/* A failed collection, a long safepoint, a stall or an OutOfMemoryError. */
struct sentence explain_anomaly(const struct observation *observation,
				const struct jvm_identity *jvm);

struct sentence explain_loss(int64_t events, int64_t collections);

struct sentence explain_ending(const struct ending *ending);
