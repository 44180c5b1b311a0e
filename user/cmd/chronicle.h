/* SPDX-License-Identifier: MIT */
/* Any source, through the model, to the journal: what watch and simulate both print. */
#pragma once

#include "user/cmd/follow.h"

int chronicle(source_opener *open, pid_t pid, const struct options *options, FILE *out,
	      struct fault *fault);
