/* SPDX-License-Identifier: MIT */
/* When events happened, and how long they took together. */
#pragma once

#include "model/events/observation.h"

struct instant {
	int64_t time_ns; /* since 1970 */
	int64_t uptime_ns;
};

struct period {
	struct instant from;
	struct instant to;
};

/* Events of one kind. Start it zeroed. */
struct occurrences {
	int64_t count;
	int64_t total_ns;
	int64_t worst_ns;
	struct period period; /* from the start of the first to the end of the last */
};

static inline struct instant instant_of(const struct observation *observation)
{
	return (struct instant){ observation->time_ns, observation->uptime_ns };
}

static inline struct period period_starting(struct instant from, int64_t length_ns)
{
	length_ns = known_or(length_ns, 0);
	return (struct period){
		from, { known_sum(from.time_ns, length_ns), known_sum(from.uptime_ns, length_ns) }
	};
}

static inline struct period period_ending(struct instant to, int64_t length_ns)
{
	length_ns = known_or(length_ns, 0);
	return (struct period){
		{ known_excess(to.time_ns, length_ns), known_excess(to.uptime_ns, length_ns) }, to
	};
}

static inline int64_t period_length_ns(struct period period)
{
	return known_excess(period.to.uptime_ns, period.from.uptime_ns);
}

static inline void occurrences_add(struct occurrences *occurrences, struct period period,
				   int64_t ns)
{
	if (!occurrences->count++)
		occurrences->period.from = period.from;
	occurrences->period.to = period.to;
	add_known(&occurrences->total_ns, ns);
	occurrences->worst_ns = max64(occurrences->worst_ns, ns);
}
