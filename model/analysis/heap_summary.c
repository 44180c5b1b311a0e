// SPDX-License-Identifier: MIT
#include "model/analysis/heap_summary.h"

#include "model/text.h"

/* Far more than any snapshot has. It bounds what a damaged recording can take. */
#define MOST_PARTS 1000000

static int64_t count_parts(const struct heap_summary *summary)
{
	return (int64_t)(summary->classes.count + summary->holders.count + summary->tree.count);
}

static void take_part(struct heap_summary *summary, const struct observation *observation)
{
	if (observation->type == OBSERVED_HEAP_CLASS) {
		struct heap_class *class = ARRAY_APPEND(&summary->classes);

		if (class) {
			*class = observation->heap_class;
			class->growth = UNKNOWN;
		}
	} else if (observation->type == OBSERVED_HOLDER) {
		struct holder *holder = ARRAY_APPEND(&summary->holders);

		if (holder) {
			*holder = observation->holder;
			holder->growth = UNKNOWN;
			holder->matching = (struct amount){ UNKNOWN, UNKNOWN };
		}
	} else if (observation->type == OBSERVED_CALL &&
		   observation->call.profile == PROFILE_HEAP) {
		struct call *call = ARRAY_APPEND(&summary->tree);

		if (call)
			*call = observation->call;
	}
}

bool heap_summary_take(struct heap_summary *summary, const struct observation *observation)
{
	if (observation->type == OBSERVED_JVM)
		heap_summary_free(summary);
	if (count_parts(summary) < MOST_PARTS)
		take_part(summary, observation);
	if (observation->type != OBSERVED_HEAP)
		return false;
	summary->time_ns = observation->time_ns;
	summary->uptime_ns = observation->uptime_ns;
	summary->totals = observation->heap;
	if (count_parts(summary) != observation->heap.parts) {
		summary->totals.reading.quality = HEAP_PARTIAL;
		TEXT_COPY(summary->totals.reading.why,
			  "the recording lacks some of the snapshot's classes or holders");
	}
	return true;
}

void heap_summary_send(const struct heap_summary *summary, struct observation stamp,
		       struct sink sink)
{
	stamp.type = OBSERVED_HEAP_CLASS;
	for (size_t i = 0; i < summary->classes.count; i++) {
		stamp.heap_class = summary->classes.items[i];
		sink.take(sink.context, &stamp);
	}
	stamp.type = OBSERVED_HOLDER;
	for (size_t i = 0; i < summary->holders.count; i++) {
		stamp.holder = summary->holders.items[i];
		sink.take(sink.context, &stamp);
	}
	stamp.type = OBSERVED_CALL;
	for (size_t i = 0; i < summary->tree.count; i++) {
		stamp.call = summary->tree.items[i];
		sink.take(sink.context, &stamp);
	}
	stamp.type = OBSERVED_HEAP;
	stamp.heap = summary->totals;
	stamp.heap.parts = count_parts(summary);
	sink.take(sink.context, &stamp);
}

void heap_summary_free(struct heap_summary *summary)
{
	free(summary->classes.items);
	free(summary->holders.items);
	free(summary->tree.items);
	*summary = (struct heap_summary){ 0 };
}
