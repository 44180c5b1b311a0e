/* SPDX-License-Identifier: MIT */
/* jgctop promoted --by holder. */
#pragma once

#include "user/cmd/options.h"
#include "user/output/class_tables.h"

/* Returns as a command does. */
int promoted_by_holder(struct common_options *common, const struct class_tables_view *view,
		       bool only_summary, struct fault *fault);
