/* SPDX-License-Identifier: MIT */
/* HotSpot's ergonomics: from the flags to the collector and the sizes of its spaces. */
#pragma once

#include "model/policy/settings.h"

#define G1_MAX_NEW_PERCENT 60
#define G1_PAUSE_GOAL_MS 200
#define SERVER_CPUS 2
#define SERVER_MEMORY (1792 * MB)

struct sizing {
	struct settings settings; /* with defaults filled in */
	struct jvm_identity jvm;
	int64_t alignment;
	int64_t default_young_limit; /* for when no flag sets its size */
	int64_t initial_young;
	int64_t max_young;
	int64_t initial_old;
	int64_t max_old;
	int64_t survivor_divisor;
	bool has_new_ratio; /* a flag sets it, which fixes the size of G1's young generation */
};

/* The collector of a JVM that no flag chose one for. */
enum collector sizing_default_collector(int64_t jdk, int64_t cpus, int64_t memory);

/* The same as a sentence, without a full stop. */
void sizing_explain_default(char *text, size_t size, int64_t jdk, int64_t cpus, int64_t memory);

/* Returns NULL, or why the JVM would not start. */
const char *sizing_from(struct sizing *sizing, const struct settings *given);

/* Each of the two survivor spaces, in a young generation of this size. Not for G1. */
int64_t sizing_survivor(const struct sizing *sizing, int64_t young);
int64_t sizing_eden(const struct sizing *sizing, int64_t young);
