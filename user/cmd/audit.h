/* SPDX-License-Identifier: MIT */
/* Any source, through a ledger, to tables: what alloc and promoted both print. */
#pragma once

#include "user/cmd/follow.h"

int audit(const struct options *options, pid_t pid, bool of_promotion, FILE *out,
	  struct fault *fault);
