/* SPDX-License-Identifier: MIT */
/* What a source can see of a JVM. Observations hold facts only; conclusions are in analysis.h.
 * Recordings hold the values of these enums, so new ones go at the end. */
#pragma once

#include "model/events/ending.h"
#include "model/events/live_set.h"
#include "model/events/lookahead.h"
#include "model/events/memory_parts.h"
#include "model/events/move.h"
#include "model/events/profile.h"
#include "model/events/setting.h"

enum observation_type {
	OBSERVED_JVM,
	OBSERVED_GC,
	OBSERVED_SAFEPOINT,
	OBSERVED_STALL,
	OBSERVED_OUT_OF_MEMORY,
	OBSERVED_LOSS,
	OBSERVED_MOVE,
	OBSERVED_THREAD,
	OBSERVED_SAMPLE,
	OBSERVED_SHARE,
	OBSERVED_READING,
	OBSERVED_FLAG,
	OBSERVED_TRIGGER,
	OBSERVED_CALL,
	OBSERVED_HEAP_CLASS,
	OBSERVED_HOLDER,
	OBSERVED_HEAP,
	OBSERVED_LOOKAHEAD,
	OBSERVED_LIVE_SET,
	OBSERVED_MEMORY,
	OBSERVED_END, /* of the JVM, or of our watching it */
};

struct observation {
	enum observation_type type;
	/* When a pause or a safepoint began; for anything else, when it ended. */
	int64_t time_ns; /* since 1970 */
	int64_t uptime_ns;
	int64_t line;	 /* of a scenario; 0 elsewhere */
	bool is_prelude; /* before the time that was asked for: for the model alone */
	union {
		struct jvm_identity jvm;
		struct collection gc;
		struct safepoint safepoint;
		struct stall stall;
		struct out_of_memory out_of_memory;
		struct loss loss;
		struct move move;
		struct thread_sample thread;
		struct sample sample;
		struct share share;
		struct reading reading;
		struct setting flag;
		struct ending end;
		enum trigger trigger;
		struct call call;
		struct heap_class heap_class;
		struct holder holder;
		struct heap_totals heap;
		struct lookahead lookahead;
		struct live_set live_set;
		struct memory_parts memory;
	};
};

/* Where observations go. */
struct sink {
	void (*take)(void *context, const struct observation *observation);
	void *context;
};
