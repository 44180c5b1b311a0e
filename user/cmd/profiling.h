/* SPDX-License-Identifier: MIT */
/* What stacks and alloc --by stack share: the form of the output, and printing a tree in it. */
#pragma once

#include "user/cmd/options.h"
#include "user/output/profile_text.h"

enum profile_form profiling_form(const struct options *options);

void profiling_print(const struct options *options, FILE *out, const struct call_tree *tree,
		     enum profile profile, const struct jvm_identity *jvm,
		     const struct observation *end);
