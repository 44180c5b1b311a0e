/* SPDX-License-Identifier: MIT */
/* The flags of a run of Parallel, as far as its sizes tell them. */
#pragma once

#include "model/tune/workload.h"

void parallel_read_settings(const struct workload *workload, struct settings *settings);
