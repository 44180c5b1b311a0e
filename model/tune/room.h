/* SPDX-License-Identifier: MIT */
/* Whether the generations of a heap are large enough, before any replay. */
#pragma once

#include "model/tune/what_if.h"

/* What a piece of advice asks for. Flags must do all that is set. */
struct needs {
	int64_t old_bytes; /* at least so many, and more than now, with young no larger; or 0 */
	bool larger_young;
	bool larger_survivors;
	bool larger_heap;
};

/* On G1, a share of the heap. */
double room_in_old(const struct sizing *sizing);

/* Failures of the run that the replay lacks are taken to end only in a clearly larger old. */
bool room_outgrows_failures(const struct tuner *tuner, const struct candidate_heap *heap);

/* With a margin for peaks between measurements, and for what the collector needs to work. */
bool room_holds_live_data(const struct tuner *tuner, const struct candidate_heap *heap,
			  enum guess guess);

/* It also rejects flags that work against a need, such as a lower tenuring threshold. */
bool room_meets_needs(const struct tuner *tuner, const struct needs *needs,
		      const struct sizing *now);

/* Whether old is no smaller than the run's, or still holds all that may be live. */
bool room_is_kept(const struct tuner *tuner, const struct candidate_heap *heap);
