// SPDX-License-Identifier: MIT
#include "model/diagnosis/findings.h"

#include <math.h>

#define LEAST_COLLECTIONS 10
/* A JVM that is starting grows its metaspace in up to five steps, each with a collection. */
#define METASPACE_STEPS 5
/* Compilers and thread stacks take up to about this much as a JVM warms up. */
#define WARM_UP_BYTES (160 * MB)

static bool is_leaking(const struct evidence *evidence, const struct analysis *analysis)
{
	const struct totals *totals = &analysis->totals;
	int64_t elapsed_ns = totals_elapsed_ns(totals);
	/* The trend flattens out against the limit, just before the end. */
	bool ran_out =
		totals->out_of_memory && totals->last_ns - evidence->leak_seen_ns < elapsed_ns / 2;

	return (ran_out || !isnan(analysis->forecast.exhausted_in_s)) &&
	       evidence->leak.exhausted_in_s < 100.0 * (double)elapsed_ns / SECOND;
}

static bool grows_outside(const struct evidence *evidence)
{
	const struct outside *outside = &evidence->outside;
	int64_t limit = evidence->last.limits.memory_limit;
	int64_t growth = outside->last - outside->bytes[0];
	int64_t notable = known(limit) && evidence->most_resident > limit / 10 * 7
				  ? min64(limit / 4, WARM_UP_BYTES)
				  : WARM_UP_BYTES;

	/* Warming up levels off. */
	return outside->count >= 2 && growth > notable &&
	       outside->last - outside->bytes[(outside->count - 1) * 2 / 3] > growth / 8;
}

int64_t findings_footprint(const struct evidence *evidence, const struct analysis *analysis)
{
	const struct sample *last = &evidence->last;

	return evidence->samples ? known_sum(analysis->jvm.max_heap,
					     known_excess(last->resident, last->resident_heap))
				 : UNKNOWN;
}

static double promoted_share(const struct totals *totals)
{
	return totals->allocated > 0 ? (double)totals->promoted / (double)totals->allocated : 0;
}

/* What was promoted died in old after all, and collecting it there was worth noticing. */
static bool promotes_garbage(const struct evidence *evidence, const struct analysis *analysis)
{
	const struct totals *totals = &analysis->totals;
	double notable = totals_gc_percent(totals) > 10 ? 0.03 : 0.1;

	return evidence->measured >= LEAST_COLLECTIONS && promoted_share(totals) > notable &&
	       evidence->of_old.count >= 2 && evidence->freed_from_old > totals->promoted / 2;
}

static bool overflows(const struct evidence *evidence, const struct analysis *analysis)
{
	const struct totals *totals = &analysis->totals;
	/* A program that is building up its data overflows too, and no size of survivor would help.
	 */
	bool was_needed = evidence->of_old.count && evidence->freed_from_old < totals->promoted / 4;

	return evidence->measured >= LEAST_COLLECTIONS &&
	       2 * evidence->overflowed > evidence->measured &&
	       analysis->referee.by_overflow > totals->promoted / 5 && !was_needed &&
	       promoted_share(totals) > (evidence->of_old.count ? 0.05 : 0.15);
}

static bool thrashes(const struct evidence *evidence, const struct totals *totals)
{
	const struct stretch *worst = &evidence->worst_stretch;

	return worst->pause_ns > worst->length_ns / 2 ||
	       (totals->pauses.count >= 5 * LEAST_COLLECTIONS &&
		totals->pause_ns - evidence->requested.total_ns > totals_elapsed_ns(totals) / 2 &&
		totals_elapsed_ns(totals) > 0);
}

bool findings_holds(enum finding_id id, const struct evidence *evidence,
		    const struct analysis *analysis)
{
	const struct totals *totals = &analysis->totals;
	int64_t limit = evidence->last.limits.memory_limit;

	switch (id) {
	case FINDING_KILLED:
		return ending_is_death(&evidence->ending);
	case FINDING_CUT_OFF:
		return evidence->ending.kind == ENDING_CUT_OFF;
	case FINDING_OUT_OF_MEMORY:
		return totals->out_of_memory;
	case FINDING_LEAK:
		return is_leaking(evidence, analysis);
	case FINDING_NATIVE_GROWTH:
		return grows_outside(evidence);
	case FINDING_OVER_LIMIT:
		return known(limit) && findings_footprint(evidence, analysis) > limit;
	case FINDING_METASPACE:
		return evidence->metaspace_ran_out ||
		       evidence->for_metaspace.count > METASPACE_STEPS;
	case FINDING_THRASHING:
		return thrashes(evidence, totals);
	case FINDING_OLD_TOO_SMALL:
		return evidence->left_old_full >= 3 && !is_leaking(evidence, analysis);
	case FINDING_FRAGMENTATION:
		return evidence->fragmented;
	case FINDING_FAILURES:
		return totals->failures > evidence->fragmented;
	case FINDING_STALLS:
		return totals->stalls;
	case FINDING_HUMONGOUS:
		return evidence->for_humongous.count >= 5 &&
		       evidence->for_humongous.count >
			       (totals->collections[GC_YOUNG] + totals->collections[GC_MIXED]) / 10;
	case FINDING_OVERFLOW:
		return overflows(evidence, analysis);
	case FINDING_PREMATURE:
		return promotes_garbage(evidence, analysis);
	case FINDING_SYSTEM_GC:
		return evidence->requested.count >= 2 || evidence->requested.total_ns >= SECOND;
	case FINDING_THROTTLING:
		return evidence->throttled.count;
	case FINDING_SWAP:
		return evidence->swapping.count;
	case FINDING_SLOW_SAFEPOINTS:
		return evidence->slow_stops.count >= 2 ||
		       evidence->slow_stops.worst_ns >= 200 * MILLISECOND;
	default:
		return analysis->jvm.collector == COLLECTOR_SERIAL && evidence->has_flags &&
		       !evidence->collector_was_chosen;
	}
}
