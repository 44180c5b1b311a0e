/* SPDX-License-Identifier: MIT */
/* The part of a file's observations between --from and --to. */
#pragma once

#include "user/source/source.h"

/* The collections before the window are sent too, as a prelude, so that the model has seen them. */
int time_window_open(struct source **source, source_opener *open,
		     const struct source_request *request, struct sink sink, struct fault *fault);
