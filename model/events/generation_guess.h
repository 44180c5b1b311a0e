/* SPDX-License-Identifier: MIT */
/* Works out the generations that an older recording lacks, from the names of VM operations. */
#pragma once

#include "model/events/observation.h"

/* Start it zeroed. */
struct generation_guess {
	bool has_probes;
	bool has_minor_cycles;
	int64_t since_ns;     /* no event is missing since this uptime */
	int64_t old_start_ns; /* of the latest pause that began to mark old */
};

/* Takes each observation. It leaves unknown what the recording does not show. */
void generation_guess_take(struct generation_guess *guess, struct observation *observation);
