/* SPDX-License-Identifier: MIT */
/* What a recording holds and how it is bounded, for the commands that make or mirror one. */
#pragma once

#include "user/cmd/options.h"
#include "user/store/recorder.h"

struct source_request record_request(const struct options *options);

/* All but the folders and the name. */
struct recorder_plan record_plan(const struct options *options);
