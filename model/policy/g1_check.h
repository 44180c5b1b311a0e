/* SPDX-License-Identifier: MIT */
/*
 * Holds a real G1's decisions against its policy. G1's predictions cannot be observed, so each
 * call is what the policy allows whatever they are.
 */
#pragma once

#include "model/policy/g1_policy.h"

/* Whether the JVM kept to the policy: 1, 0, or UNKNOWN where no call can be made. */
struct g1_verdict {
	int64_t young_size;
	int64_t marking;
};

struct g1_check {
	struct settings flags;
	bool has_flags;
	bool has_last;
	struct g1_occupancy last; /* after the last collection */
	int64_t last_committed;
	int64_t cycles;	       /* of marking since the JVM's start, or UNKNOWN */
	int64_t needs_marking; /* by a pause since the last cycle: 1, 0 or UNKNOWN */
};

void g1_check_init(struct g1_check *check, const struct jvm_identity *jvm);
void g1_check_take_flag(struct g1_check *check, const struct setting *flag);
struct g1_verdict g1_check_take(struct g1_check *check, const struct jvm_identity *jvm,
				const struct collection *gc);

/* After lost collections. */
void g1_check_forget(struct g1_check *check);
