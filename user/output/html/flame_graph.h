/* SPDX-License-Identifier: MIT */
/* A call tree as a section of a page: its flame graph and its hottest methods. */
#pragma once

#include "user/output/profile_text.h"

/* Writes nothing for an empty tree. */
void flame_graph_section(FILE *out, const struct call_tree *tree, enum profile profile);
